"""Finds where a window starts in a file, and keeps the lines before that from being parsed.

Probing a few places would miss one short run in the middle, so every line is looked at. A line is left out only
if a pattern shows that its stamp is old. All others are read as ever, with the old lines that bound them in time.
"""

from collections.abc import Iterator
from copy import copy
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

import polars as pl

from lbs.errors import FileError
from lbs.frames import compacted
from lbs.ingest import files
from lbs.normalize.headers import ESCAPES
from lbs.normalize.json_documents import is_document
from lbs.rules.model import union
from lbs.scanning.file_reader import FileReader
from lbs.scanning.old_lines import OldLines, Patterns
from lbs.scanning.plan import ScanPlan
from lbs.tables import LINES
from lbs.threads import in_parallel

# A smaller file is parsed in less time than its patterns are learned.
MIN_BYTES = 2**20
# A record that starts before the window may end in it, with a stamp on each of its lines.
MARGIN_LINES = 2000
_NEIGHBOURS = 2
_SAMPLE = 200
_MAX_SHAPES = 50_000
# Every stamp that can be read holds one of these.
_STAMP_LIKE = r"[0-9]:[0-9]{2}|[0-9]{6}|[0-9][-/.][0-9]{1,2}[-/.][0-9]|[0-9]{4}/[0-9]{2}"
_text, _line = pl.col("text"), pl.col("line")


class _Block(NamedTuple):
    lines: pl.DataFrame
    # The old lines of each service, by the patterns that were known when the block was matched.
    masks: list[pl.Series]
    patterns: Patterns


