"""Reads the results of test runners. A file's content tells its format."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import webencodings
from msgspec import Raw

from lbs.errors import FileError
from lbs.files import read_text
from lbs.ingest.runners.attachments import is_trace_name
from lbs.ingest.runners.common import RUN_AGAIN, TITLE_JOINT, GroupedTest, decoded, earliest, latest
from lbs.ingest.runners.ctrf import read_ctrf
from lbs.ingest.runners.junit import read_junit
from lbs.ingest.runners.playwright import read_playwright
from lbs.ingest.runners.trace_folder import read_single_trace, read_trace_folder
from lbs.ingest.runners.traces import read_trace
from lbs.runner_results import RunnerResults, RunnerTest

__all__ = ["read_results", "read_trace"]

MAX_RESULTS_BYTES = 128 * 2**20
_MAX_LOSSES = 10
_FORMATS = "Give Playwright's JSON report or results folder, a trace.zip, CTRF or JUnit XML."
# How the results files of a folder start. The format that tells most comes first.
_SIGNS = (
    r'(?s)\s*\{(?=\s*"config"\s*:.*"(?:configFile|rootDir)"|(?=.*"suites"\s*:\s*\[).*"specs"\s*:)',
    r'(?s)\s*\{(?=.*"reportFormat"\s*:\s*"CTRF"|(?=.*"results"\s*:\s*\{).*"tool"\s*:\s*\{)',
    r"(?s)\s*(?=<).*<testsuites?[\s>/]",
)


def read_results(paths: Sequence[str]) -> RunnerResults:
    """Reads and merges results files and folders. Raises FileError on one that cannot be used."""
    files = (file for path in map(Path, paths) for file in _results_files(path) or [path])
    unique = {os.path.realpath(file): file for file in files}
    # A report knows more of a test than its traces do, so folders come last.
    ordered = sorted(unique.values(), key=Path.is_dir)
    parts = [_read_folder(path) if path.is_dir() else _read_file(path) for path in ordered]
    return _merged(", ".join(dict.fromkeys(map(str, paths))), parts)


def _results_files(folder: Path) -> list[Path]:
    """Two formats in one folder tell of the same run, so only one is read."""
    found = defaultdict(list)
    for path in filter(Path.is_file, sorted(folder.glob("*"))):
        head = webencodings.decode(_head(path), "utf-8")[0]
        for sign in _SIGNS:
            if re.match(sign, head):
                found[sign].append(path)
    return next((found[sign] for sign in _SIGNS if found[sign]), [])


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(2**13)
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}. Check the path.") from error


def _read_folder(folder: Path) -> RunnerResults:
    found = (path for depth in range(4) for path in sorted(folder.glob("*/" * depth + "*.zip")))
    # Playwright keeps unfinished traces in hidden folders, and copies in `attachments`.
    traces = [
        path
        for path in found
        if is_trace_name(path.name)
        and path.is_file()
        and not any(part.startswith(".") or part == "attachments" for part in path.relative_to(folder).parts)
    ]
    if not traces:
        next_step = "Give the runner's report, or set `use: { trace: 'on' }` in playwright.config."
        raise FileError(folder, None, f"holds no results file and no trace.zip. {next_step}")
    return read_trace_folder(folder, traces)


def _read_file(path: Path) -> RunnerResults:
    # A pipe can be read only once.
    if path.is_file() and _head(path).startswith(b"PK"):
        return read_single_trace(path)
    text = read_text(path, MAX_RESULTS_BYTES)
    return _reader(path, text)(path, text)


def _reader(path: Path, text: str) -> Callable[[Path, str], RunnerResults]:
    first = re.search(r"\S", text)
    if not first:
        raise FileError(path, None, f"is empty. {RUN_AGAIN}")
    if first[0] == "<":
        return read_junit
    keys = decoded(path, text, dict[str, Raw], "report") if first[0] == "{" else {}
    if "suites" in keys:
        return read_playwright
    if "results" in keys and bytes(keys["results"]).startswith(b"{"):
        return read_ctrf
    raise FileError(path, None, f"holds no test results that lbs knows. {_FORMATS}")


def _merged(name: str, parts: Sequence[RunnerResults]) -> RunnerResults:
    tests = _titled(_with_own_selectors(_each_once(parts)))
    losses = [loss for part in parts for loss in part.losses]
    if len(losses) > _MAX_LOSSES:
        losses[_MAX_LOSSES:] = [f"{len(losses) - _MAX_LOSSES} more traces could not be read."]
    if not tests:
        losses.append(f"{name}: holds no test. Check that the runner found its tests.")
    spans = [_span(part) for part in parts if part.tests or part.start]
    # The times of some shards would leave out the faults of the others.
    is_dated = all(start and end for start, end in spans)
    commands = {tuple(part.command) for part in parts if part.command}
    return RunnerResults(
        name=name,
        tests=tests,
        start=earliest(start for start, _ in spans) if is_dated else None,
        end=latest(end for _, end in spans) if is_dated else None,
        command=commands.pop() if len(commands) == 1 else (),
        errors=list(dict.fromkeys(error for part in parts for error in part.errors)),
        may_lack_tests=any(part.may_lack_tests for part in parts),
        losses=losses,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _span(part: RunnerResults) -> tuple[float | None, float | None]:
    attempts = [attempt for test in part.tests for attempt in test.attempts]
    if part.start is None and any(attempt.start is None for attempt in attempts):
        return None, None
    start = earliest([part.start, *(attempt.start for attempt in attempts)])
    return start, latest([part.end, *(attempt.end for attempt in attempts)])


def _each_once(parts: Sequence[RunnerResults]) -> list[RunnerTest]:
    """A report and its results folder may both be given. A trace tells that two tests are the same."""
    seen: set[str] = set()
    kept = []
    for part in parts:
        traces = [
            {os.path.realpath(each.trace) for each in test.attempts if each.trace} for test in part.tests
        ]
        kept += [test for test, own in zip(part.tests, traces, strict=True) if not own & seen]
        seen.update(*traces)
    return kept


def _with_own_selectors(tests: Sequence[RunnerTest]) -> list[RunnerTest]:
    """Playwright's tests that a loop makes share their line, so only their titles select one."""
    titles = defaultdict(set)
    for test in tests:
        titles[test.selector].add(test.title)

    def by_title(test: RunnerTest) -> str:
        file, title = (
            re.sub(r"[][\\^$.|?*+(){}/]", r"\\\g<0>", each or "") for each in (test.file, test.title)
        )
        return f"--grep={file}.* {title}( @|$)"

    return [
        replace(test, selector=by_title(test))
        if re.search(r"\.[cm]?[jt]sx?:\d+$", test.selector or "") and len(titles[test.selector]) > 1
        else test
        for test in tests
    ]


def _titled(tests: Sequence[RunnerTest]) -> list[RunnerTest]:
    """Puts its groups before a title that is not unique in its file."""
    groups = [test.groups if isinstance(test, GroupedTest) else () for test in tests]
    places = defaultdict(set)
    for test, own in zip(tests, groups, strict=True):
        places[test.file, test.title].add(own)
    return [
        replace(test, title=TITLE_JOINT.join([*own, test.title]))
        if len(places[test.file, test.title]) > 1
        else test
        for test, own in zip(tests, groups, strict=True)
    ]
