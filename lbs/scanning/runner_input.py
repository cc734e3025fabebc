"""Turns a test runner's results into a scan's window, declarations and browser logs."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from lbs.classify.blame import page_prefix
from lbs.classify.policy import Declaration
from lbs.ingest.discovery import describe
from lbs.ingest.files import LogFile
from lbs.runner_results import RunnerResults
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Span
from lbs.times import local


def runner_results_of(options: ScanOptions) -> RunnerResults | None:
    if options.runner_results or not options.results:
        return options.runner_results
    from lbs.ingest.runners import read_results

    return read_results(options.results)


def span_of(run: RunnerResults, quiet_seconds: float) -> Span:
    """The window lasts for the wait for quiet beyond the last test, since faults come late."""
    attempts = [attempt for test in run.tests for attempt in test.attempts]
    starts = [time for time in (run.start, *(each.start for each in attempts)) if time is not None]
    ends = [time + quiet_seconds for time in (run.end, *(each.end for each in attempts)) if time is not None]
    times = (min(starts, default=None), max(ends, default=None))
    return Span.of_times(
        *(None if each is None else local(datetime.fromtimestamp(each, UTC)) for each in times)
    )


def declarations_of(run: RunnerResults) -> list[Declaration]:
    declaring: dict[str, set[int]] = defaultdict(set)
    for number, test in enumerate(run.tests):
        for match in filter(str.strip, test.expected):
            declaring[match.strip()].add(number)
    return [Declaration(match, "a test", tests=frozenset(tests)) for match, tests in declaring.items()]


def credentials_of(run: RunnerResults) -> set[str]:
    return {each for test in run.tests for attempt in test.attempts for each in attempt.credentials}


def page_logs(run: RunnerResults, scratch: Path) -> list[LogFile]:
    """Writes what the tests' own pages logged as one console log and one network log, if there is any."""
    files = []
    for source in ("console", "network"):
        lines = [
            f"{page_prefix(number)}{line}\n"
            for number, test in enumerate(run.tests)
            for attempt in test.attempts
            for entry in getattr(attempt, source)
            for line in entry.rstrip("\n").replace("\r", "\n").split("\n")
        ]
        if lines:
            # The BOM holds against --encoding.
            (copy := scratch / f"pages.{source}").write_text("".join(lines), "utf-8-sig", errors="replace")
            name = f"{run.name} ({source})"
            files.append(replace(describe(source, copy), name=name, family=name, own=True))
    return files
