"""`lbs log scan` and `lbs log export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lbs.cli import scan_flags
from lbs.cli.common import Json, Output, announce, group, open_workspace
from lbs.cli.history_flags import takes_history
from lbs.cli.output import Format, show
from lbs.cli.scan_flags import takes_request
from lbs.history.options import HistoryOptions
from lbs.request import Request
from lbs.run_result import with_run_window
from lbs.schemas import STRICT_EXIT
from lbs.workspace import Workspace

app = group("")

CaseId = Annotated[str | None, typer.Option(metavar="ID", help="Use this case's patterns and declarations.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit 1 on a failure, and 3 if nothing can be said.")]


def for_case(workspace: Workspace, request: Request, case: str | None) -> Request:
    return with_run_window(replace(request, case=workspace.case(case) if case else None))


@app.command()
@takes_history(saves=False)
@takes_request()
def scan(
    request: Request,
    history_options: HistoryOptions,
    case: CaseId = None,
    strict: Strict = False,
    json: Json = False,
    output: Output = None,
    format: Format = None,
) -> None:
    """Say whether the logs hold a fault."""
    from lbs.history.ledger import Ledger

    workspace = open_workspace()
    guard = Ledger(workspace.root, history_options).judge(workspace, for_case(workspace, request, case))
    show(guard, json, output, format)
    raise typer.Exit(STRICT_EXIT[guard.status] if strict else 0)


@app.command()
@takes_request(scan_flags.LOGS | scan_flags.WINDOW | scan_flags.READING)
def export(
    request: Request, output: Annotated[Path, typer.Option(help="The parquet file to write.")]
) -> None:
    """Write the records of the logs, redacted, as parquet."""
    from lbs.export import write_records
    from lbs.pipeline import record_blocks

    write_records(record_blocks(open_workspace(), with_run_window(request)), output)
    announce(output)
