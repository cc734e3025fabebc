"""Reads one file into raw records and statistics: to its end for a scan, or piece by piece for `log watch`."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import polars as pl

from lbs.errors import FileError
from lbs.frames import compacted
from lbs.ingest import files
from lbs.ingest.files import LogFile, peek
from lbs.ingest.lines import LineSplitter, open_lines
from lbs.normalize.dates import NUMERIC_DATE
from lbs.normalize.headers import learn_layout
from lbs.normalize.layout import Layout
from lbs.normalize.records import RecordReader
from lbs.normalize.timestamps import ZONE_ASSUMED, TimestampResolver
from lbs.normalize.whole_lines import LineJoiner
from lbs.rules.model import to_polars_regex
from lbs.scanning.plan import ScanPlan
from lbs.tables import LINES, WHOLE_LINES
from lbs.threads import in_parallel
from lbs.times import Window

MIN_SKIMMED_BYTES = 4 * 2**20
_USUAL_PACKING = 10
_JSON = r'^\s*(?:\{\s*(?:"|$)|\[\s*(?:[{"\[]|$)|"[^"]*"\s*:|[\]}],?\s*$)'
# The rules read a request's status from such a line, although it has no header.
_JSON_REQUEST = r'^\{[^\[]*"(?:status|status_?[cC]ode)"\s*:\s*"?[1-5]\d\d\b.*\}$'


@dataclass
class FileStats:
    """What a scan has counted and noted in one file."""

    file: LogFile
    total_lines: int = 0
    undecodable: int = 0
    binary_lines: int = 0
    line_sum: int = 0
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
    # The dates that are in the window or not, depending on which number is the day.
    undecided_dates: set[str] = field(default_factory=set)
    addresses: set[str] = field(default_factory=set)
    problem: str | None = None

    @property
    def lines(self) -> int:
        """The lines of its records. Records of several services may share a line, or enclose each other."""
        return min(self.line_sum, (self.end_line or 0) - (self.start_line or 0) + 1)

    @property
    def written(self) -> datetime:
        return datetime.fromtimestamp(self.file.modified, UTC)

    @property
    def lacks_zone(self) -> bool:
        return any(each.startswith(ZONE_ASSUMED) for each in self.assumptions)

    def count_lines(self, splitter: LineSplitter) -> None:
        self.total_lines, self.undecodable = splitter.line_count, splitter.undecodable_count
        self.binary_lines = splitter.binary_count

    def count(self, counts: dict[str, Any]) -> None:
        """Takes the counts of one level in one block."""
        first, last = counts["first"], counts["last"]
        self.start_line, self.end_line = min(first, self.start_line or first), max(last, self.end_line or 0)
        self.line_sum += counts["lines"]
        self.records += counts["records"]
        self.recognised += counts["recognised"]
        self.stamped += counts["stamped"]
        self.uncertain += counts["uncertain"]
        self.levels[counts["level"] or "none"] += counts["records"]
        if counts["earliest"]:
            times = [*self.span, counts["earliest"], counts["latest"]]
            self.span = [min(times), max(times)]


def count_records(records: pl.DataFrame, file_stats: Mapping[str, FileStats]) -> None:
    """Adds raw records to the statistics of their files."""
    time, size, path = pl.col("timestamp"), pl.col("stands_for") + 1, pl.col("path")
    is_one_file = records["path"][0] == records["path"][-1]
    counts = records.group_by("level", *["path"] * (not is_one_file), maintain_order=True).agg(
        file=path.first(),
        records=size.sum(),
        lines=(pl.col("end_line") - pl.col("line") + size).sum(),
        first=pl.col("line").min(),
        last=pl.col("end_line").max(),
        recognised=(pl.col("format").is_not_null() * size).sum(),
        stamped=(pl.col("stamped") * size).sum(),
        uncertain=(pl.col("uncertain") * size).sum(),
        earliest=time.min(),
        latest=time.max(),
    )
    for row in counts.iter_rows(named=True):
        file_stats[row["file"]].count(row)
    if unread := [name for name in set(counts["file"]) if file_stats[name].recognised <= 1]:
        text = pl.col("text")
        unknown = records.filter(path.is_in(unread), pl.col("format").is_null())
        for name in unknown.filter(text.str.contains(_JSON), ~text.str.contains(_JSON_REQUEST))["path"]:
            file_stats[name].unknown_json += 1


class FileReader:
    """`window` and `backend_end` help to date stamps that lack a year or a day. They cut nothing."""

    def __init__(
        self,
        plan: ScanPlan,
        stats: FileStats,
        window: Window,
        backend_end: datetime | None = None,
        *,
        file: LogFile | None = None,
        layout: Layout | None = None,
    ) -> None:
        """`file` is a followed file as it is now, if that is no longer as `stats` has it."""
        file = file or stats.file
        zone = plan.zone_of(file) if stats.offset is None else timezone(stats.offset)
        clock = TimestampResolver(file.path.name, file.modified, zone, window, backend_end, self._survey)
        stats.assumptions, stats.undecided_dates = clock.assumptions, clock.undecided_dates
        self._plan = plan
        self.file = file
        self.stats = stats
        self.splitter = LineSplitter(file.name, plan.encoding)
        self.joiner = LineJoiner(file.name, peek(file, plan.encoding))
        self.layout = layout or layout_of(file, plan)
        self.records = RecordReader(file.name, self.layout, clock)

    def read_to_end(self, advance: Callable[[int], None], *, skims: bool = False) -> Iterator[pl.DataFrame]:
        """With `skims`, the records that cannot matter to a verdict are only counted."""
        lines = self._readable_lines(advance)
        size = (self.file.size - self.file.start) * (_USUAL_PACKING if self.file.is_packed else 1)
        if skims and size >= MIN_SKIMMED_BYTES:
            from lbs.scanning.skimming import Skimmer

            blocks = Skimmer(self._plan, self.layout, self._plan.window_of(self.file), size).parsed(lines)
        else:
            blocks = in_parallel(self.records.parse, lines)
        waiting: list[pl.DataFrame] = []
        for parsed in blocks:
            # Little may be left of a block, and each costs the later stages some time whatever its size.
            if sum(each["text"].estimated_size() for each in waiting) > files.BLOCK_BYTES / 2:
                yield self.records.feed(pl.concat(waiting, rechunk=True))
                waiting = []
            is_thin = parsed["stands_for"].sum() > parsed.height
            waiting.append(compacted(parsed) if is_thin else parsed)
        if waiting:
            yield self.records.feed(pl.concat(waiting, rechunk=True), final=True)

    def read_more(self, data: bytes, final: bool, closing: Sequence[str]) -> pl.DataFrame | None:
        """Returns the records that `data` completes, and the open records of the services in `closing`."""
        lines = self.splitter.feed(data, final) if data or final else WHOLE_LINES.to_frame()
        self.stats.count_lines(self.splitter)
        if data or final:
            lines = self._joined(lines, final)
        if lines.height or closing or (final and self.records.assembler.open_records()):
            return self.records.feed(self.records.parse(lines), final, closing)
        return None

    def note_growth(self, file: LogFile) -> None:
        """Takes a followed file as it is now."""
        self.file = file
        self.records.clock.modified = datetime.fromtimestamp(file.modified, UTC)

    def _survey(self) -> Iterator[pl.Series]:
        """Yields the stamps of the lines at which a date in numbers changes, from the start of the file."""
        splitter = LineSplitter(self.file.name, self.splitter.encoding)
        with suppress(FileError):  # The reading itself reports it.
            for lines in open_lines(replace(self.file, start=0), splitter):
                dates = lines["text"].str.extract_all(NUMERIC_DATE).list.join(" ")
                changes = lines.filter((dates != "") & dates.ne_missing(dates.shift()))
                if changes.height:
                    parsed = self.records.parse(changes)
                    yield from (parsed["stamp"], parsed["prefix_stamp"])

    def _readable_lines(self, advance: Callable[[int], None]) -> Iterator[pl.DataFrame]:
        try:
            for lines in open_lines(self.stats.file, self.splitter, advance):
                self.stats.count_lines(self.splitter)
                if (whole := self._joined(lines, final=False)).height:
                    yield whole
        except FileError as error:  # What came before the damage still counts.
            self.stats.problem = str(error)
        if (rest := self._joined(LINES.to_frame(), final=True)).height:
            yield rest

    def _joined(self, lines: pl.DataFrame, final: bool) -> pl.DataFrame:
        whole = self.joiner.feed(lines, final)
        self.stats.problem = self.stats.problem or self.joiner.problem
        return whole


def layout_of(file: LogFile, plan: ScanPlan, likely: Layout | None = None) -> Layout:
    """It is learned from the start of the file, so it is the same for any window and any size of block."""
    start = peek(file, plan.encoding)
    # The last line may be cut.
    texts = start.split("\n")[: -1 if file.size > len(start.encode()) + 3 and "\n" in start else None]
    sample = pl.DataFrame({"line": range(len(texts)), "text": texts}, LINES)
    sample = LineJoiner(file.name, start).feed(sample, final=True)
    if likely and likely.source == file.source and likely.is_surely_that_of(sample):
        return likely
    return learn_layout(sample, plan.policy.rules, file.source)


def note_addresses(block: pl.DataFrame, stats: FileStats, plan: ScanPlan) -> None:
    """Notes where the backend listens, so that the browser's requests to it can be recognised."""
    if stats.file.source == "backend" and plan.has_browser_logs and not plan.backend_url:
        for pattern in plan.policy.rules.hints("listening"):
            stats.addresses.update(block["text"].str.extract(to_polars_regex(pattern)).drop_nulls().unique())
