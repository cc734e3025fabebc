"""`lbs check`: a test command in the foreground, and the options for the scan of what happened behind it."""

import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from lbs.capture.probe import captured_env
from lbs.capture.quiet import wait_for_quiet
from lbs.capture.recording import Echo, StreamRedactor
from lbs.capture.reporters import Reporters
from lbs.capture.signals import FORWARDED, STOP_REQUESTS, handling, interruptions
from lbs.capture.supervisor import Supervisor
from lbs.capture.web_servers import WebServers
from lbs.errors import FileError, LbsError
from lbs.ingest.runners import read_results
from lbs.qa.fresh_results import NamedResults
from lbs.qa.late_logs import CUT_SHORT, await_late_logs
from lbs.qa.log_growth import SAMPLE_SECONDS, LogGrowth
from lbs.qa.records import CaptureRecord
from lbs.qa.services import services_of
from lbs.results import Source
from lbs.runner_results import RunnerResults
from lbs.scanning.checkpoints import forgive_emptied, take_checkpoints
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import ScanPlan, resolve
from lbs.scanning.spans import Boundary, Span
from lbs.times import local, now
from lbs.workspace.project import Workspace

NO_RESULTS = (
    "The command left no test results, so blame was not possible. lbs turns them on for Playwright and pytest, "
    "if its environment reaches them. Otherwise give --results with the file that the runner writes."
)
_SILENT = "The backend wrote nothing while the tests ran, so its logs prove nothing."
_INTERRUPTED = "The command was interrupted, so some tests may not have run."
_START_UP_SECONDS = 0.3
# A line is seen this long after it was written, at most.
_LAG_SECONDS = 0.25


@dataclass(frozen=True, kw_only=True)
class CheckedCommand:
    words: Sequence[str]
    # Where captured output goes. It is made only if there is some.
    folder: Path
    # The paths of --results.
    results: Sequence[str]
    services: bool
    env: Mapping[str, str]
    echo: Mapping[str, IO[bytes]]


@dataclass(frozen=True)
class Checked:
    # As a shell gives it, or 1 if a service kept the command from running.
    exit_code: int
    # A sentence that says why the code is not 0.
    failure: str
    options: ScanOptions


def run_checked(workspace: Workspace, options: ScanOptions, command: CheckedCommand) -> Checked:
    """Runs the command. The options that it returns scan what was logged meanwhile, with the tests' results."""
    if any("-" in names for names in options.logs.values()):
        raise LbsError("stdin belongs to the command, so it cannot be a log here. Name a file.")
    with (
        resolve(workspace, replace(options, logs={}, auto_log=False)) as plan,
        TemporaryDirectory(prefix="lbs-check-") as scratch,
    ):
        return _Check(workspace, options, command, plan, Reporters(Path(scratch))).run()


