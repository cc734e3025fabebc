"""Under pytest-xdist, tests share the logs. The controller judges them once, and workers judge only pages."""

from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from lbs.errors import LbsError
from lbs.pytest_plugin.windows import Windows, as_logs, joined
from lbs.results import FAILING, STRICT_EXIT, Checkpoint, ScanReport, Source
from lbs.scanning.checkpoints import NOTHING_READ, since_marks
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions


class Declared(Struct):
    """What a test expects, and the part of the logs that was written while it ran."""

    expected: list[str]
    start: list[Checkpoint]
    end: list[Checkpoint]


class Handover(Struct):
    """What a worker tells the controller at its end."""

    logs: dict[Source, list[str]]
    first_marks: list[Checkpoint]
    declared: list[Declared]
    test_faults: dict[str, str]


class WorkerWindows(Windows):
    def __init__(self, opened: Windows) -> None:
        vars(self).update(vars(opened))  # The logs were marked before pytest knew that it is a worker.
        self._first_marks = self._marks
        self._declared: list[Declared] = []

    def handover(self, test_faults: dict[str, str]) -> Handover:
        logs = {source: list(names) for source, names in self._logs.items()}
        return Handover(logs, self._first_marks, self._declared, test_faults)

    def begin_test(self) -> None:
        """What other workers caused while this one was idle is not the next test's to declare."""
        with suppress(LbsError):
            self._marks = self._mark()

    def _scan_start_up(self) -> None:
        self._forgive_emptied()
        self._first_marks = self._marks

    def _scan_test(self, expected: list[str]) -> ScanReport | None:
        events = self.browser.take()
        start, self._marks = self._marks, self._mark()
        if expected:
            last = self._declared[-1] if self._declared else None
            if last and (last.expected, last.end) == (expected, start):
                last.end = self._marks
            else:
                self._declared.append(Declared(expected, start, self._marks))
        if not events:
            return None
        request = replace(self._request(), expected_failures=expected, marks=start)
        with as_logs(events) as pages:
            alone = self._scan(replace(request, logs=pages))
            if not STRICT_EXIT[alone.status] or not any(request.logs.values()):
                return alone
            # The backend's side explains a failed request, and may be what the test has declared.
            guard = self._scan(replace(request, logs=joined(request.logs, pages)))
        own = {source.path for source in alone.sources}
        failing = [each for each in guard.incidents if each.severity in FAILING]
        shown = [line for each in failing for sample in each.samples for line in (sample, *sample.related)]
        return guard if alone.doubts or any(line.path in own for line in shown) else None


class ControllerWindows(Windows):
    def __init__(self, opened: Windows) -> None:
        vars(self).update(vars(opened))  # The logs were marked before pytest knew that it has workers.
        self._latest_marks: list[Checkpoint] = []
        self._losses: list[str] = []
        self._declared: list[Declared] = []
        self._named_by_workers: set[str] = set()

    def note_losses(self) -> None:
        """The one scan at the end could not tell that a log grew and was then emptied."""
        try:
            files, absent = locate(self._workspace.reloaded(), self._request())
            self._losses += since_marks(files, absent, self._latest_marks)[2]
            self._latest_marks = self._mark()
        except LbsError as error:
            self._losses.append(str(error))

    def take_over(self, handover: Handover) -> None:
        """A conftest.py may give each worker a log of its own."""
        if new := self._unknown(handover.logs):
            self._logs = joined(self._logs, new)
            known = {file.path for file in locate(self._workspace.reloaded(), self._request(new))[0]}
            self._add_marks([mark for mark in handover.first_marks if Path(mark.path) in known])
        self._named_by_workers.update(name for names in handover.logs.values() for name in names)
        self._declared += handover.declared

    def _scan_start_up(self) -> None:
        self._forgive_emptied()
        self._latest_marks = self._mark()

    def _scan_end(self) -> ScanReport | None:
        self.note_losses()
        self._seen |= self._named_by_workers
        request = self._request()
        if not any(request.logs.values()):
            return None
        # Tests overlap, so an event that two of them declare must count once.
        events = {event for each in self._declared for event in self._excused_events(request, each)}
        counts = Counter(fingerprint for fingerprint, _, _ in events)
        losses = list(dict.fromkeys(self._losses))
        return self._scan(replace(request, marks=self._marks, losses=losses, excused_in_setup=counts))

    def _excused_events(self, request: ScanOptions, declared: Declared) -> list[tuple[str, str, int]]:
        """The fingerprint, file and line of each event that a test's declarations excuse."""
        import polars as pl

        from lbs.scanning.engine import Scan
        from lbs.scanning.plan import resolve
        from lbs.scanning.reader import LogReader

        if declared.start == declared.end:
            return []
        # With these marks, a file that appeared after the test began is cut at the test's end as well.
        unborn = [
            Checkpoint(source, name, -1, 0, 0, *NOTHING_READ, False)
            for source, names in request.logs.items()
            for name in names
        ]
        request = replace(
            request,
            marks=declared.start + unborn,
            end_marks=declared.end,
            expected_failures=declared.expected,
        )
        with resolve(self._workspace.reloaded(), request) as plan:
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
