"""Reads the Common Test Report Format (ctrf.io), with the keys that lbs's pytest reporter puts in `extra`."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from lbs.ingest.runners.attachments import Attachment, TraceFinder, traces_among
from lbs.ingest.runners.common import (
    PLAYWRIGHT,
    PYTEST,
    GroupedTest,
    decoded,
    moment,
    strings_in,
    trace_advice,
)
from lbs.lenient_json import as_object
from lbs.runner_results import Attempt, Result, RunnerResults

_COMMANDS: dict[str, tuple[str, ...]] = {"pytest": PYTEST, "playwright": PLAYWRIGHT}
# Some reporters write whole seconds. As milliseconds, this would be in 1973.
_MOST_SECONDS = 1e11


class _Timed(Struct, rename="camel", kw_only=True):
    start: float | None = None
    stop: float | None = None
    duration: float | None = None

    @property
    def span(self) -> tuple[float | None, float | None]:
        start, end = _seconds(self.start), _seconds(self.stop)
        if start and not end and self.duration is not None:
            end = moment(start + self.duration / 1000)
        if end and (self.stop or self.start or 0) < _MOST_SECONDS:
            end += 1
        return start, end and max(end, start or 0)


class _Run(_Timed, kw_only=True):
    attachments: list[Attachment] | None = None
    extra: Any = None


class _Test(_Run, kw_only=True):
    name: str
    status: str
    raw_status: str | None = None
    suite: list[str] | str | None = None
    file_path: str | None = None
    line: int | None = None
    browser: str | None = None
    flaky: bool | None = None
    retries: int | None = None
    retry_attempts: list[_Run] | None = None


class _Tool(Struct):
    name: str = ""


class _Results(Struct):
    tests: list[_Test]
    tool: _Tool | None = None
    summary: _Timed | None = None
    extra: Any = None


class _Report(Struct):
    results: _Results


def read_ctrf(path: Path, text: str) -> RunnerResults:
    results = decoded(path, text, _Report, "CTRF report").results
    tool, extra = (results.tool or _Tool()).name.lower(), as_object(results.extra)
    finder = TraceFinder(path)
    tests = [_test(test, tool, finder) for test in results.tests]
    start, end = (results.summary or _Timed()).span
    return RunnerResults(
        name=str(path),
        tests=tests,
        start=start,
        end=end,
        command=strings_in(extra.get("command")) or _COMMANDS.get(tool, ()),
        errors=strings_in(extra.get("errors")),
        losses=finder.losses,
        notes=trace_advice(tests, finder.losses) if tool == "playwright" else (),
    )


def _test(test: _Test, tool: str, finder: TraceFinder) -> GroupedTest:
    # The test itself stands for its last attempt, which some reporters list among the retries too.
    earlier = [run for run in test.retry_attempts or () if run.start is None or run.start != test.start]
    result, suite = _result(test), [test.suite] if isinstance(test.suite, str) else test.suite or []
    ran = result != "skipped" or bool(test.start and (test.duration or test.stop != test.start))
    attempts = [_attempt(run, finder) for run in (*earlier, test)] if ran else []
    return GroupedTest(
        title=test.name,
        groups=tuple(filter(None, suite)),
        file=test.file_path,
        project=test.browser or None,
        result=result,
        selector=_selector(test, tool),
        expected=strings_in(as_object(test.extra).get("expected")),
        attempts=attempts,
    )


def _result(test: _Test) -> Result:
    if test.status == "passed":
        retried = test.flaky is None and (test.retries or test.retry_attempts)
        return "flaky" if test.flaky or retried else "passed"
    if test.status == "other":
        return "failed" if re.search("(?i)^fail|error|broken|time", test.raw_status or "") else "skipped"
    return "skipped" if test.status in ("skipped", "pending") else "failed"


def _selector(test: _Test, tool: str) -> str | None:
    if isinstance(given := as_object(test.extra).get("selector"), str):
        return given
    if tool == "playwright" and test.file_path and test.line:
        return f"{test.file_path}:{test.line}"
    return test.name if tool == "pytest" and "::" in test.name else None


def _attempt(run: _Run, finder: TraceFinder) -> Attempt:
    (start, end), extra = run.span, as_object(run.extra)
    ids, console, network = (strings_in(extra.get(key)) for key in ("ids", "console", "network"))
    attempt = Attempt(start=start, end=end, ids=ids, console=console, network=network)
    return finder.add(attempt, traces_among(run.attachments))


def _seconds(time: float | None) -> float | None:
    return moment(time if time is None or time < _MOST_SECONDS else time / 1000)
