"""The pytest plugin's options. Every pytest beside lbs loads this file, however old, so it imports little."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy
import pytest

if TYPE_CHECKING:
    from lbs.pytest_plugin.session import GuardedSession

# The attribute of a report in which an xdist worker sends what it has recorded.
PARCEL = "lbs_parcel"
_SOURCES = ("backend", "frontend", "console", "network")
_NAME = "lbs-session"
_TOO_OLD = any(
    tuple(map(int, re.findall(r"\d+", module.__version__)[:2])) < oldest
    for module, oldest in ((pytest, (7, 0)), (pluggy, (1, 2)))
)
_VERDICT_FLAGS: dict[str, dict[str, Any]] = {
    "case": {"metavar": "ID", "help": "Use this case's patterns, criteria and declarations."},
    "baseline": {"metavar": "RUN_OR_REPORT", "help": "A saved run or a JSON report to compare with."},
    "fail_on": {"choices": ("any", "new"), "help": "With `new`, what the baseline has does not fail."},
    "output": {"action": "append", "metavar": "PATH", "help": "Write a report, by extension. May repeat."},
    "save": {"action": "store_true", "help": "Save this run to the history."},
    "history": {"metavar": "DIR", "help": "The history's store."},
    "label": {"action": "append", "metavar": "KEY=VALUE", "help": "Saved with the run. May repeat."},
    "run_id": {"metavar": "ID", "help": "The run's name in the history."},
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lbs", "log guard")
    for source in _SOURCES:
        text = f"Fail if this {source} log (a file or a glob) gets an unexpected fault."
        group.addoption(f"--lbs-{source}-log", action="append", metavar="PATH", help=f"{text} May repeat.")
        parser.addini(f"lbs_{source}_log", f"{text} One per line.", type="linelist")
    text = "The same for a backend log of the service NAME."
    group.addoption("--lbs-log", action="append", metavar="NAME=PATH", help=f"{text} May repeat.")
    parser.addini("lbs_log", "Backend logs to guard, as NAME=PATH. One per line.", type="linelist")
    for name, details in _VERDICT_FLAGS.items():
        group.addoption(f"--lbs-{name.replace('_', '-')}", **details)
    # --strict-config refuses a setting that no plugin knows.
    parser.addini("lbs_settle", "Has no effect. Use quiet_seconds in lbs.toml.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Importing a conftest.py may start the server already."""
    if not _TOO_OLD:  # An old pytest reports an error cleanly only from pytest_configure on.
        _watch_named_logs(early_config, early_config.known_args_namespace)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "lbs_expect(*matches): kinds, ids, fingerprints or texts of the faults that a test causes."
    )
    _watch_named_logs(config, config.option)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> Any:
    """A conftest.py may name the logs in one of its hooks."""
    _watch_named_logs(session.config, session.config.option)
    yield
    _watch_named_logs(session.config, session.config.option)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    """An xdist worker may guard what its controller does not. No reporter may see a parcel's raw text."""
    if hasattr(report, "node") and (parcel := vars(report).pop(PARCEL, None)):
        _guarded(report.node.config).receive(parcel)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtestloop(session: pytest.Session) -> Any:
    if guarded := session.config.pluginmanager.get_plugin(_NAME):
        guarded.before_tests()
    outcome = yield
    # -x ends the loop with a subclass of KeyboardInterrupt, and Ctrl-C with the class itself.
    is_cancelled = outcome.excinfo and outcome.excinfo[0] is KeyboardInterrupt
    if (guarded := session.config.pluginmanager.get_plugin(_NAME)) and not is_cancelled:
        guarded.after_tests()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Any:
    """This hook encloses all others, so the server has been stopped when it ends."""
    outcome = yield
    if (guarded := config.pluginmanager.get_plugin(_NAME)) and not outcome.excinfo:
        passed = guarded.finish()
        if not passed and not outcome.get_result():
            outcome.force_result(pytest.ExitCode.TESTS_FAILED)


@pytest.fixture
def lbs_record_page(request: pytest.FixtureRequest) -> Callable[[Any], None]:
    """Call it with a Playwright page or context. The events of all the context's pages are then guarded."""
    recorder = _guarded(request.config).recorder
    recorder.begin_attempt()  # A session that names no log is guarded only from here on.
    return recorder.browser.record


def _watch_named_logs(config: pytest.Config, options: Namespace) -> None:
    if getattr(options, "help", False) or getattr(options, "version", False):
        return
    logs: dict[Any, list[str]] = {}
    for source in _SOURCES:
        if setting := _setting(config, options, f"lbs_{source}_log"):
            names, base = setting
            logs[source] = [str(base / os.path.expanduser(name)) for name in names]
    named = _setting(config, options, "lbs_log")
    if logs or named or any(getattr(options, f"lbs_{name}", None) for name in _VERDICT_FLAGS):
        _guarded(config).watch(logs, *(named or ()))


def _setting(config: pytest.Config, options: Namespace, key: str) -> tuple[list[str], Path] | None:
    """Returns the values of the flag, else of the setting, and the folder that their paths start from."""
    given = getattr(options, key, None)
    if not (values := given or config.getini(key)):
        return None
    return values, config.invocation_params.dir if given else config.rootpath


def _guarded(config: pytest.Config) -> GuardedSession:
    guarded: GuardedSession | None = config.pluginmanager.get_plugin(_NAME)
    if not guarded:
        _require_recent_pytest()
        from lbs.pytest_plugin.session import GuardedSession

        guarded = GuardedSession(config)
        config.pluginmanager.register(guarded, _NAME)
    return guarded


def _require_recent_pytest() -> None:
    if _TOO_OLD:
        raise pytest.UsageError(
            f"lbs needs pytest 7 and pluggy 1.2 or later, and found pytest {pytest.__version__} "
            f"and pluggy {pluggy.__version__}. Run: pip install -U pytest pluggy"
        )
