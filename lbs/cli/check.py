"""`lbs check`, which runs a project's own test command under the guard."""

import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from typing import Annotated

import typer
from typer import Argument, Option

from lbs.cli.flag_groups import PATTERNS, RUN_FLAGS, takes_history, takes_scan_options, with_case
from lbs.cli.invocation import open_workspace
from lbs.cli.options import CaseId, Format, Json, Outputs
from lbs.cli.reporting import Reporting
from lbs.history.options import HistoryOptions
from lbs.report.escape import line
from lbs.results import STRICT_EXIT
from lbs.scanning.options import ScanOptions

app = typer.Typer()


@app.command(context_settings={"allow_interspersed_args": False})
@takes_history(saves=True)
@takes_scan_options(RUN_FLAGS | PATTERNS)
def check(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="The command and its arguments.")],
    scan_options: ScanOptions,
    history_options: HistoryOptions,
    results: Annotated[
        list[str] | None,
        Option(
            metavar="PATH", help="Where the command writes its results. Not needed for Playwright or pytest."
        ),
    ] = None,
    no_services: Annotated[bool, Option("--no-services", help="Start no service of lbs.toml.")] = False,
    run_id: Annotated[str | None, Option(metavar="ID", help="The run's name in the history.")] = None,
    case: CaseId = None,
    json: Json = False,
    output: Outputs = None,
    format: Format = None,
) -> None:
    """Run your tests, check the logs, and name the test behind each fault."""
    from lbs.history.writer import HistoryWriter
    from lbs.qa.check import CheckedCommand, run_checked
    from lbs.qa.evidence_redaction import redacting_evidence
    from lbs.qa.runs import Run

    reporting = Reporting.of(json, output, format)
    workspace, this_run = open_workspace(), Run.new("check")
    writer = HistoryWriter(workspace.root, replace(history_options, run_id=run_id or this_run.id))
    folder = (workspace.root / this_run.folder).absolute()
    checked = run_checked(
        workspace,
        with_case(workspace, scan_options, case),
        CheckedCommand(
            words=command,
            folder=folder,
            results=results or (),
            services=not no_services,
            env=os.environ,
            echo={"stdout": reporting.shared_stream.buffer, "stderr": sys.stderr.buffer},
        ),
    )
    with redacting_evidence(workspace, folder, {}, checked.options) if folder.exists() else nullcontext():
        scanned = writer.scan(workspace, checked.options)
        scanned.subject = "check"
        scanned.command_failure = workspace.redactor.text(checked.failure) or None
        writer.record(workspace, checked.options, scanned)
    reporting.show(scanned)
    if scanned.command_failure:
        sys.stdout.flush()
        print(line(scanned.command_failure, 1000), file=sys.stderr)
    raise typer.Exit(checked.exit_code or STRICT_EXIT[scanned.status])
