"""Reads the report of Playwright's `json` reporter."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from lbs.ingest.runners.attachments import Attachment, TraceFinder, traces_among
from lbs.ingest.runners.common import (
    PLAYWRIGHT,
    GroupedTest,
    decoded,
    expected_faults,
    latest,
    moment,
    trace_advice,
    without_colours,
)
from lbs.runner_results import Attempt, Result, RunnerResults

# `expected` also covers a test.fail() that failed.
_RESULTS: dict[str, Result] = {"expected": "passed", "flaky": "flaky", "skipped": "skipped"}


class _Timed(Struct, rename="camel"):
    start_time: datetime | None = None
    duration: float = 0

    @property
    def start(self) -> float | None:
        return moment(self.start_time.timestamp()) if self.start_time else None

    @property
    def end(self) -> float | None:
        return self.start and moment(self.start + max(self.duration, 0) / 1000)


class _Run(_Timed):
    status: str | None = None
    worker_index: int | None = None
    parallel_index: int | None = None
    annotations: list[Any] = []
    attachments: list[Attachment] = []

    @property
    def took_place(self) -> bool:
        """A test may skip itself halfway."""
        return self.status != "skipped" or self.duration > 0


class _Test(Struct, rename="camel"):
    status: str
    project_name: str | None = None
    annotations: list[Any] = []
    results: list[_Run] = []


class _Spec(Struct):
    title: str
    file: str | None = None
    line: int | None = None
    tests: list[_Test] = []


class _Suite(Struct):
    title: str = ""
    file: str | None = None
    specs: list[_Spec] = []
    suites: list["_Suite"] = []


class _Error(Struct):
    message: str | None = None
    value: str | None = None


class _Report(Struct):
    suites: list[_Suite]
    errors: list[_Error] = []
    stats: _Timed | None = None


class _Workers:
    """Tells when a run without a trace was over at the latest.

    Its duration leaves out beforeAll hooks and the start of the browser, so it may end before its requests.
    """

    def __init__(self, runs: Sequence[_Run], end: float | None) -> None:
        self._end = end
        self._by_worker: dict[int | None, list[float]] = defaultdict(list)
        self._by_slot: dict[int | None, list[float]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: run.start or 0):
            if run.start:
                self._by_worker[run.worker_index].append(run.start)
                self._by_slot[run.parallel_index].append(run.start)

    def end_of(self, run: _Run) -> float | None:
        if run.start is None or run.worker_index is None or run.parallel_index is None:
            return run.end
        starts = self._by_worker[run.worker_index]
        if len(starts) == 1:
            # It started the browser, and only the worker that took its place can show for how long.
            starts = [*self._by_slot[run.parallel_index], self._end or run.start]
        following = bisect_right(starts, run.start)
        return latest([run.end, *starts[following : following + 1]])


def read_playwright(path: Path, text: str) -> RunnerResults:
    report = decoded(path, text, _Report, "Playwright report")
    stats, finder = report.stats or _Timed(), TraceFinder(path)
    found = [
        (file, spec, groups, test)
        for file in report.suites
        for spec, groups in _specs(file, ())
        for test in spec.tests
    ]
    runs = [run for *_, test in found for run in test.results if run.took_place]
    workers = _Workers(runs, stats.end)
    tests = [
        GroupedTest(
            title=spec.title,
            groups=groups,
            file=file.file or spec.file,
            project=test.project_name or None,
            result=_RESULTS.get(test.status, "failed"),
            selector=f"{spec.file}:{spec.line}" if spec.file and spec.line else spec.file,
            expected=expected_faults(
                [*test.annotations, *(each for run in test.results for each in run.annotations)]
            ),
            attempts=[_attempt(run, finder, workers) for run in test.results if run.took_place],
        )
        for file, spec, groups, test in found
    ]
    errors = [without_colours(each.message or each.value or "An unnamed error.") for each in report.errors]
    # Playwright counts an interrupted test as skipped.
    if any(run.status == "interrupted" for run in runs) and all(test.result != "failed" for test in tests):
        errors = errors or ["The run was interrupted."]
    return RunnerResults(
        name=str(path),
        tests=tests,
        start=stats.start,
        end=stats.end,
        command=PLAYWRIGHT,
        errors=errors,
        losses=finder.losses,
        notes=trace_advice(tests, finder.losses),
    )


def _specs(suite: _Suite, groups: tuple[str, ...]) -> Iterator[tuple[_Spec, tuple[str, ...]]]:
    yield from ((spec, groups) for spec in suite.specs)
    for inner in suite.suites:
        yield from _specs(inner, (*groups, inner.title) if inner.title else groups)


def _attempt(run: _Run, finder: TraceFinder, workers: _Workers) -> Attempt:
    attempt = finder.add(Attempt(start=run.start, end=run.end), traces_among(run.attachments))
    return attempt if attempt.trace else Attempt(start=run.start, end=workers.end_of(run))
