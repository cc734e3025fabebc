"""`lbs log`: scan, export, explain and redact logs. `watch` and `guard` are in `log_live`."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lbs.cli import log_diff, log_live, log_show
from lbs.cli.flag_groups import (
    ALL,
    LOGS,
    NAMED_LOGS,
    PATTERNS,
    READING,
    RESULTS,
    WINDOW,
    takes_history,
    takes_scan_options,
    with_case,
)
from lbs.cli.invocation import open_workspace
from lbs.cli.options import CaseId, Format, Json, Output, Outputs, StrictScan, group
from lbs.cli.output import announce, emit, to_json
from lbs.cli.reporting import Reporting
from lbs.files import replacing
from lbs.history.options import HistoryOptions
from lbs.report.escape import visible
from lbs.results import STRICT_EXIT, Source
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import with_run_window

app = group("Scan, watch and explain log files.", everyday=("scan", "run", "watch", "explain"))
app.add_typer(log_live.app)
app.add_typer(log_diff.app)
app.add_typer(log_show.app)


@app.command(context_settings={"allow_interspersed_args": False})
@takes_history(saves=True)
@takes_scan_options(NAMED_LOGS | READING | PATTERNS)
def run(
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="The command and its arguments.")],
    scan_options: ScanOptions,
    history_options: HistoryOptions,
    source: Annotated[Source, Option(help="The kind of log that the command prints.")] = "backend",
    evidence_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where the output is stored. Default: reports/evidence/<run id>."),
    ] = None,
    no_probe: Annotated[
        bool, Option("--no-probe", help="Turn off the probe, which prints Python's hidden errors.")
    ] = False,
    case: CaseId = None,
    json: Json = False,
    output: Outputs = None,
    format: Format = None,
) -> None:
    """Run a server or another command, and check its output for faults."""
    from lbs.history.writer import HistoryWriter
    from lbs.qa.evidence_redaction import list_evidence, redacting_evidence
    from lbs.qa.log_run import Command, exit_status, run_command
    from lbs.qa.runs import Run

    reporting = Reporting.of(json, output, format)
    workspace, this_run = open_workspace(), Run.new("log-run")
    writer = HistoryWriter(workspace.root, replace(history_options, run_id=this_run.id))
    scan_options = with_case(workspace, scan_options, case)
    folder = (evidence_dir or workspace.root / this_run.folder).absolute()
    files_before = list_evidence(workspace, folder)
    code, scan_options = run_command(
        workspace,
        scan_options,
        Command(
            words=command,
            source=source,
            folder=folder,
            probe=not no_probe,
            env=os.environ,
            echo={"stdout": reporting.shared_stream.buffer, "stderr": sys.stderr.buffer},
        ),
    )
    with redacting_evidence(workspace, folder, files_before, scan_options):
        scanned = writer.judge(workspace, scan_options)
    scanned.subject = "log run"
    reporting.show(scanned)
    if code:
        print(f"The command exited with code {code}.", file=sys.stderr)
    raise typer.Exit(exit_status(scanned, code))


@app.command()
@takes_history(saves=False)
@takes_scan_options(ALL | RESULTS)
def scan(
    scan_options: ScanOptions,
    history_options: HistoryOptions,
    case: CaseId = None,
    strict: StrictScan = False,
    json: Json = False,
    output: Outputs = None,
    format: Format = None,
) -> None:
    """Check log files for faults."""
    from lbs.history.writer import HistoryWriter

    reporting = Reporting.of(json, output, format)
    workspace = open_workspace()
    writer = HistoryWriter(workspace.root, history_options)
    scanned = writer.judge(workspace, with_run_window(with_case(workspace, scan_options, case)))
    reporting.show(scanned)
    raise typer.Exit(STRICT_EXIT[scanned.status] if strict else 0)


@app.command()
@takes_scan_options(LOGS | RESULTS | WINDOW | READING)
def export(
    scan_options: ScanOptions, output: Annotated[Path, typer.Option(help="The parquet file to write.")]
) -> None:
    """Write the log records to a parquet file, without secrets."""
    from lbs.scanning.engine import record_blocks
    from lbs.scanning.export import write_records

    workspace = open_workspace()
    write_records(record_blocks(workspace, with_run_window(scan_options)), output, workspace.logs)
    announce(output)


@app.command()
@takes_scan_options(ALL | RESULTS)
def explain(
    place: Annotated[str, typer.Argument(metavar="FILE:LINE")],
    scan_options: ScanOptions,
    case: CaseId = None,
    json: Json = False,
) -> None:
    """Show why a log line did or did not count as a fault."""
    from lbs.report import terminal
    from lbs.report.record_pages import explanation_page
    from lbs.scanning.explain import explain

    name, _, number = place.rpartition(":")
    if not (name and number.isascii() and number.isdigit() and len(number) < 15):
        raise typer.BadParameter("Give a file and a line, such as backend.log:120.")
    workspace = open_workspace()
    found = explain(
        workspace, with_run_window(with_case(workspace, scan_options, case)), Path(name), int(number)
    )
    redactor = workspace.redactor
    found["events"] = redactor.data(found["events"])
    found["record"]["path"] = redactor.text(found["record"]["path"])
    found = redactor.hide_known(found)
    emit(to_json(found) if json else terminal.render(explanation_page(found)))


@app.command()
@takes_scan_options({name: READING[name] for name in ("encoding", "rules")})
def redact(
    file: Annotated[str, typer.Argument(help="A log, or - for stdin.")],
    scan_options: ScanOptions,
    output: Output = None,
) -> None:
    """Write a copy of a log without its secrets."""
    from lbs.ingest.names import source_of
    from lbs.scanning.plan import require_sound, resolve
    from lbs.scanning.redacted_copy import copy_clean

    scan_options = replace(scan_options, logs={source_of(Path(file).name): [file]}, auto_log=False)
    workspace = open_workspace()
    with resolve(workspace, scan_options) as plan:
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
