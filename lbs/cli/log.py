"""`lbs log scan` and `lbs log export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lbs.cli import scan_flags
from lbs.cli.common import Json, Output, announce, group, open_workspace
from lbs.cli.history_flags import takes_history
from lbs.cli.output import Format, show
from lbs.cli.scan_flags import takes_scan_options
from lbs.history.options import HistoryOptions
from lbs.results import STRICT_EXIT
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import with_run_window
from lbs.workspace.project import Workspace

app = group("")

CaseId = Annotated[str | None, typer.Option(metavar="ID", help="Use this case's patterns and declarations.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit 1 on a failure, and 3 if nothing can be said.")]


def for_case(workspace: Workspace, request: ScanOptions, case: str | None) -> ScanOptions:
    return with_run_window(replace(request, case=workspace.case(case) if case else None))


@app.command()
@takes_history(saves=False)
@takes_scan_options()
def scan(
    request: ScanOptions,
    history_options: HistoryOptions,
    case: CaseId = None,
    strict: Strict = False,
    json: Json = False,
    output: Output = None,
    format: Format = None,
) -> None:
    """Say whether the logs hold a fault."""
    from lbs.history.writer import HistoryWriter

    workspace = open_workspace()
    guard = HistoryWriter(workspace.root, history_options).judge(
        workspace, for_case(workspace, request, case)
    )
    show(guard, json, output, format)
    raise typer.Exit(STRICT_EXIT[guard.status] if strict else 0)


@app.command()
@takes_scan_options(scan_flags.LOGS | scan_flags.WINDOW | scan_flags.READING)
def export(
    request: ScanOptions, output: Annotated[Path, typer.Option(help="The parquet file to write.")]
) -> None:
    """Write the records of the logs, redacted, as parquet."""
    from lbs.scanning.engine import record_blocks
    from lbs.scanning.export import write_records

    workspace = open_workspace()
    write_records(record_blocks(workspace, with_run_window(request)), output, workspace.logs)
    announce(output)
