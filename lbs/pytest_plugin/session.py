"""A guarded pytest session. Each process that runs tests records them, and the one that reports judges."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import pytest
from msgspec import Struct

from lbs.errors import LbsError
from lbs.pytest_plugin.hooks import PARCEL
from lbs.pytest_plugin.log_watch import Logs, LogWatch, Size, Watched
from lbs.pytest_plugin.outcomes import Outcomes
from lbs.pytest_plugin.recorder import Recorded, Recorder
from lbs.pytest_plugin.traffic import clock
from lbs.results import SOURCES, STRICT_EXIT, ScanReport
from lbs.runner_results import RunnerResults
from lbs.scanning.options import ScanOptions
from lbs.workspace import langbot
from lbs.workspace.log_names import name_and_path
from lbs.workspace.project import Workspace

if TYPE_CHECKING:
    from lbs.pytest_plugin.judge import Judge


class Parcel(Struct):
    """What an xdist worker has recorded since its last report. A crash then loses only the running test."""

    watched: Watched | None
    attempts: list[Recorded]
    sizes: list[Size]
    losses: list[str]
    has_pages: bool


class GuardedSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._started = config, clock()
        self._workspace = workspace = Workspace.around(config.rootpath)
        self._logs = LogWatch(workspace)
        with self._as_usage_error():
            backend_url = workspace.env.get(langbot.BACKEND_URL) or workspace.config.backend_url
        self.recorder, self._outcomes = Recorder(self._logs, backend_url), Outcomes(config)
        config.pluginmanager.register(self.recorder)
        config.pluginmanager.register(self._outcomes)
        self._outcomes.hold_junit()
        self._sent_logs = False
        self._shown: set[tuple[str, int]] = set()

    @property
    def _is_worker(self) -> bool:
        return hasattr(self._config, "workerinput")

    @cached_property
    def _judge(self) -> "Judge":
        from lbs.pytest_plugin.judge import Judge  # A worker is spared the import of the scan.

        return Judge(self._workspace, self._logs, self._config.option, self._config.invocation_params.dir)

    @cached_property
    def _results(self) -> RunnerResults:
        """pytest's own results, from before any was amended."""
        for recorded in self.recorder.finished:
            self._outcomes.add(recorded)
        tests, command = self._outcomes.runner_tests(), self._outcomes.command()
        return RunnerResults(name="pytest", tests=tests, start=self._started, end=clock(), command=command)

    def watch(self, logs: Logs, named: Sequence[str] = (), base: Path | str = "") -> None:
        """`named` holds further backend logs as NAME=PATH, from `base`. With no log, those of lbs.toml count."""
        with self._as_usage_error():
            if not logs and not named:
                root, config = self._workspace.root, self._workspace.config
                logs = {
                    source: [str(root / Path(path).expanduser()) for path in config.log_paths(source)]
                    for source in SOURCES
                }
            options = ScanOptions(logs=logs).with_logs(map(name_and_path, named), base)
            self._logs.watch(options.logs, options.log_names)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        if not self._is_worker:
            self._outcomes.hold_junit()
            with self._as_usage_error():
                _ = self._judge

    def before_tests(self) -> None:
        self._logs.forgive_emptied()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        """A worker's conftest.py may have started the server, too."""
        if not self._outcomes.any_ran:
            self.before_tests()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_worker:
            logs, recorder = self._logs, self.recorder
            watched = None if self._sent_logs else logs.watched
            parcel = Parcel(watched, recorder.finished, logs.sizes, logs.losses, recorder.browser.was_used)
            setattr(report, PARCEL, msgspec.json.encode(parcel))
            self._sent_logs, recorder.finished, logs.sizes, logs.losses = True, [], [], []

    def receive(self, data: bytes) -> None:
        parcel = msgspec.json.decode(data, type=Parcel)
        if parcel.watched:
            self._logs.join(parcel.watched)
        self._logs.sizes += parcel.sizes
        self._logs.losses += parcel.losses
        self.recorder.finished += parcel.attempts
        self.recorder.browser.was_used |= parcel.has_pages

    def after_tests(self) -> None:
        """Fails the tests that are certainly to blame, while pytest still takes reports."""
        if not self._has_verdict():
            return
        from lbs.pytest_plugin import texts

        with suppress(LbsError):  # `finish` meets it again.
            guard = self._scan()
            blamed = {number: test for number, test in enumerate(guard.tests) if test.verdict == "fail"}
            self._outcomes.fail({number: texts.failure_of(test, guard) for number, test in blamed.items()})
            self._shown = texts.shown_with_tests(guard)

    def finish(self) -> bool:
        """Judges the session to its very end, and prints what no test has. False if it must not pass."""
        if not self._has_verdict():
            return True
        from lbs.pytest_plugin import texts

        try:
            guard = self._scan()
            self._judge.publish(self._results, guard)
        except LbsError as error:
            print(self._workspace.safe_message(f"lbs: the session fails. {error}"))
            return False
        print(texts.summary(guard))
        self._judge.tell_github(guard)
        # Pages that had nothing to say leave nothing to scan.
        passes = not STRICT_EXIT[guard.status] or (guard.status == "not_run" and self._only_pages())
        failure = None if passes else texts.session_failure(guard, self._shown)
        if text := failure or texts.differences_of_failed_session(guard):
            print(text)
        return passes

    def _only_pages(self) -> bool:
        return self.recorder.browser.was_used and not self._logs.watched.logs

    def _has_verdict(self) -> bool:
        return not self._is_worker and self._outcomes.any_ran and not self._config.option.setupplan

    def _scan(self) -> ScanReport:
        return self._judge.scan(self._results, may_be_silent=not self._outcomes.any_called)

    @contextmanager
    def _as_usage_error(self) -> Iterator[None]:
        try:
            yield
        except LbsError as error:
            raise pytest.UsageError(self._workspace.safe_message(f"lbs: {error}")) from None