class _Check:
    def __init__(
        self,
        workspace: Workspace,
        options: ScanOptions,
        command: CheckedCommand,
        plan: ScanPlan,
        reporters: Reporters,
    ) -> None:
        self._workspace, self._options, self._command = workspace, options, command
        self._plan, self._reporters = plan, reporters
        self._with_captured = replace(options, evidence_dir=command.folder)
        self._start = Boundary(local(now()), take_checkpoints(workspace, options))
        self._growth = LogGrowth(workspace, self._with_captured)
        self._servers = WebServers(reporters, command.folder, plan)
        self._named_results = NamedResults(command.results)
        self._losses: list[str] = []

    def run(self) -> Checked:
        with (
            interruptions() as stop,
            self._sampling(),
            services_of(self._workspace, self._options) as services,
        ):
            wanted = self._command.services and services.log_names()
            if unready := services.begin_case(self._command.folder, stop) if wanted else None:
                code, began = 1, time.time()
                failure = f"The command was not run. {unready.reason}"
                self._losses.append(failure)
            else:
                if wanted:
                    await_late_logs(self._workspace, self._with_captured, stop, _START_UP_SECONDS)
                began = time.time()
                code = self._run_command(stop)
                failure = f"The command exited with code {code}." if code else ""
            ended = time.time()
            self._losses += [CUT_SHORT] * stop.is_set() + services.end_case(last=True)
        span = self._span()
        results = self._results(began, ended) if not unready else None
        if results and self._backend_was_silent(results, began, ended):
            self._losses.append(_SILENT)
        if results and failure:
            results = replace(results, notes=[*results.notes, failure])
        options = replace(self._options, span=span.with_losses(self._losses), runner_results=results)
        if self._command.folder.exists():
            self._save_record(options)
            options = replace(options, evidence_dir=self._command.folder)
        return Checked(code, failure, options)

    def _run_command(self, stop: threading.Event) -> int:
        """Returns once the logs are quiet. Until then, a server that the command left running stays."""
        words, quiet_seconds = self._command.words, self._workspace.config.quiet_seconds
        late_seconds = max(quiet_seconds, 2 * SAMPLE_SECONDS)  # The last lines must be sampled.
        try:
            process = Supervisor(
                words,
                env=self._reporters.turned_on(captured_env(self._command.env, probe=False), quiet_seconds),
                encoding=self._plan.encoding,
                foreground=True,
                linger=lambda: wait_for_quiet(lambda: self._growth.changes, late_seconds, stop),
            )
        except OSError as error:
            problem = f"{words[0]} cannot be started: {error.strerror}."
            raise LbsError(f"{problem} Check its name. For shell syntax, use: -- sh -c '...'") from error

        def forward(number: int) -> None:
            if process.running:
                process.send(number)
            elif number in STOP_REQUESTS:
                stop.set()

        with handling(FORWARDED, forward):
            reader = threading.Thread(target=self._pass_on, args=(process,), daemon=True)
            reader.start()
            while reader.is_alive():  # Short waits let signal handlers run on any system.
                reader.join(0.02)
        if process.signals_sent & STOP_REQUESTS:
            self._losses.append(_INTERRUPTED)
        return process.shell_code

    def _pass_on(self, process: Supervisor) -> None:
        """The runner's own output is shown, and is no log."""
        echo, redactor = Echo(self._command.echo), StreamRedactor(self._plan.redactor, is_log=False)
        for batch in process.streams.batches():
            with self._losing("Some of the command's output was not read"):
                self._servers.read_output(batch)
                echo.pass_on(redactor.redact(batch))
        echo.end_line()

    @contextmanager
    def _sampling(self) -> Iterator[None]:
        over = threading.Event()

        def sample() -> None:
            with self._losing("The logs could not be followed all the time"):
                self._servers.read_reporter()
                if self._growth.sample():
                    self._reporters.tell_of_activity()

        def keep_sampling() -> None:
            while not over.wait(SAMPLE_SECONDS):
                sample()

        sampler = threading.Thread(target=keep_sampling, daemon=True)
        sampler.start()
        try:
            yield
        finally:
            over.set()
            sampler.join()
            sample()
            self._losses += self._servers.close()

    @contextmanager
    def _losing(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - a command whose pipes are not read would hang
            if (loss := f"{what}: {type(error).__name__}.") not in self._losses:
                self._losses.append(loss)

    def _span(self) -> Span:
        checkpoints = forgive_emptied(self._workspace, self._options, self._start.checkpoints or ())
        return Span(Boundary(self._start.time, checkpoints), Boundary(local(now())), self._growth.losses())

    def _results(self, began: float, ended: float) -> RunnerResults:
        paths, losses = self._named_results.written()
        name = ", ".join(self._command.results)
        if not self._command.results:
            paths = self._reporters.results()
            name = ", ".join(dict.fromkeys(Path(path).name.partition("-")[0] for path in paths))
        self._losses += losses
        results = RunnerResults(name="", tests=[], start=began, end=ended, notes=[NO_RESULTS] * (not name))
        try:
            results = read_results(paths) if paths else results
        except FileError as error:
            self._losses.append(f"The results were not read. {error}")
        notes = [*results.notes, *self._reporters.notes()]
        return replace(results, name=name or "the command", notes=notes, log_sizes=self._growth.sizes)

    def _backend_was_silent(self, results: RunnerResults, began: float, ended: float) -> bool:
        """A server's start and shutdown say nothing of the tests. The scan finds a log that never changed."""
        attempts = [attempt for test in results.tests for attempt in test.attempts]
        first = min((each.start for each in attempts if each.start), default=0)
        last = max((each.end for each in attempts if each.end), default=0)
        if began <= first <= last <= ended:
            began, ended = first, min(ended, last + max(self._workspace.config.quiet_seconds, _LAG_SECONDS))
        writes = self._growth.backend_writes
        return bool(writes) and not any(began <= moment <= ended for moment in writes)

    def _save_record(self, options: ScanOptions) -> None:
        """Lets a later scan of the folder read the same part of the other logs, and know the same losses."""
        logs: dict[Source, list[str]] = {}
        for file in locate(self._workspace, options)[0]:
            logs.setdefault(file.source, []).append(str(file.path))
        end = Boundary(None, take_checkpoints(self._workspace, options))
        record, redactor = CaptureRecord(), self._workspace.redactor
        record.add(
            replace(options, logs={**logs, **options.logs}, span=replace(options.span, end=end)), redactor
        )
        try:
            record.save(self._command.folder)
        except FileError as error:  # On a full disk, the report is still worth having.
            print(f"WARN: {redactor.text(str(error))}", file=sys.stderr)
