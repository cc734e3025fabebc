"""Chains ingest and the cheap half of normalize: a file in, the window's outline records out."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, timezone
from itertools import groupby
from typing import cast

import polars as pl

from lbs import diagnostics, progress
from lbs.classify.gate import Gate
from lbs.errors import FileError
from lbs.ingest import har, sse
from lbs.ingest.files import LogFile, peek, tail_start
from lbs.ingest.lines import LineSplitter, read_blocks
from lbs.normalize.records import RecordReader
from lbs.normalize.timestamps import ZONE_ASSUMED, TimestampResolver
from lbs.rules.model import to_polars_regex
from lbs.scanning.plan import ScanPlan
from lbs.scanning.windowing import MAX_WAITING_BYTES, in_window
from lbs.scanning.zones import offset_by_file_time, offset_text
from lbs.threads import ahead, in_parallel
from lbs.times import Window

# Tests turn this off, to compare with a plain reading.
SHORTCUTS = True
_CONTROL = r"[\x01-\x06\x0e-\x1a\x1c-\x1f]"
_JSON = r'^\s*(?:\{\s*(?:"|$)|\[\s*(?:[{"\[]|$)|"[^"]*"\s*:|[\]}],?\s*$)'
# The rules read a request's status from such a line, although it has no header.
_JSON_REQUEST = r'^\{[^\[]*"(?:status|status_?[cC]ode)"\s*:\s*"?[1-5]\d\d\b.*\}$'


@dataclass
class FileStats:
    """What was seen of one file."""

    file: LogFile
    total_lines: int = 0
    undecodable: int = 0
    binary_lines: int = 0
    lines: int = 0
    start_line: int | None = None
    end_line: int | None = None
    records: int = 0
    recognised: int = 0
    stamped: int = 0
    uncertain: int = 0
    # Records that look like JSON, and gave no time, level or message.
    unknown_json: int = 0
    levels: Counter[str] = field(default_factory=Counter)
    span: list[datetime] = field(default_factory=list)
    # The minutes of all its records, inside the window or not: enough to try other zones.
    minutes: set[datetime] = field(default_factory=set)
    # The minutes of the records that could be faults. Only sought in a log whose zone is in doubt.
    suspect_minutes: set[datetime] = field(default_factory=set)
    newest: datetime | None = None
    # The offset from UTC that its stamps were read at, if the scan's zone did not fit.
    offset: timedelta | None = None
    assumptions: set[str] = field(default_factory=set)
    addresses: set[str] = field(default_factory=set)
    problem: str | None = None

    @property
    def written(self) -> datetime:
        return datetime.fromtimestamp(self.file.modified, UTC)

    @property
    def lacks_zone(self) -> bool:
        return any(each.startswith(ZONE_ASSUMED) for each in self.assumptions)

    def count_lines(self, lines: pl.DataFrame, splitter: LineSplitter) -> None:
        self.total_lines, self.undecodable = splitter.line_count, splitter.undecodable_count
        if self.undecodable or splitter.saw_nul:
            self.binary_lines += int(lines["text"].str.contains(_CONTROL).sum())

    def count(self, records: pl.DataFrame) -> None:
        time = pl.col("timestamp")
        lines, first, last, recognised, stamped, *span = records.select(
            lines=(pl.col("end_line") - pl.col("line") + 1).sum(),
            first=pl.col("line").min(),
            last=pl.col("end_line").max(),
            recognised=pl.col("format").count(),
            stamped=pl.col("stamped").sum(),
            earliest=time.min(),
            latest=time.max(),
        ).row(0)
        self.start_line, self.end_line = min(first, self.start_line or first), max(last, self.end_line or 0)
        self.lines = min(self.lines + lines, self.end_line - self.start_line + 1)
        self.records += records.height
        self.recognised += recognised
        self.stamped += stamped
        self.uncertain += int(records["uncertain"].sum())
        if self.recognised <= 1:
            unknown = records["text"].filter(records["format"].is_null())
            self.unknown_json += int(
                (unknown.str.contains(_JSON) & ~unknown.str.contains(_JSON_REQUEST)).sum()
            )
        self.levels.update(
            {level or "none": count for level, count in records["level"].value_counts().iter_rows()}
        )
        if span[0]:
            self.span = [min(self.span + span), max(self.span + span)]


class LogReader:
    def __init__(self, plan: ScanPlan) -> None:
        self._settings = plan
        self.file_stats = {file.name: FileStats(file) for file in plan.files}
        self._advance: Callable[[int], None] = lambda _: None

    def blocks(self) -> Generator[pl.DataFrame, None, None]:
        """Each block is of one file, and is not empty."""
        files = self._settings.files
        size, packed = sum(file.size for file in files), any(file.is_packed for file in files)
        with progress.of_reading(size, packed) as self._advance:
            yield from self._blocks()

    def _blocks(self) -> Iterator[pl.DataFrame]:
        for _, group in groupby(self._settings.files, lambda file: file.family):
            family = list(group)
            blocks = self._tail(family) if self._settings.tail_lines else self._in_fitting_zone(family)
            for block in blocks:
                self.file_stats[block["path"][0]].count(block)
                yield block

    def _tail(self, family: list[LogFile]) -> Iterator[pl.DataFrame]:
        wanted = cast(int, self._settings.tail_lines)
        last = family[-1]
        if SHORTCUTS and not self._settings.window_of(last) and not last.start and not self._is_har(last):
            try:
                start = tail_start(last, wanted)
            except FileError:
                start = 0
            if start:
                blocks, spare = _last_lines(self._windowed(replace(last, start=start)), wanted)
                # The first record read may be the end of a longer one, and a later one may lack its inherited time.
                if spare and all(block["timestamp"].null_count() == 0 for block in blocks):
                    yield from blocks
                    return
                self.file_stats[last.name] = FileStats(last)
        yield from _last_lines(self._in_fitting_zone(family), wanted)[0]

    def _in_fitting_zone(self, family: list[LogFile]) -> Iterator[pl.DataFrame]:
        """If no stamp is in the window, and the file's time shows another zone, reads the log again in that."""
        window = self._settings.window_of(family[-1])
        blocks = (block for file in family for block in self._windowed(file))
        held, size = [], 0.0
        for block in blocks:
            held.append(block)
            size += block["text"].estimated_size()
            if not window or block["stamped"].any() or size > MAX_WAITING_BYTES:
                while held:
                    yield held.pop(0)
                yield from blocks
                return
        file_stats = [self.file_stats[file.name] for file in family]
        last = next((stats for stats in reversed(file_stats) if stats.newest), None)
        if last and last.newest and last.lacks_zone and last.written >= (window.since or last.written):
            offset = offset_by_file_time(last.newest, last.written, self._settings.zone)
            # Lines without a stamp at the end explain the file's time as well as another zone does.
            if offset is None or (offset and not all(block["uncertain"].all() for block in held)):
                for stats in file_stats:
                    self._note_suspects(stats)
            elif offset != last.newest.astimezone(self._settings.zone).utcoffset():
                yield from self._again(family, offset)
                return
        yield from held

    def _again(self, family: list[LogFile], offset: timedelta) -> Iterator[pl.DataFrame]:
        for file in family:
            stats = self.file_stats[file.name] = FileStats(file, offset=offset)
            yield from self._windowed(file)
            if stats.lacks_zone:
                stats.assumptions = {each for each in stats.assumptions if not each.startswith(ZONE_ASSUMED)}
                stats.assumptions.add(
                    f"{file.name} was read as UTC{offset_text(offset)}, going by its modification time."
                )

    def _note_suspects(self, stats: FileStats) -> None:
        gate = Gate(self._settings.policy)
        with suppress(FileError):  # The first reading has told of it.
            for block in self._outline(stats.file, FileStats(stats.file)):
                times = block["timestamp"].filter(gate.passes(block)).drop_nulls()
                stats.suspect_minutes.update(times.dt.truncate("1m").unique())

    def _windowed(self, file: LogFile) -> Iterator[pl.DataFrame]:
        stats, window = self.file_stats[file.name], self._settings.window_of(file)

        def noted() -> Iterator[pl.DataFrame]:
            try:
                for block in ahead(self._outline(file, stats)):
                    self._note(block, stats, window)
                    yield block
            except FileError as error:
                stats.problem = str(error)

        blocks = in_window(noted(), window, file.modified) if window else noted()
        yield from (block for block in blocks if block.height)
        diagnostics.note("log read", source=file.source, bytes=file.size, lines=stats.total_lines)

    def _outline(self, file: LogFile, stats: FileStats) -> Iterator[pl.DataFrame]:
        plan = self._settings
        backend_end = None if file.source == "backend" else self._backend_end()
        zone = plan.zone if stats.offset is None else timezone(stats.offset)
        clock = TimestampResolver(file.path.name, file.modified, zone, plan.window, backend_end)
        stats.assumptions = clock.assumptions
        record_reader = RecordReader(file.source, file.name, plan.policy.rules, clock)
        waiting = None
        for parsed in in_parallel(record_reader.parse, self._readable_lines(file, stats)):
            if waiting is not None:
                yield record_reader.feed(waiting)
            waiting = parsed
        if waiting is not None:
            yield record_reader.feed(waiting, final=True)

    def _backend_end(self) -> datetime | None:
        """The backend's files are read first, so their stamps are known to the other sources."""
        backend = (stats for stats in self.file_stats.values() if stats.file.source == "backend")
        return max((stats.span[1] for stats in backend if stats.span), default=None)

    def _readable_lines(self, file: LogFile, stats: FileStats) -> Iterator[pl.DataFrame]:
        try:
            yield from (lines for lines in self._lines(file, stats) if lines.height)
        except FileError as error:  # What came before the damage still counts.
            stats.problem = str(error)

    def _lines(self, file: LogFile, stats: FileStats) -> Iterator[pl.DataFrame]:
        if self._is_har(file):
            lines = har.read_har(file)
            stats.total_lines = lines.height
            yield lines
            return
        splitter = LineSplitter(file.name, self._settings.encoding)
        events = sse.Events() if sse.is_sse(file.path.name, peek(file, self._settings.encoding)) else None
        for lines in read_blocks(file, splitter, self._advance):
            stats.count_lines(lines, splitter)
            yield events.feed(lines) if events else lines
        if events:
            yield events.close()

    def _is_har(self, file: LogFile) -> bool:
        return file.source == "network" and har.is_har(file, peek(file, self._settings.encoding))

    def _note(self, block: pl.DataFrame, stats: FileStats, window: Window) -> None:
        """What matters also outside the window: where the backend listens, and when the log was written."""
        if window and (times := block["timestamp"].drop_nulls()).len():
            if not stats.stamped:
                stats.minutes.update(times.dt.truncate("1m").unique())
            newest = cast(datetime, times.max())
            stats.newest = max(newest, stats.newest or newest)
        note_addresses(block, stats, self._settings)


def note_addresses(block: pl.DataFrame, stats: FileStats, plan: ScanPlan) -> None:
    browser_logs = any(file.source in ("console", "network") for file in plan.files)
    if stats.file.source == "backend" and browser_logs and not plan.backend_url:
        for pattern in plan.policy.rules.marked("listening"):
            stats.addresses.update(block["text"].str.extract(to_polars_regex(pattern)).drop_nulls().unique())


def _last_lines(blocks: Iterator[pl.DataFrame], wanted: int) -> tuple[list[pl.DataFrame], bool]:
    """The records that hold the last lines, and whether there were others before them."""
    length = pl.col("end_line") - pl.col("line") + 1
    kept: deque[tuple[pl.DataFrame, int]] = deque()
    total, dropped = 0, False
    for block in blocks:
        kept.append((block, block.select(length.sum()).item()))
        total += kept[-1][1]
        while total - kept[0][1] >= wanted:
            total -= kept.popleft()[1]
            dropped = True
    if not kept:
        return [], False
    first, *rest = (block for block, _ in kept)
    cut = first.filter(length.cum_sum() > total - wanted)
    return [cut, *rest], dropped or cut.height < first.height
