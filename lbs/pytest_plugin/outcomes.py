"""Keeps pytest's reports of each test, and amends them once the logs have been judged."""

import os
from argparse import ArgumentParser
from dataclasses import dataclass, field
from typing import Any

import pytest
from _pytest.junitxml import xml_key

from lbs.pytest_plugin.recorder import Recorded
from lbs.pytest_plugin.traffic import clock
from lbs.runner_results import Attempt, Result, RunnerTest

# A run of one suspect must not be parallel, nor replace what the whole run wrote.
_NOT_REPEATED = (
    "-n",
    "--numprocesses",
    "--junitxml",
    "--junit-xml",
    "--lbs-output",
    "--lbs-run-id",
    "--lbs-case",
)


@dataclass
class _Test:
    reports: list[pytest.TestReport] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    expected: list[str] = field(default_factory=list)


class Outcomes:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._tests: dict[str, _Test] = {}
        self._starts: dict[str, float] = {}
        self._held: list[pytest.TestReport] = []
        self._junit: Any = None
        self._amending = False

    @property
    def any_ran(self) -> bool:
        return bool(self._tests)

    @property
    def any_called(self) -> bool:
        reports = (report for test in self._tests.values() for report in test.reports)
        return any(
            each.when == "call" and (not each.skipped or hasattr(each, "wasxfail")) for each in reports
        )

    def hold_junit(self) -> None:
        """--junitxml cannot take a result back, so it gets the reports only at the end."""
        if not self._junit and (junit := self._config.stash.get(xml_key, None)):
            self._junit, plugins = junit, self._config.pluginmanager
            plugins.unregister(junit)
            self._junit.pytest_runtest_logreport = self._hold
            plugins.register(junit)

    def _hold(self, report: pytest.TestReport) -> None:
        if not self._amending:
            self._held.append(report)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Any:
        for report in self._held:
            type(self._junit).pytest_runtest_logreport(self._junit, report)
        return (yield)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._starts[nodeid] = clock()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._amending:
            return
        test = self._tests.setdefault(report.nodeid, _Test())
        test.reports.append(report)
        if report.when not in ("setup", "call", "teardown"):  # Its xdist worker has crashed.
            test.attempts.append(Attempt(start=self._starts.get(report.nodeid), end=clock()))

    def add(self, recorded: Recorded) -> None:
        test = self._tests.setdefault(recorded.nodeid, _Test())
        test.attempts.append(recorded.attempt)
        test.expected = recorded.expected

    def runner_tests(self) -> list[RunnerTest]:
        return [
            RunnerTest(
                title=(title := self._without_group(nodeid)),
                file=title.partition("::")[0],
                result=_result(test.reports),
                selector=self._selector(title),
                expected=test.expected,
                # pytest.exit and Ctrl-C leave a test without its end.
                attempts=test.attempts or [Attempt(start=self._starts.get(nodeid), end=clock())],
            )
            for nodeid, test in self._tests.items()
        ]

    def command(self) -> list[str]:
        """Returns this run's command without its choice of tests. Its other flags may say where the server is."""
        parser = ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument(*_NOT_REPEATED, nargs="?")
        parser.add_argument("--lbs-save", action="store_true")
        words = parser.parse_known_args(list(map(str, self._config.invocation_params.args)))[1][::-1]
        for chosen in self._config.option.file_or_dir:
            if chosen in words:
                words.remove(chosen)
        return ["pytest", *words[::-1], *["-n0"] * self._config.pluginmanager.has_plugin("dsession")]

    def fail(self, texts: dict[int, str]) -> None:
        """Fails the tests that have these places in `runner_tests`."""
        tests, terminal = (
            list(self._tests.values()),
            self._config.pluginmanager.get_plugin("terminalreporter"),
        )
        changed = [each for number, text in texts.items() if (each := _amended(tests[number].reports, text))]
        if changed and terminal:
            stale = set(map(id, changed))
            for category, reports in list(terminal.stats.items()):
                reports[:] = [each for each in reports if id(each) not in stale]
                if not reports:
                    del terminal.stats[category]
            terminal.write("\nlbs: failed by the logs: ")
            terminal.currentfspath = -2  # pytest's sign that a line is open.
        # The terminal, --lf, the exit code and other reporters all go by the later report.
        self._amending = True
        for report in changed:
            self._config.hook.pytest_runtest_logreport(report=report)

    def _without_group(self, nodeid: str) -> str:
        is_grouped = getattr(self._config.option, "dist", None) == "loadgroup"
        return nodeid.rpartition("@")[0] if is_grouped and nodeid.rfind("@") > nodeid.rfind("]") else nodeid

    def _selector(self, nodeid: str) -> str:
        """A node id starts from pytest's root, and an argument from the current folder."""
        file, colons, name = nodeid.partition("::")
        return (
            os.path.relpath(self._config.rootpath / file, self._config.invocation_params.dir) + colons + name
        )


def _result(reports: list[pytest.TestReport]) -> Result:
    if any(each.failed for each in reports):
        return "failed"
    if any(str(each.outcome) == "rerun" for each in reports):
        return "flaky"
    own = [each for each in reports if type(each) is pytest.TestReport]  # A skipped subtest skips no test.
    return "skipped" if any(each.skipped and not hasattr(each, "wasxfail") for each in own) else "passed"


def _amended(reports: list[pytest.TestReport], text: str) -> pytest.TestReport | None:
    """Returns the report that has turned into a failure. A test that failed by itself only gets the text."""
    if failed := next((each for each in reports if each.failed), None):
        if hasattr(failed.longrepr, "addsection"):
            failed.longrepr.addsection("lbs", text)  # type: ignore[union-attr]
        else:
            failed.longrepr = f"{failed.longrepr}\n{text}"
        return None
    report = next((each for each in reversed(reports) if each.when != "teardown"), None)
    if report:
        # An xfail excuses the test's own failure, and not the server's fault.
        report.outcome, report.longrepr = "failed", text
        vars(report).pop("wasxfail", None)
    return report
