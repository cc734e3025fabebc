"""The pytest plugin. Every pytest beside lbs loads this file, so the guard is imported only when asked for."""

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from lbs.qa.pytest_windows import Windows

_SOURCES = ("backend", "frontend", "console", "network")
_WINDOWS = pytest.StashKey["Windows"]()
_FAULT = pytest.StashKey[str | None]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lbs", "log guard")
    for source in _SOURCES:
        text = f"Fail a test during which this {source} log (a file or a glob) gets an unexpected fault."
        group.addoption(f"--lbs-{source}-log", action="append", metavar="PATH", help=f"{text} May repeat.")
        parser.addini(f"lbs_{source}_log", f"{text} One per line.", type="linelist")
    parser.addini("lbs_settle", "Seconds to wait for late log lines after each guarded test.", default="0.1")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "lbs_expect(*matches): kinds, ids, fingerprints or texts of the faults that a test causes."
    )


def pytest_sessionstart(session: pytest.Session) -> None:
    if _logs(session.config):
        _windows(session.config)


@pytest.fixture
def lbs_record_page(request: pytest.FixtureRequest) -> Callable[[Any], None]:
    """Call it with a Playwright page. The page's console and network events are then guarded too."""
    return _windows(request.config).browser.record


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    try:
        result = yield
    except (Exception, pytest.fail.Exception):
        _explain(item, "call")
        raise
    _fail_on(_check(item, settle=True))
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(
    item: pytest.Item, nextitem: pytest.Item | None
) -> Generator[None, object, object]:
    try:
        result = yield
    except (Exception, pytest.fail.Exception):
        _explain(item, "teardown")
        raise
    _fail_on(_check(item, settle=nextitem is None, last=nextitem is None))
    return result


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """An xfail excuses the test's own failure, and not the server's fault."""
    report = yield
    if (fault := item.stash.get(_FAULT, None)) and not report.failed:
        report.outcome, report.longrepr = "failed", fault
        vars(report).pop("wasxfail", None)
    item.stash[_FAULT] = None
    return report


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if (windows := config.stash.get(_WINDOWS, None)) and (summary := windows.summary()):
        terminalreporter.write_line(summary)


def _logs(config: pytest.Config) -> dict[Any, list[str]]:
    logs = {}
    for source in _SOURCES:
        given = config.getoption(f"lbs_{source}_log")
        base = config.invocation_params.dir if given else config.rootpath
        if names := given or config.getini(f"lbs_{source}_log"):
            logs[source] = [name if name.startswith("~") else str(base / name) for name in names]
    return logs


def _windows(config: pytest.Config) -> "Windows":
    if _WINDOWS not in config.stash:
        from lbs.errors import LbsError
        from lbs.qa.pytest_windows import Windows

        try:
            config.stash[_WINDOWS] = Windows(config.rootpath, _logs(config), config.getini("lbs_settle"))
        except LbsError as error:
            raise pytest.UsageError(f"lbs: {error}") from None
    return config.stash[_WINDOWS]


def _check(item: pytest.Item, *, settle: bool, last: bool = False) -> str | None:
    if not (windows := item.config.stash.get(_WINDOWS, None)):
        return None
    markers = list(item.iter_markers("lbs_expect"))
    expected = [match for marker in markers for match in marker.args]
    if any(marker.kwargs or not marker.args for marker in markers) or not all(
        isinstance(match, str) for match in expected
    ):
        return 'lbs_expect takes one or more strings, such as lbs_expect("invalid_provider_key").'
    item.stash[_FAULT] = windows.check(expected, settle=settle, last=last)
    return item.stash[_FAULT]


def _explain(item: pytest.Item, phase: str) -> None:
    """The test has failed by itself, and the logs may tell why."""
    if report := _check(item, settle=True):
        item.add_report_section(phase, "lbs", report)


def _fail_on(report: str | None) -> None:
    if report:
        pytest.fail(report, pytrace=False)
