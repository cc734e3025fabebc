"""`lbs log explain` and `lbs log redact`: commands about one file."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lbs.cli import scan_flags
from lbs.cli.common import Json, Output, announce, emit, group, open_workspace, to_json
from lbs.cli.log import CaseId, for_case
from lbs.cli.scan_flags import takes_scan_options
from lbs.files import replacing
from lbs.report.escape import visible
from lbs.scanning.options import ScanOptions

app = group("")


@app.command()
@takes_scan_options()
def explain(
    place: Annotated[str, typer.Argument(metavar="FILE:LINE")],
    request: ScanOptions,
    case: CaseId = None,
    json: Json = False,
) -> None:
    """Show the record that holds a line, the rules that match it, and what excuses it."""
    from lbs.report import terminal
    from lbs.report.record_pages import explanation_page
    from lbs.scanning.explain import explain

    name, _, number = place.rpartition(":")
    if not (name and number.isascii() and number.isdigit() and len(number) < 15):
        raise typer.BadParameter("Give a file and a line, such as backend.log:120.")
    workspace = open_workspace()
    found = explain(workspace, for_case(workspace, request, case), Path(name), int(number))
    redactor = workspace.redactor
    found["events"] = redactor.data(found["events"])
    found["record"]["path"] = redactor.text(found["record"]["path"])
    found = redactor.hide_known(found)
    emit(to_json(found) if json else terminal.render(explanation_page(found)))


@app.command()
@takes_scan_options({name: scan_flags.READING[name] for name in ("encoding", "rules")})
def redact(
    file: Annotated[str, typer.Argument(help="A log, or - for stdin.")],
    request: ScanOptions,
    output: Output = None,
) -> None:
    """Write a copy of a log without its secrets."""
    from lbs.ingest.names import source_of
    from lbs.scanning.plan import require_sound, resolve
    from lbs.scanning.redacted_copy import copy_clean

    request = replace(request, logs={source_of(Path(file).name): [file]}, auto_log=False)
    workspace = open_workspace()
    with resolve(workspace, request) as plan:
        require_sound(plan)
        if output:
            with (
                replacing(output, workspace.logs) as scratch,
                scratch.open("w", encoding="utf-8", newline="") as target,
            ):
                summary = copy_clean(plan, target.write)
            announce(output)
        else:
            summary = copy_clean(
                plan, lambda text: sys.stdout.write(visible(text) if sys.stdout.isatty() else text)
            )
    print(summary, file=sys.stderr)
