"""Writes pytest's results as CTRF, for `lbs check`.

It runs in the project's own venv, on Python 3.9 or later, and so imports nothing of lbs.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import threading
import time
import uuid
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

_MAX_PERIODS = 4
_POLL_SECONDS = 0.05
_TRACE_NOTE = "Traces are off, so blame goes by time. `--tracing on` for pytest makes it exact."


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "lbs_expect(*matches): the faults that a test causes on purpose.")
    # Without the variable, a pytest that a test starts reports nothing.
    folder = os.environ.pop("LBS_CHECK_FOLDER", None)
    worker = getattr(config, "workerinput", None)
    folder = worker.get("lbs_check_folder") if worker else folder
    if folder and os.path.isdir(folder) and not config.getoption("collectonly"):
        config.pluginmanager.register(_Observer(Path(folder)))
        if not worker:
            config.pluginmanager.register(_Writer(Path(folder), config))


class _Observer:
    """Runs where the tests do. It puts what it sees on their reports, which xdist carries to the writer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._quiet_seconds = float(os.environ.get("LBS_CHECK_QUIET_SECONDS", "0"))
        self._held_seconds = 0.0
        self._attempt: dict[str, Any] = {}
        self._output: str | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        if item.get_closest_marker("lbs_expect"):
            # A server may log the declared fault just after it has answered, when the next test would have begun.
            threading.Event().wait(0.1)
        if nextitem is None:
            # The last finalizer runs first, so a server of a session's fixture lives to log its late faults.
            with suppress(AssertionError):  # Nothing was set up.
                item.session.addfinalizer(self._hold_teardown)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if call.when == "setup":
            markers = item.iter_markers("lbs_expect")
            expected = [each for marker in markers for each in marker.args if isinstance(each, str)]
            self._attempt = {"id": uuid.uuid4().hex, "start": call.start, "expected": expected, "traces": []}
            self._held_seconds = 0
            self._output = self._browser_output(item)
        self._attempt["stop"] = max(call.stop - self._held_seconds, call.start)
        self._attempt["failed"] = self._attempt.get("failed") or report.failed
        if call.when == "teardown" and self._output:
            self._attempt["traces"] = self._traces(Path(self._output))
        # One dict for all phases, since a rerun reports none after the phase that failed.
        report.lbs_attempt = self._attempt

    def _browser_output(self, item: pytest.Item) -> str | None:
        """Returns pytest-playwright's folder for this test."""
        fixtures = getattr(item, "funcargs", None) or {}
        if "browser" not in fixtures or not (tracing := item.config.getoption("--tracing", None)):
            return None
        if tracing != "on":
            with suppress(OSError):
                (self._folder / "traces.note").write_text(_TRACE_NOTE, "utf-8")
        return str(fixtures["output_path"]) if "output_path" in fixtures else None

    def _traces(self, output: Path) -> list[str]:
        traces = []
        for path in sorted(output.glob("trace*.zip")):
            with suppress(OSError):
                if path.stat().st_mtime < self._attempt["start"] - _POLL_SECONDS:
                    continue
                traces.append(str(path))
                if self._attempt["failed"]:  # A rerun would overwrite it.
                    copy = self._folder / f"{self._attempt['id']}-{path.name}"
                    self._attempt.setdefault("copies", []).append(str(shutil.copyfile(path, copy)))
        return traces

    def _hold_teardown(self) -> None:
        """Waits until the logs are quiet. It reads no clock, since a test may have frozen that."""
        last, quiet = self._activity(), 0.0
        while quiet < self._quiet_seconds and self._held_seconds < self._quiet_seconds * _MAX_PERIODS:
            threading.Event().wait(_POLL_SECONDS)
            self._held_seconds += _POLL_SECONDS
            current = self._activity()
            last, quiet = current, quiet + _POLL_SECONDS if current == last else 0

    def _activity(self) -> int:
        try:
            return (self._folder / "activity").stat().st_size
        except OSError:
            return 0


class _Writer:
    def __init__(self, folder: Path, config: pytest.Config) -> None:
        self._folder, self._config = folder, config
        self._start = time.time()
        self._errors: list[str] = []
        # By node id and then by their own id.
        self._attempts: dict[str, dict[str, dict[str, Any]]] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["lbs_check_folder"] = str(self._folder)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._errors.append(f"{report.nodeid or 'The tests'} could not be collected.")

    def pytest_internalerror(self) -> None:
        self._errors.append("pytest had an internal error.")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        attempts = self._attempts.setdefault(report.nodeid, {})
        seen = getattr(report, "lbs_attempt", None)
        if seen is None:  # Its worker crashed.
            seen = {"id": next(reversed(attempts), ""), "stop": time.time()}
        attempt = attempts.setdefault(seen["id"], {"status": "passed"})
        attempt.update(seen)
        if report.outcome not in ("passed", "skipped"):
            attempt["status"] = "failed"
        # An expected failure did run.
        elif report.skipped and attempt["status"] == "passed" and not hasattr(report, "wasxfail"):
            attempt["status"] = "skipped"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        tests = [_test(name, list(attempts.values())) for name, attempts in self._attempts.items()]
        statuses = [test["status"] for test in tests]
        counts = {name: statuses.count(name) for name in ("passed", "failed", "skipped", "pending", "other")}
        results = {
            "tool": {"name": "pytest", "version": pytest.__version__},
            "summary": {"tests": len(tests), **counts, **_times(self._start, time.time())},
            "tests": tests,
            "extra": {"command": _command(), "errors": list(dict.fromkeys(self._errors))},
        }
        report = {"reportFormat": "CTRF", "specVersion": "0.0.0", "results": results}
        path = self._folder / f"pytest-{int(self._start * 1000)}-{os.getpid()}.json"
        with suppress(FileNotFoundError):  # lbs has gone.
            path.write_text(json.dumps(report), "utf-8")


def _test(node_id: str, attempts: list[dict[str, Any]]) -> dict[str, Any]:
    *earlier, last = attempts
    test = {
        "name": node_id,
        "filePath": node_id.partition("::")[0],
        **_attempt(last, last.get("traces", ())),
        "extra": {"selector": node_id, "expected": last.get("expected", [])},
    }
    if earlier:
        test["retries"] = len(earlier)
        test["flaky"] = last["status"] == "passed" and any(each["status"] == "failed" for each in earlier)
        test["retryAttempts"] = [
            {"attempt": number, **_attempt(each, each.get("copies", ()))}
            for number, each in enumerate(earlier, 1)
        ]
    return test


def _attempt(attempt: dict[str, Any], traces: list[str]) -> dict[str, Any]:
    times = _times(attempt["start"], attempt["stop"]) if "start" in attempt else {}
    return {
        "status": attempt["status"],
        "duration": times.get("stop", 0) - times.get("start", 0),
        **times,
        "attachments": [{"name": "trace", "contentType": "application/zip", "path": path} for path in traces],
    }


def _times(start: float, stop: float) -> dict[str, int]:
    return {"start": int(start * 1000), "stop": int(stop * 1000) + 1}


def _command() -> list[str]:
    """Returns the words that run this pytest, by the program's name alone if PATH finds it."""
    is_script = Path(sys.argv[0]).stem in ("pytest", "py.test")
    program, *rest = [sys.argv[0]] if is_script else [sys.executable, "-m", "pytest"]
    name = os.path.basename(program)
    return [name if shutil.which(name) == program else program, *rest]
