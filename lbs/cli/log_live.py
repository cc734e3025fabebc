"""`lbs log watch` and `lbs log guard`, which read what is written to logs from now on."""

import sys
import time
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer
from typer import Option

from lbs.cli.flag_groups import LOGS_WITHOUT_FOLDER, PATTERNS, READING, takes_scan_options, with_case
from lbs.cli.invocation import open_workspace
from lbs.cli.options import CaseId, Format, Json, Outputs, StrictScan, group
from lbs.cli.output import emit, to_json
from lbs.cli.reporting import Reporting
from lbs.cli.streams import stdout_has_no_reader
from lbs.errors import FileError, LbsError
from lbs.qa.commands import Commands
from lbs.qa.late_logs import await_late_logs
from lbs.qa.runs import Run
from lbs.qa.sessions import SESSIONS, Session
from lbs.report.escape import inert_json, line
from lbs.results import FAILING, STRICT_EXIT, Incident, ScanReport
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import with_run_window
from lbs.times import local, now
from lbs.workspace import langbot

app = typer.Typer()
guard_app = group("Check only what is logged between `start` and `stop`.")
app.add_typer(guard_app, name="guard")

SessionName = Annotated[str | None, Option(metavar="ID", help="The session's name.")]
OutputDir = Annotated[Path, Option(metavar="DIR", help="The folder of sessions and their reports.")]


@app.command()
@takes_scan_options(LOGS_WITHOUT_FOLDER | READING | PATTERNS)
def watch(
    scan_options: ScanOptions,
    case: CaseId = None,
    interval_ms: Annotated[int, Option(min=1, help="How often to look for new lines.")] = 200,
    duration_ms: Annotated[
        int | None, Option(min=0, help="Stop after this long. Default: at Ctrl-C.")
    ] = None,
    from_start: Annotated[bool, Option("--from-start", help="Also read what the logs already hold.")] = False,
    fail_fast: Annotated[
        bool, Option("--fail-fast", help="Stop at the first failing incident, and exit 1.")
    ] = False,
    strict: StrictScan = False,
    json: Json = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Print each incident as one line of JSON.")] = False,
) -> None:
    """Follow log files, and show each fault as it happens."""
    from lbs.capture.signals import interruptions
    from lbs.report import terminal
    from lbs.report.record_pages import incident_page
    from lbs.scanning.follow import Watch
    from lbs.scanning.plan import resolve

    if (json and jsonl) or any("-" in names for names in scan_options.logs.values()):
        raise typer.BadParameter(
            "Give files, and one of --json and --jsonl. For a stream, use `lbs log run`."
        )
    workspace, started = open_workspace(), now()
    scan_options = with_case(workspace, scan_options, case)

    def print_incidents(incidents: list[Incident]) -> bool:
        """Returns whether one of them fails the run."""
        for incident in incidents:
            if jsonl:
                emit(inert_json(msgspec.json.encode(incident).decode()) + "\n")
            elif not json:
                emit(terminal.render(incident_page(incident)))
        sys.stdout.flush()
        return any(incident.severity in FAILING for incident in incidents)

    with interruptions() as stop, resolve(workspace, scan_options) as plan:
        awaited = [each.path for each in plan.absent if not each.path.startswith(langbot.REPO)]
        if not plan.files and not awaited:
            raise LbsError("There is no log to watch. Name one with --log, or in lbs.toml.")
        watching = Watch(workspace, plan, from_start)
        waiting = "".join(f" Waiting for {path}." for path in awaited)
        print(
            line(workspace.redactor.text(f"Watching {len(plan.files)} of the logs.{waiting}")),
            file=sys.stderr,
            flush=True,
        )
        deadline = time.monotonic() + (float("inf") if duration_ms is None else duration_ms / 1000)
        while (
            not (print_incidents(watching.poll()) and fail_fast) and (left := deadline - time.monotonic()) > 0
        ):
            if stdout_has_no_reader() or stop.wait(min(interval_ms / 1000, left)):
                break
        last, scanned = watching.finish()
        print_incidents(last)
    if json:
        emit(to_json(_watch_summary(scanned, started, watching.follower.bytes_read)))
    else:
        print(_status_line(scanned), file=sys.stderr if jsonl else sys.stdout)
    never_there = not watching.follower.file_stats
    raise typer.Exit(1 if never_there else STRICT_EXIT[scanned.status] if strict or fail_fast else 0)


