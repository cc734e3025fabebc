"""`lbs log run`: one command in the foreground, and the options for the scan of its output."""

import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import IO

from lbs.capture.probe import captured_env
from lbs.capture.recording import EXITED, Recording
from lbs.capture.signals import FORWARDED, handling, interruptions
from lbs.capture.supervisor import Supervisor
from lbs.errors import FileError, LbsError
from lbs.ingest.discovery import CAPTURED
from lbs.qa.late_logs import CUT_SHORT, await_late_logs
from lbs.qa.records import CaptureRecord
from lbs.results import FAILING, STRICT_EXIT, ScanReport, Source
from lbs.scanning.checkpoints import take_checkpoints
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import resolve
from lbs.scanning.spans import Boundary, Span
from lbs.times import local, now
from lbs.workspace.project import Workspace


@dataclass(frozen=True, kw_only=True)
class Command:
    words: Sequence[str]
    source: Source
    folder: Path
    probe: bool
    env: Mapping[str, str]
    echo: Mapping[str, IO[bytes]]


def run_command(workspace: Workspace, options: ScanOptions, command: Command) -> tuple[int, ScanOptions]:
    """Runs the command. Returns its exit code as a shell gives it, and the options that scan what it logged."""
    if any("-" in names for names in options.logs.values()):
        raise LbsError("stdin belongs to the command, so it cannot be a log here. Name a file.")
    record = CaptureRecord.load(command.folder) or CaptureRecord()
    named = replace(options, auto_log=False)
    path = _unused_log(command.folder, command.source)
    logs = {**options.logs, command.source: [*options.logs.get(command.source, ()), str(path)]}
    options = replace(options, logs=logs, auto_log=False, span=Span.of_times(started := local(now())))
    with resolve(workspace, replace(options, logs={})) as plan:
        checkpoints = take_checkpoints(workspace, options)
    folder_is_new = not command.folder.exists()
    recording = Recording(path, plan, command.echo)
    try:
        process = Supervisor(
            command.words,
            env=captured_env(command.env, command.probe),
            encoding=plan.encoding,
            foreground=True,
        )
    except OSError as error:
        recording.path.unlink()
        if folder_is_new:
            with suppress(OSError):
                command.folder.rmdir()
        problem = f"{command.words[0]} cannot be started: {error.strerror}."
        hint = "Check its name. For shell syntax, use: -- sh -c '...'"
        raise LbsError(workspace.redactor.text(f"{problem} {hint}")) from error
    with handling(FORWARDED, process.send):
        recording.start(process)
        recording.wait()
    recording.end_line()
    interrupted = signal.SIGINT in process.signals_sent and _ends_with_interrupt(recording.path)
    with interruptions() as stop:
        await_late_logs(workspace, named, stop)
    losses = recording.losses + [CUT_SHORT] * stop.is_set()
    options = replace(
        options,
        span=Span(Boundary(started, checkpoints), Boundary(local(now())), losses),
        expected_failures=[*options.expected_failures, *["KeyboardInterrupt"] * interrupted],
    )
    beside = [each for each in checkpoints if each.path != str(path)]
    redactor = workspace.redactor
    stored = replace(Span.of_checkpoints(beside, take_checkpoints(workspace, named)), losses=losses)
    record.add(replace(options, logs=named.logs, span=stored), redactor)
    try:
        record.save(command.folder)
    except FileError as error:  # On a full disk, the report is still worth having.
        print(f"WARN: {redactor.text(str(error))}", file=sys.stderr)
    return process.shell_code, options


def exit_status(report: ScanReport, code: int) -> int:
    """The command's own code is passed on, unless more went wrong than that it exited with it."""
    failing = [each for each in report.incidents if each.severity in FAILING]
    only_the_exit = (
        failing
        and all(each.samples and EXITED in each.samples[0].text for each in failing)
        and all(each.status != "fail" for each in report.criteria)
        and all(each.severity != "missing_input" for each in report.findings)
    )
    return code if code and only_the_exit else STRICT_EXIT[report.status] or code


def _unused_log(folder: Path, stem: str) -> Path:
    names = (f"{stem}{f'.{number}' if number > 1 else ''}{CAPTURED}" for number in count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))


def _ends_with_interrupt(log: Path) -> bool:
    """Whether the log ends with Python's traceback for Ctrl-C, which is not a fault."""
    if not log.exists():
        return False
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 2**20, 0))
        return b"KeyboardInterrupt" in file.read()
