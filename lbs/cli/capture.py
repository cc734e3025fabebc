"""`lbs log run`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lbs.cli.common import Json, Output, open_workspace
from lbs.cli.history_flags import takes_history
from lbs.cli.log import CaseId
from lbs.cli.output import Format, choose, show
from lbs.cli.scan_flags import LOGS, PATTERNS, READING, takes_scan_options
from lbs.history.options import HistoryOptions
from lbs.results import Source
from lbs.scanning.options import ScanOptions

_FLAGS = {name: flag for name, flag in LOGS.items() if name.endswith("_log") and name != "no_auto_log"}


@takes_history(saves=True)
@takes_scan_options(_FLAGS | READING | PATTERNS)
def run(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="The command and its arguments.")],
    request: ScanOptions,
    history_options: HistoryOptions,
    source: Annotated[Source, Option(help="What the command's output is.")] = "backend",
    evidence_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where the output is stored. Default: reports/evidence/<run id>."),
    ] = None,
    no_probe: Annotated[bool, Option("--no-probe", help="Keep the probe out of Python processes.")] = False,
    case: CaseId = None,
    json: Json = False,
    output: Output = None,
    format: Format = None,
) -> None:
    """Run a command, store its output, and say whether that holds a fault."""
    from lbs.history.writer import HistoryWriter
    from lbs.qa.evidence_redaction import redacting_evidence
    from lbs.qa.log_run import Command, exit_status, run_command
    from lbs.qa.runs import Run

    choose(json, output, format)
    workspace, this = open_workspace(), Run.new("log-run")
    writer = HistoryWriter(workspace.root, replace(history_options, run_id=this.id))
    request = replace(request, case=workspace.case(case) if case else None)
    # A report that a program reads has stdout to itself.
    shared = sys.stderr if (json or format) and not output else sys.stdout
    folder = (evidence_dir or workspace.root / this.folder).absolute()
    code, request = run_command(
        workspace,
        request,
        Command(
            words=command,
            source=source,
            folder=folder,
            probe=not no_probe,
            env=os.environ,
            echo={"stdout": shared.buffer, "stderr": sys.stderr.buffer},
        ),
    )
    with redacting_evidence(workspace, folder, this.started, request):
        guard = writer.judge(workspace, request)
    show(guard, json, output, format)
    if code:
        print(f"The command exited with code {code}.", file=sys.stderr)
    raise typer.Exit(exit_status(guard, code))
