"""`lbs rules`: what the guard knows, and whether each rule does what its examples say."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from lbs.cli import scan_flags
from lbs.cli.common import Json, emit, group, open_workspace, to_json
from lbs.cli.scan_flags import takes_scan_options
from lbs.report.escape import line
from lbs.scanning.options import ScanOptions

if TYPE_CHECKING:
    from lbs.rules.model import Entry, Rules

app = group("List and test the rules.")
takes_rules = takes_scan_options({"rules": scan_flags.READING["rules"]})


def _load(request: ScanOptions) -> "Rules":
    from lbs.scanning.rule_choice import all_rules

    workspace = open_workspace()
    return all_rules(workspace, workspace.config, request)


def _entries(rules: "Rules") -> Iterator[tuple[str, "Entry"]]:
    return ((section, entry) for section, entries in vars(rules).items() for entry in entries)


@app.command("list")
@takes_rules
def list_rules(request: ScanOptions, json: Json = False) -> None:
    """Print each rule: section, id, kind, effect, title, and where it is written."""
    rows = [
        {"section": section, "id": entry.id}
        | {name: getattr(entry, name, "") for name in ("kind", "effect", "title")}
        | {"origin": entry.origin or "built in"}
        for section, entry in _entries(_load(request))
    ]
    rows = open_workspace().redactor.texts(rows)
    emit(to_json(rows) if json else "".join("\t".join(map(line, row.values())) + "\n" for row in rows))


@app.command()
@takes_rules
def test(request: ScanOptions) -> None:
    """Try every rule on its examples and counterexamples. Exit 1 if one is wrong."""
    from lbs.scanning.rule_examples import failures

    rules = _load(request)
    entries = [entry for _, entry in _entries(rules) if entry.examples]
    wrong = [f"{entry.origin or 'built in'}: {entry.id}: {failure}" for entry, failure in failures(rules)]
    examples = sum(len(entry.examples) + len(entry.counterexamples) for entry in entries)
    emit("".join(f"FAIL: {line(each)}\n" for each in wrong))
    emit(f"{examples - len(wrong)} of {examples} examples of {len(entries)} rules are right.\n")
    raise typer.Exit(bool(wrong))
