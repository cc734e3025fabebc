"""The hooks of a process that runs tests. They record each attempt, and judge nothing."""

from collections.abc import Generator
from time import sleep  # A test may patch time.sleep.
from typing import Any

import pytest
from msgspec import Struct

from lbs.pytest_plugin.browser_log import BrowserLog
from lbs.pytest_plugin.http_calls import HttpCalls
from lbs.pytest_plugin.log_watch import LogWatch
from lbs.pytest_plugin.traffic import Traffic, clock
from lbs.runner_results import Attempt

# An attempt lies strictly between its two looks at the logs, so that it does not touch their neighbours.
_TICK = 1e-5

# A server may log a fault just after it has answered. A declaration covers it only until the next test begins.
_DECLARED_FAULT_SECONDS = 0.1


class Recorded(Struct):
    nodeid: str
    expected: list[str]
    attempt: Attempt


class Recorder:
    def __init__(self, logs: LogWatch, backend_url: str | None) -> None:
        self.finished: list[Recorded] = []
        self._logs = logs
        self._traffic = Traffic()
        self._calls = HttpCalls(self._traffic, backend_url)
        self._start: float | None = None
        self.browser = BrowserLog(self._traffic)

    def begin_attempt(self) -> None:
        if self._start is None:
            self._logs.look()
            self._calls.listen()
            self._start = clock() + _TICK

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Generator[None, object, object]:
        self.begin_attempt()
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, object, object]:
        value = yield
        if fixturedef.argname in ("page", "context") and _is_page_or_context(value):
            self.browser.record(value)
        self._calls.listen()  # The fixture may have imported httpx.
        return value

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            result = yield
        finally:
            self.browser.collect()
        if _declarations(item) is None:
            text = 'lbs_expect takes one or more strings, such as lbs_expect("invalid_provider_key").'
            pytest.fail(text, pytrace=False)
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            if _declarations(item):
                sleep(_DECLARED_FAULT_SECONDS)
            self.browser.collect()
            attempt = self._traffic.take(self._start or clock(), clock())
            self.finished.append(Recorded(item.nodeid, _declarations(item) or [], attempt))
            self._start = None
            self._logs.look()

    def pytest_unconfigure(self) -> None:
        self._calls.close()


def _is_page_or_context(value: object) -> bool:
    return type(value).__module__.startswith("playwright.") and type(value).__name__ in (
        "Page",
        "BrowserContext",
    )


def _declarations(item: pytest.Item) -> list[str] | None:
    """None if a marker is malformed."""
    markers = list(item.iter_markers("lbs_expect"))
    expected = [match for marker in markers for match in marker.args]
    if any(marker.kwargs or not marker.args for marker in markers):
        return None
    return expected if all(isinstance(match, str) for match in expected) else None
