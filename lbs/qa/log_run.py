"""`lbs log run`: one command in the foreground, and the request that judges its output."""

import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from lbs.capture.command import EXITED, Capture, captured_env, unused_log
from lbs.capture.process import interruptions
from lbs.capture.process_tree import adopt_orphans
from lbs.capture.recording import Recording
from lbs.errors import FileError, LbsError
from lbs.qa.late_logs import CUT_SHORT, await_late_logs
from lbs.qa.records import CaptureRecord
from lbs.results import FAILING, STRICT_EXIT, ScanReport, Source
from lbs.scanning.checkpoints import take_checkpoints
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import resolve
from lbs.scanning.spans import Boundary, Span
from lbs.times import local, now
from lbs.workspace.project import Workspace

_FORWARDED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


@dataclass(frozen=True, kw_only=True)
class Command:
    words: Sequence[str]
    source: Source
    folder: Path
    probe: bool
    env: Mapping[str, str]
    echo: Mapping[str, IO[bytes]]


def run_command(workspace: Workspace, request: ScanOptions, command: Command) -> tuple[int, ScanOptions]:
    """The command's exit code, and the request for all that was logged while it ran."""
    if any("-" in names for names in request.logs.values()):
        raise LbsError("stdin belongs to the command, so it cannot be a log here. Name a file.")
    record = CaptureRecord.load(command.folder) or CaptureRecord()
    named = replace(request, auto_log=False)
    path = unused_log(command.folder, command.source)
    logs = {**request.logs, command.source: [*request.logs.get(command.source, ()), str(path)]}
    request = replace(request, logs=logs, auto_log=False, span=Span.of_times(started := local(now())))
    with resolve(workspace, replace(request, logs={})) as plan:
        checkpoints = take_checkpoints(workspace, request)
    folder_is_new = not command.folder.exists()
    recording = Recording(path, plan, command.echo)
    adopt_orphans()
    try:
        capture = Capture(
            command.words,
            recording,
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
    with _forwarding_signals(capture):
        code = capture.finish()
    recording.end_line()
    interrupted = signal.SIGINT in capture.signals_sent and _ends_with_interrupt(recording.path)
    with interruptions() as stop:
        await_late_logs(workspace, named, stop)
    losses = recording.losses + [CUT_SHORT] * stop.is_set()
    request = replace(
        request,
        span=Span(Boundary(started, checkpoints), Boundary(local(now())), losses),
        expected_failures=[*request.expected_failures, *["KeyboardInterrupt"] * interrupted],
    )
    beside = [each for each in checkpoints if each.path != str(path)]
    redactor = workspace.redactor
    stored = replace(Span.of_checkpoints(beside, take_checkpoints(workspace, named)), losses=losses)
    record.add(replace(request, logs=named.logs, span=stored), redactor)
    try:
        record.save(command.folder)
    except FileError as error:  # On a full disk, the report is still worth having.
        print(f"WARN: {redactor.text(str(error))}", file=sys.stderr)
    return code, request


def exit_status(guard: ScanReport, code: int) -> int:
    """The command's own code is passed on, unless more went wrong than that it exited with it."""
    failing = [each for each in guard.incidents if each.severity in FAILING]
    only_the_exit = (
        failing
        and all(each.samples and EXITED in each.samples[0].text for each in failing)
        and all(each.status != "fail" for each in guard.criteria)
        and all(each.severity != "missing_input" for each in guard.findings)
    )
    return code if code and only_the_exit else STRICT_EXIT[guard.status] or code


@contextmanager
def _forwarding_signals(capture: Capture) -> Iterator[None]:
    numbers = [getattr(signal, name) for name in _FORWARDED if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda sent, _: capture.send(sent)) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _ends_with_interrupt(log: Path) -> bool:
    """Python answers Ctrl-C with a traceback, which is no fault."""
    if not log.exists():
        return False
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 2**20, 0))
        return b"KeyboardInterrupt" in file.read()
