"""Under pytest-xdist, tests share the logs. The controller judges them once, and workers judge only pages."""

from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from lbs.errors import LbsError
from lbs.pytest_plugin.windows import Windows, as_logs, merge_logs
from lbs.results import FAILING, STRICT_EXIT, Checkpoint, ScanReport, Source
from lbs.scanning.checkpoints import before_creation, cut_to_span, merged
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Boundary, Span


class Declared(Struct):
    """What a test expects, and the part of the logs that was written while it ran."""

    expected: list[str]
    span: Span


class Handover(Struct):
    """What a worker tells the controller at its end."""

    logs: dict[Source, list[str]]
    log_names: dict[str, str]
    first_checkpoints: list[Checkpoint]
    declared: list[Declared]
    test_faults: dict[str, str]


class WorkerWindows(Windows):
    def __init__(self, opened: Windows) -> None:
        vars(self).update(vars(opened))  # Checkpoints were taken before pytest knew that it is a worker.
        self._first_checkpoints = self._checkpoints
        self._declared: list[Declared] = []

    def handover(self, test_faults: dict[str, str]) -> Handover:
        logs = {source: list(names) for source, names in self._logs.items()}
        return Handover(logs, self._log_names, self._first_checkpoints, self._declared, test_faults)

    def begin_test(self) -> None:
        """What other workers caused while this one was idle is not the next test's to declare."""
        with suppress(LbsError):
            self._checkpoints = self._take_checkpoints()

    def _scan_start_up(self) -> None:
        self._forgive_emptied()
        self._first_checkpoints = self._checkpoints

    def _scan_test(self, expected: list[str]) -> ScanReport | None:
        events = self.browser.take()
        start, self._checkpoints = self._checkpoints, self._take_checkpoints()
        if expected:
            last = self._declared[-1] if self._declared else None
            if last and (last.expected, last.span.end.checkpoints) == (expected, start):
                last.span = Span(last.span.start, Boundary(checkpoints=self._checkpoints))
            else:
                self._declared.append(Declared(expected, Span.of_checkpoints(start, self._checkpoints)))
        if not events:
            return None
        options = replace(self._options(), expected_failures=expected, span=Span.of_checkpoints(start))
        with as_logs(events) as pages:
            alone = self._scan(replace(options, logs=pages))
            if not STRICT_EXIT[alone.status] or not any(options.logs.values()):
                return alone
            # The backend's side explains a failed request, and may be what the test has declared.
            guard = self._scan(replace(options, logs=merge_logs(options.logs, pages)))
        own = {source.path for source in alone.sources}
        failing = [each for each in guard.incidents if each.severity in FAILING]
        shown = [line for each in failing for sample in each.samples for line in (sample, *sample.related)]
        return guard if alone.doubts or any(line.path in own for line in shown) else None


class ControllerWindows(Windows):
    def __init__(self, opened: Windows) -> None:
        vars(self).update(vars(opened))  # Checkpoints were taken before pytest knew that it has workers.
        self._latest_checkpoints: list[Checkpoint] = []
        self._losses: list[str] = []
        self._declared: list[Declared] = []
        self._named_by_workers: set[str] = set()

    def note_losses(self) -> None:
        """The one scan at the end could not tell that a log grew and was then emptied."""
        try:
            files, absent = locate(self._workspace.reloaded(), self._options())
            self._losses += cut_to_span(files, absent, Span.of_checkpoints(self._latest_checkpoints))[2]
            self._latest_checkpoints = self._take_checkpoints()
        except LbsError as error:
            self._losses.append(str(error))

    def take_over(self, handover: Handover) -> None:
        """A conftest.py may give each worker a log of its own."""
        self._log_names |= handover.log_names
        if new := self._unknown(handover.logs):
            self._logs = merge_logs(self._logs, new)
            known = {file.path for file in locate(self._workspace.reloaded(), self._options(new))[0]}
            first = (each for each in handover.first_checkpoints if Path(each.path) in known)
            self._checkpoints = merged(self._checkpoints, first)
        self._named_by_workers.update(name for names in handover.logs.values() for name in names)
        self._declared += handover.declared

    def _scan_start_up(self) -> None:
        self._forgive_emptied()
        self._latest_checkpoints = self._take_checkpoints()

    def _scan_end(self) -> ScanReport | None:
        self.note_losses()
        self._seen |= self._named_by_workers
        options = self._options()
        if not any(options.logs.values()):
            return None
        # Tests overlap, so an event that two of them declare must count once.
        events = {event for each in self._declared for event in self._excused_events(options, each)}
        counts = Counter(fingerprint for fingerprint, _, _ in events)
        span = Span.of_checkpoints(self._checkpoints).with_losses(self._losses)
        return self._scan(replace(options, span=span, excused_in_setup=counts))

    def _excused_events(self, options: ScanOptions, declared: Declared) -> list[tuple[str, str, int]]:
        """Returns the fingerprint, file and line of each event that a test's declarations excuse."""
        import polars as pl

        from lbs.scanning.engine import Scan
        from lbs.scanning.plan import resolve
        from lbs.scanning.reader import LogReader

        if declared.span.start == declared.span.end:
            return []
        # With these checkpoints, a file that appeared after the test began is cut at the test's end as well.
        unborn = [before_creation(source, name) for source, names in options.logs.items() for name in names]
        start = Boundary(checkpoints=[*(declared.span.start.checkpoints or ()), *unborn])
        options = replace(options, span=Span(start, declared.span.end), expected_failures=declared.expected)
        with resolve(self._workspace.reloaded(), options) as plan:
            reading, scan = LogReader(plan), Scan(plan)
            with closing(reading.blocks()) as blocks:
                scan.add(blocks)
            hits = scan.outcome(list(reading.file_stats.values())).hits
        if hits.is_empty():
            return []
        leads = hits.filter(
            pl.col("excused_by").is_in(declared.expected), pl.col("event").is_first_distinct()
        )
        return leads.select("fingerprint", "path", "line").rows()