@guard_app.command()
@takes_scan_options(LOGS_WITHOUT_FOLDER)
def start(
    scan_options: ScanOptions,
    run_id: SessionName = None,
    output_dir: OutputDir = SESSIONS,
    case: CaseId = None,
    json: Json = False,
) -> None:
    """Remember where each log ends now."""
    workspace = open_workspace()
    run = Run.new("", run_id) if run_id else Run.new("x")
    name = run_id or f"log-guard-{run.id.removesuffix('-x')}"
    session = Session.start(workspace, with_case(workspace, scan_options, case), name)
    path = Session.path(output_dir, name)
    if earlier := Session.still_open(path):
        if not earlier.covers(session):
            problem = "is an open session with other logs or another case. Stop it, or give another --run-id."
            raise FileError(path, None, problem)
        session = earlier
        print(
            line(f"This session is already open, and goes on from {session.started_at_local}."),
            file=sys.stderr,
        )
    else:
        session.save(output_dir)
    command = Commands(workspace).line("log", "guard", "stop", run_id=name, output_dir=output_dir)
    shown = workspace.redactor.data(
        session.described() | {"path": str(path.absolute()), "stop_command": command}
    )
    emit(to_json(shown) if json else f"Guarding as {name}. End with:\n{line(shown['stop_command'], 2000)}\n")


@guard_app.command()
@takes_scan_options()
def stop(
    scan_options: ScanOptions,
    run_id: SessionName = None,
    session_file: Annotated[
        Path | None, Option("--session", metavar="FILE", help="The session's file.")
    ] = None,
    output_dir: OutputDir = SESSIONS,
    case: CaseId = None,
    no_strict: Annotated[bool, Option("--no-strict", help="Exit 0 whatever is found.")] = False,
    json: Json = False,
    output: Outputs = None,
    format: Format = None,
) -> None:
    """Scan what was written since `start`. Exit 1 on a failure, and 3 if inconclusive."""
    from lbs.scanning.engine import run_scan

    if bool(run_id) == bool(session_file):
        raise typer.BadParameter("Give either --run-id or --session.")
    path = session_file or Session.path(output_dir, run_id or "")
    reporting = Reporting.of(json, output or (None if json or format else [path.with_suffix(".md")]), format)
    workspace, session = open_workspace(), Session.load(path)
    scan_options = with_run_window(with_case(workspace, scan_options, case))
    if not (scan_options.until or session.finished_at_local):
        await_late_logs(workspace, session.resume(workspace, scan_options))
    scanned = run_scan(workspace, session.resume(workspace, scan_options))
    if reporting.formats != {"json"}:
        print(_status_line(scanned), file=sys.stderr)
    described = workspace.redactor.data(session.described())
    reporting.show(scanned, as_json=lambda: to_json({"session": described, "result": scanned}))
    Session.note_stopped(path)
    raise typer.Exit(0 if no_strict else STRICT_EXIT[scanned.status])


def _status_line(scanned: ScanReport) -> str:
    return line(f"{scanned.status.upper()}: {' '.join(scanned.reasons)}", 1000)


def _watch_summary(scanned: ScanReport, started: datetime, bytes_read: int) -> dict[str, Any]:
    quiet = (scanned.status == "pass" and not scanned.success_signals) or (
        scanned.status == "inconclusive" and all(each.kind in ("idle", "silent") for each in scanned.doubts)
    )
    summary = {
        "mode": "watch",
        "status": "no_activity" if quiet else scanned.status,
        "guard_status": scanned.status,
        "path": scanned.sources[0].path,
        "started_at_local": local(started),
        "finished_at_local": local(now()),
        "bytes_read": bytes_read,
    }
    # The summary's keys come first, and its `status` replaces the scan's.
    return {**summary, **msgspec.to_builtins(scanned), **summary}