class WindowStart:
    """Thins the lines of one file. From the first stamp that is not old, it passes every line on."""

    def __init__(self, reader: FileReader, plan: ScanPlan, since: datetime) -> None:
        self._parse = reader.records.parse
        # The copy notes its assumptions in the same place, but leaves the reading's last stamps alone.
        self._clock = copy(reader.records.clock)
        self._limit = _limit(since, plan.zone_of(reader.file))
        self._old = OldLines(self._limit, self._times_of)
        glued = [each.glued for each in reader.layout.declared if each.glued]
        self._glued = union(glued) if glued else None
        # Where the backend listens is said at its start, and matters to the browser's logs.
        seeks_address = reader.file.source == "backend" and plan.has_browser_logs and not plan.backend_url
        self._listening = plan.policy.rules.any_hint("listening") if seeks_address else None
        self._unstamped_shapes: set[str] = set()
        self._is_over = False
        self.has_skipped = False

    def thinned(self, blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        damage: list[FileError] = []

        def readable() -> Iterator[pl.DataFrame]:
            try:
                yield from blocks
            except FileError as error:  # The lines before the damage still count.
                damage.append(error)

        yield from self._thinned(in_parallel(self._matched, readable()))
        if damage:
            raise damage[0]

    def _thinned(self, blocks: Iterator[_Block]) -> Iterator[pl.DataFrame]:
        # `kept` is thinned, and `recent` is the last lines as they were.
        kept, recent = LINES.to_frame(), LINES.to_frame()
        rest = LINES.to_frame()
        for block in blocks:
            block, end = self._examined(block)
            old, rest, masks = block.lines.head(end), block.lines.slice(end), block.masks
            recent = pl.concat([recent, old.tail(MARGIN_LINES)]).tail(MARGIN_LINES)
            if old.height:
                needed = old.filter(_needed(old.height, [mask.head(end) for mask in masks]))
                self.has_skipped |= needed.height < old.height
                kept = pl.concat([kept, compacted(needed)])
            if rest.height:
                break
            if kept["text"].str.len_bytes().sum() > files.BLOCK_BYTES:
                settled = _line < recent["line"][0]
                yield kept.filter(settled)
                kept = kept.filter(~settled)
        self._is_over = True
        if recent.height:
            kept = kept.filter(_line < recent["line"][0])
        yield pl.concat([kept, recent, rest], rechunk=True)
        yield from (block.lines for block in blocks)

    def _matched(self, lines: pl.DataFrame) -> _Block:
        patterns = Patterns() if self._is_over else self._old.patterns
        return _Block(lines, self._masks(lines["text"], patterns), patterns)

    def _updated(self, block: _Block) -> _Block:
        return block if block.patterns == self._old.patterns else self._matched(block.lines)

    def _masks(self, texts: pl.Series, patterns: Patterns) -> list[pl.Series]:
        """Tells for each service which lines are known to be old, and to hold nothing else that matters."""
        if not patterns.by_service:
            return []
        odd = texts.str.contains("\r", literal=True)
        if patterns.unless:
            odd |= texts.str.contains(patterns.unless)
        if self._glued and (found := texts.str.slice(patterns.offset).str.contains(self._glued)).any():
            places = found.arg_true()
            plain = texts[places].str.replace_all(ESCAPES, "")
            odd |= found.scatter(places, plain.str.contains(rf"\S(?:{self._glued})"))
        if self._listening:
            plain = texts.str.replace_all(ESCAPES, "").str.replace_all("\\/", "/", literal=True)
            odd |= plain.str.contains(self._listening)
        return [texts.str.contains(pattern) & ~odd for pattern in patterns.by_service]

    def _examined(self, block: _Block) -> tuple[_Block, int]:
        """Has the parser date what no pattern knows. Also returns how many lines precede the first new one."""
        lines, end, block = block.lines, block.lines.height, self._updated(block)
        for is_last in (False, False, True):
            unknown = self._unknown(lines.head(end), [mask.head(end) for mask in block.masks])
            if unknown.is_empty():
                break
            is_whole = unknown.height <= _SAMPLE
            # Parsing most lines twice would be slower than the plain reading.
            if is_last and not is_whole and unknown.height > lines.height // 2:
                return block, unknown["line"][0] - lines["line"][0]
            asked = unknown if is_last else unknown.gather_every(-(-unknown.height // _SAMPLE))
            dated = self._dated(asked)
            if (new := dated.filter(pl.col("timestamp") >= self._limit)).height:
                end = new["line"][0] - lines["line"][0]
            old = dated.filter(pl.col("timestamp") < self._limit, _line.is_unique())
            self._old.learn(old.head(_SAMPLE))
            block = self._updated(block)
            if is_whole:
                break
        return block, end

    def _unknown(self, lines: pl.DataFrame, masks: list[pl.Series]) -> pl.DataFrame:
        others = lines.filter(~pl.any_horizontal(masks)) if masks else lines
        others = others.filter(others["text"].str.contains(_STAMP_LIKE))
        if others.is_empty() or not self._unstamped_shapes:
            return others
        return others.filter(~_shape(_text).is_in(self._unstamped_shapes))

    def _dated(self, lines: pl.DataFrame) -> pl.DataFrame:
        parsed = self._parse(lines.with_columns(last_line="line"))
        dated = parsed.with_columns(timestamp=self._times(parsed))
        dated = dated.join(lines.select("line", raw="text"), "line", maintain_order="left")
        if len(self._unstamped_shapes) < _MAX_SHAPES:
            bare = dated.filter(pl.coalesce("stamp", "prefix_stamp").is_null().all().over("line"))
            self._unstamped_shapes.update(bare.select(_shape(pl.col("raw"))).to_series())
        return dated

    def _times(self, parsed: pl.DataFrame) -> pl.Series:
        dated = self._clock.resolve(parsed.select("stamp", "prefix_stamp", service=pl.lit("")))
        return dated.select(pl.when("stamped").then("timestamp")).to_series()

    def _times_of(self, stamps: list[str]) -> pl.Series:
        return self._times(pl.DataFrame({"stamp": stamps}).with_columns(prefix_stamp=pl.lit(None, pl.String)))


def window_start(reader: FileReader, plan: ScanPlan) -> WindowStart | None:
    """Returns None if the file is to be parsed whole."""
    file, since = reader.file, plan.window_of(reader.file).since
    if not since or (file.size - file.start) * (10 if file.is_packed else 1) < MIN_BYTES:
        return None
    head = files.peek(file, plan.encoding)
    return WindowStart(reader, plan, since) if head.strip() and not is_document(head) else None


def _limit(since: datetime, zone: tzinfo) -> datetime:
    """Returns the time before which a stamp is old, however precise it is."""
    limit, day = since.astimezone(UTC).replace(second=0, microsecond=0), timedelta(days=1)
    # In the hour that comes twice, a stamp's time depends on the stamps before it.
    changes = (limit - day).astimezone(zone).utcoffset() != (limit + day).astimezone(zone).utcoffset()
    return limit - timedelta(hours=4 * changes)


def _needed(count: int, masks: list[pl.Series]) -> pl.Series:
    """Chooses the lines that are not known to be old, and each service's old lines on either side of them."""
    others = pl.repeat(True, count, eager=True)
    for mask in masks:
        others &= ~mask
    needed, passed = others.clone(), others.cum_sum()
    for mask in masks:
        places = mask.arg_true()
        own = passed.filter(mask)
        needed.scatter(places.filter(own.shift(_NEIGHBOURS).ne_missing(own.shift(-_NEIGHBOURS))), True)
        needed.scatter(pl.concat([places.head(_NEIGHBOURS), places.tail(_NEIGHBOURS)]), True)
    return needed


def _shape(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all("[0-9]", "0")
