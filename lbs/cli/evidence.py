"""`lbs evidence`: pack a case's or a suite's run into a bundle, and verify one."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from lbs.cli.flag_groups import takes_scan_options
from lbs.cli.invocation import open_workspace
from lbs.cli.options import Json, OptionalRef, group, id_and_skill
from lbs.cli.output import emit, to_json
from lbs.report.escape import line
from lbs.scanning.options import ScanOptions

if TYPE_CHECKING:
    from lbs.qa.bundle.summary import Summary


app = group("Pack a run's evidence, and verify it elsewhere.")
MAX_PROBLEMS = 50


@app.command()
@takes_scan_options()
def pack(
    scan_options: ScanOptions,
    output: Annotated[Path, typer.Option(metavar="DIR", help="The bundle: a new folder.")],
    ref: OptionalRef = None,
    json: Json = False,
) -> None:
    """Write the reports, redacted logs and checksums of a case's or a suite's run into a folder."""
    from lbs.qa.bundle.pack import pack

    workspace = open_workspace()
    scan_options = replace(scan_options, case=workspace.case(*id_and_skill(ref)) if ref else None)
    _show("PACKED", pack(workspace, scan_options, output), json)


@app.command()
def verify(
    bundle: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `evidence pack` wrote.")],
    digest: Annotated[
        str | None, typer.Option(metavar="SHA256", help="The digest that `evidence pack` printed.")
    ] = None,
    json: Json = False,
) -> None:
    """Check a bundle's files, and work its verdicts out again. Exit 1 if anything differs."""
    from lbs.qa.bundle.verify import verify

    summary = verify(bundle, digest)
    _show("VERIFIED" if summary.verified else "NOT VERIFIED", summary, json)
    raise typer.Exit(0 if summary.verified else 1)


def _show(word: str, summary: "Summary", json: bool) -> None:
    from lbs.qa.bundle.matrix import tally

    rows = [
        f"{word}: {summary.bundle}",
        *(f"{each.kind}: {each.text}" for each in summary.problems[:MAX_PROBLEMS]),
    ]
    if len(summary.problems) > MAX_PROBLEMS:
        rows.append(f"--json lists all {len(summary.problems):,} problems.")
    if matrix := summary.matrix:
        rows.append(f"Decision: {matrix.decision}. {tally(matrix)}")
        rows += [
            f"Case {row.id}: expected {row.expected}, actual {row.actual or 'not run'}, counts as {row.outcome}"
            for row in matrix.cases
        ]
    facts = {"Verdict": summary.verdict, "Digest": summary.digest, "Semantic digest": summary.semantic_digest}
    rows += [f"{name}: {text}" for name, text in facts.items() if text]
    rows += [f"Note: {note}" for note in summary.notes]
    redactor = open_workspace().redactor
    text = "".join(f"{line(redactor.text(row), 1000)}\n" for row in rows)
    emit(to_json(redactor.data(msgspec.to_builtins(summary))) if json else text)
