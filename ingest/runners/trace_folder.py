"""Makes tests of traces alone, where no results file names them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

from msgspec import Struct

from lbs.errors import FileError
from lbs.files import read_text
from lbs.ingest.runners.attachments import joined
from lbs.ingest.runners.common import PLAYWRIGHT, TITLE_JOINT, GroupedTest, decoded, expected_faults
from lbs.ingest.runners.traces import Trace, TraceTooLargeError, open_trace
from lbs.runner_results import Result, RunnerResults

_ONLY_TRACED = (
    "Traces alone show only the tests that kept one, so a fault of another test may be missed or blamed "
    "on them. Give the runner's JSON report to --results, or keep a trace of every test."
)
_NO_OUTCOME = "Some traces do not say how their test ended, so it counts as passed. Give the runner's report."
# A test's traces, by the number of the retry. Each browser context may have its own.
_Retries = dict[int, list[Trace]]


class _LastRun(Struct):
    status: str | None = None


def read_trace_folder(folder: Path, paths: Sequence[Path]) -> RunnerResults:
    found: dict[Path, _Retries] = defaultdict(lambda: defaultdict(list))
    losses = []
    for path in paths:
        place, retry = _place(path)
        try:
            trace = open_trace(path)
        except TraceTooLargeError:
            raise
        except FileError as error:
            losses.append(str(error))
        else:
            found[place][retry].append(trace)
    last_run = folder / ".last-run.json"
    status = (
        decoded(last_run, read_text(last_run), _LastRun, "last run").status if last_run.is_file() else None
    )
    return replace(_results(folder, found, status), losses=losses)


def read_single_trace(path: Path) -> RunnerResults:
    place, retry = _place(path)
    return _results(path, {place: {retry: [open_trace(path)]}}, None)


def _place(path: Path) -> tuple[Path, int]:
    """What the traces of one test have in common, and the number of this one's retry."""
    if not re.fullmatch(r"trace(?:-\d+)?\.zip", path.name):
        return path, 0
    folder = path.absolute().parent
    found = re.fullmatch(r"(.+)-retry(\d+)(-repeat\d+)?", folder.name)
    return (folder.with_name(found[1] + (found[3] or "")), int(found[2])) if found else (folder, 0)


def _results(path: Path, found: dict[Path, _Retries], status: str | None) -> RunnerResults:
    tests = [_test(place, retries, status == "passed") for place, retries in found.items()]
    # A trace does not name its project. The browser stands in where a test ran more than once.
    counts = Counter((test.file, test.groups, test.title) for test in tests)
    tests = [
        each if counts[each.file, each.groups, each.title] > 1 else replace(each, project=None)
        for each in tests
    ]
    traces = [trace for retries in found.values() for each in retries.values() for trace in each]
    is_unexplained = status not in (None, "passed") and all(test.result != "failed" for test in tests)
    return RunnerResults(
        name=str(path),
        tests=tests,
        command=PLAYWRIGHT if any(test.selector for test in tests) else (),
        # Unless traces are always on, only a test that failed keeps one.
        may_lack_tests=not any(test.result == "passed" and test.selector for test in tests),
        errors=["The run did not pass, by .last-run.json, and no trace shows why."] if is_unexplained else [],
        notes=[_ONLY_TRACED, *([_NO_OUTCOME] if any(trace.failed is None for trace in traces) else [])],
    )


def _test(place: Path, retries: _Retries, run_passed: bool) -> GroupedTest:
    traces = [trace for retry in sorted(retries) for trace in retries[retry]]
    title = next((trace.title for trace in traces if trace.title), place.name)
    selector, groups = None, []
    if re.match(rf".+?:\d+{TITLE_JOINT}", title):
        selector, *groups, title = title.split(TITLE_JOINT)
    annotations = [each for trace in traces for each in trace.annotations]
    should_fail = any(each.get("type") == "fail" for each in annotations)
    result: Result = "flaky" if max(retries) else "passed"
    if any(trace.failed for trace in retries[max(retries)]) != should_fail and not run_passed:
        result = "failed"
    elif any(each.get("type") in ("skip", "fixme") for each in annotations):
        result = "skipped"
    return GroupedTest(
        title=title,
        groups=tuple(groups),
        file=selector and selector.rpartition(":")[0],
        project=next((trace.browser for trace in traces if trace.browser), None),
        result=result,
        selector=selector,
        expected=expected_faults(annotations),
        attempts=[reduce(joined, (trace.attempt for trace in retries[retry])) for retry in sorted(retries)],
    )
