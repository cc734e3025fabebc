"""The hooks of a guarded pytest session: which test, or else the session, fails for a fault."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import pytest

from lbs.errors import LbsError
from lbs.pytest_plugin.windows import Logs, Windows
from lbs.pytest_plugin.xdist import ControllerWindows, Handover, WorkerWindows
from lbs.scanning.options import ScanOptions
from lbs.workspace.log_names import name_and_path

_FAULT = pytest.StashKey[str | None]()
_EARLIER = pytest.StashKey[str | None]()


class GuardedSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        with _as_usage_error():
            self.windows = Windows(config.rootpath, config.getini("lbs_settle"))
        # A session that only records pages is guarded from its first use of the fixture.
        if hasattr(config, "workerinput"):
            self.windows = WorkerWindows(self.windows)
        self._start_up_fault: str | None = None
        self._test_faults: dict[str, str] = {}
        self._any_reported = self._any_called = False

    def watch(self, logs: Logs, named: Sequence[str] = (), base: Path | str = "") -> None:
        """`named` holds further backend logs as NAME=PATH, with paths that start from `base`."""
        with _as_usage_error():
            options = ScanOptions(logs=logs).with_logs(map(name_and_path, named), base)
            self.windows.watch(options.logs, options.log_names)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        if hasattr(self._config, "workerinput"):
            self.windows = WorkerWindows(self.windows)
        elif self._config.pluginmanager.has_plugin("dsession"):
            self.windows = ControllerWindows(self.windows)
        if not self._config.option.collectonly:
            self._start_up_fault = self.windows.check_start_up()
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if isinstance(self.windows, WorkerWindows):
            self.windows.begin_test()
        # A fault of an earlier attempt fails each retry.
        fault = self._test_faults.get(item.nodeid)
        item.stash[_EARLIER] = fault and f"An earlier attempt of this test had a fault.\n{fault}"

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        return (yield from self._guard(item, "call", settle=True))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        return (yield from self._guard(item, "teardown", settle=nextitem is None))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """An xfail excuses the test's own failure, and not the server's fault."""
        report = yield
        if (fault := item.stash.get(_FAULT, None)) and not report.failed:
            report.outcome, report.longrepr = "failed", fault
            vars(report).pop("wasxfail", None)
        item.stash[_FAULT] = None
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._any_reported = True
        self._any_called |= report.when == "call" and (not report.skipped or hasattr(report, "wasxfail"))
        if isinstance(self.windows, ControllerWindows) and report.when == "teardown":
            self.windows.note_losses()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        """A worker's conftest.py may have started the server, too."""
        if not self._any_reported:
            self.windows.check_start_up()

    def pytest_sessionfinish(self) -> None:
        if isinstance(self.windows, WorkerWindows):
            handover = self.windows.handover(self._test_faults)
            self._config.workeroutput["lbs"] = msgspec.json.encode(handover)  # type: ignore[attr-defined]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        sent = getattr(node, "workeroutput", {}).pop("lbs", None)
        if sent and isinstance(self.windows, ControllerWindows):
            handover = msgspec.json.decode(sent, type=Handover)
            self.windows.take_over(handover)
            self._test_faults |= handover.test_faults

    def finish(self) -> bool:
        """Judges what no test answers for, and prints it. False if the session must not pass."""
        if not self._any_reported or self._config.option.setupplan or isinstance(self.windows, WorkerWindows):
            return True
        parallel = isinstance(self.windows, ControllerWindows)
        reports = {
            "before the first test": self._start_up_fault,
            "during the parallel tests" if parallel else "after the last test": self.windows.check_end(),
        }
        problems = [f"of the logs {when}.\n{report}" for when, report in reports.items() if report]
        if not problems and self._any_called and self.windows.backend_was_silent:
            problems.append("nothing was logged in the backend log. Is it the log of the server under test?")
        if summary := self.windows.summary():
            print(summary)
        for problem in problems:
            print(f"lbs: the session fails because {problem}")
        if self._test_faults:
            print(f"lbs: tests with a fault: {len(self._test_faults):,}.")
        return not problems and not self._test_faults

    def _guard(self, item: pytest.Item, phase: str, settle: bool) -> Generator[None, object, object]:
        try:
            result = yield
        except (Exception, pytest.fail.Exception):
            # The test has failed by itself, and the logs may tell why.
            if report := self._check(item, settle=True):
                item.add_report_section(phase, "lbs", report)
            raise
        if report := self._check(item, settle):
            pytest.fail(report, pytrace=False)
        return result

    def _check(self, item: pytest.Item, settle: bool) -> str | None:
        markers = list(item.iter_markers("lbs_expect"))
        expected = [match for marker in markers for match in marker.args]
        if any(marker.kwargs or not marker.args for marker in markers) or not all(
            isinstance(match, str) for match in expected
        ):
            return 'lbs_expect takes one or more strings, such as lbs_expect("invalid_provider_key").'
        if fault := self.windows.check(expected, settle=settle):
            self._test_faults.setdefault(item.nodeid, fault)
        item.stash[_FAULT] = fault or item.stash.get(_EARLIER, None)
        item.stash[_EARLIER] = None
        return item.stash[_FAULT]


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except LbsError as error:
        raise pytest.UsageError(f"lbs: {error}") from None
