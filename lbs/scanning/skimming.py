"""Leaves the routine lines of a long log out, before they become records. Other lines count and date them.

A line is routine if it is a whole, quiet record that no rule, secret or pattern matches. Those around any other
line stay, because they bound it and are quoted with it. So do the first and last of each minute, level and service.
"""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from lbs.frames import compacted, padded
from lbs.normalize.headers import LINE_BY_LINE, parse_lines
from lbs.normalize.layout import Layout
from lbs.normalize.relayed import SIGN_OF_RELAY
from lbs.scanning.known_shapes import KnownShapes
from lbs.scanning.plan import ScanPlan
from lbs.scanning.screening import Screen, is_plain, with_message
from lbs.tables import NOTHING_SKIPPED, QUIET_LEVELS, WHOLE_LINES
from lbs.threads import in_parallel
from lbs.times import Window

MIN_LINES = 2000
BLOCKS_AT_ONCE = 2
_MANY_LINES = 40_000  # Memory goes by lines, so a block of short ones stays alone.
NEIGHBOURS = 3
# A traceback with a header on each line may go on for so many lines after the last that shows what it is.
_RELAY_LINES = 2000
_STAMP = re.compile(r"(.*\d:\d\d:)\d\d(?:[.,]\d+)?(.*)")
_stamp, _seconds = pl.col("stamp"), pl.col("seconds")
_is_harmless, _is_routine = pl.col("is_harmless"), pl.col("is_routine")


class Skimmer:
    """Stands in for `RecordReader.parse`, for the blocks of one file in their order."""

    def __init__(self, plan: ScanPlan, layout: Layout, window: Window, size: int) -> None:
        self._layout, self._screen = layout, Screen(plan)
        formats = [each.id for each in layout.formats if each.lines in ("many", "one") and not each.rewrite]
        self._is_plain = is_plain([*formats, "json", "logfmt", LINE_BY_LINE])
        self._shapes = KnownShapes(plan, self._parse, self._is_plain, size)
        self._edges = [each.second for each in (window.since, window.until) if each]

    def parsed(self, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        return in_parallel(
            lambda pair: self._skimmed(*pair), _with_lines_before(_joined(blocks)), are_many=True
        )

    def _skimmed(self, lines: pl.DataFrame, before: pl.DataFrame) -> pl.DataFrame:
        if lines.height < MIN_LINES or not lines["line"].diff().drop_nulls().gt(0).all():
            return self._parse(lines).with_columns(**NOTHING_SKIPPED)
        is_clear, is_routine, routine = self._shapes.sort_out(lines)
        # Line 0 marks the earlier lines, which are parsed only for their level.
        signs = before.filter(before["text"].str.contains(SIGN_OF_RELAY))
        signs = signs.with_columns(line=pl.lit(0, pl.Int64), is_clear=False)
        parsed = self._parse(pl.concat([signs, lines.with_columns(is_clear=is_clear).filter(~is_routine)]))
        quiet = parsed["text"].filter(parsed["level"].is_in(QUIET_LEVELS))
        parsed = parsed.slice((parsed["line"] == 0).arg_true().len())
        # A structured line may hold a whole traceback, which takes no other line.
        if not quiet.filter(quiet.str.contains(SIGN_OF_RELAY)).str.contains("\n", literal=True).all():
            # Any quiet line of this block may be part of a traceback.
            return (self._parse(lines) if routine.height else parsed.drop("is_clear")).with_columns(
                **NOTHING_SKIPPED
            )
        columns = self._screened(parsed).with_columns(is_parsed=True)
        routine = routine.with_columns(is_harmless=True, is_routine=True, is_parsed=False)
        all_lines = routine.merge_sorted(columns, "line") if routine.height else columns
        kept, is_parsed = _kept(all_lines, self._edges), all_lines["is_parsed"]
        parsed = parsed.drop("is_clear").filter(kept["stays"].filter(is_parsed))
        if (places := is_routine.arg_true().filter(kept["stays"].filter(~is_parsed))).len():
            parsed = parsed.merge_sorted(self._parse(lines[places]), "line")
        return parsed.hstack(kept.filter("stays").drop("stays"))

    def _parse(self, lines: pl.DataFrame) -> pl.DataFrame:
        return parse_lines(padded(lines), self._layout)

    def _screened(self, parsed: pl.DataFrame) -> pl.DataFrame:
        """Returns `is_harmless`, for a plain line that is no suspect, and `is_routine`, if nothing seeks it either."""
        is_plain = parsed.select_seq(self._is_plain).to_series()
        is_harmless, is_routine = is_plain.clone(), is_plain.clone()
        if is_plain.any():
            texts = parsed.select("text", "header", "fields", "logger", "service", "is_clear")
            plain, screen = with_message(texts.filter(is_plain)), self._screen
            matters = screen.prefilter.by_pattern(plain)
            if (places := (~matters & ~plain["is_clear"]).arg_true()).len():
                unknown = plain[places]
                matters.scatter(places, screen.may_leak(unknown) | screen.prefilter.by_keyword(unknown))
            is_harmless.scatter(is_plain.arg_true(), ~matters)
            is_routine.scatter(is_plain.arg_true(), ~matters & ~screen.is_sought(plain))
        return parsed.select(
            "line", "level", "service", "stamp", is_harmless=is_harmless, is_routine=is_routine
        )


def _joined(blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Skimming takes many steps, each with a cost however few its lines are, and copies little. So it takes more at once."""
    waiting: list[pl.DataFrame] = []
    for lines in blocks:
        waiting.append(lines)
        if len(waiting) == BLOCKS_AT_ONCE or lines.height > _MANY_LINES:
            yield pl.concat(waiting, rechunk=True)
            waiting = []
    if waiting:
        yield pl.concat(waiting, rechunk=True)


def _with_lines_before(blocks: Iterable[pl.DataFrame]) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    before = WHOLE_LINES.to_frame()
    for lines in blocks:
        yield lines, before
        before = compacted(pl.concat([before, lines]).tail(_RELAY_LINES))


def _kept(lines: pl.DataFrame, edges: list[int]) -> pl.DataFrame:
    """Returns `stays` and the columns of NOTHING_SKIPPED. `edges` are the seconds at which the window begins and ends."""
    several = lines["service"].n_unique() > 1

    def by_service(value: pl.Expr) -> pl.Expr:
        return value.over("service") if several else value

    lines = _with_minutes(lines.with_row_index("row"))
    others = pl.col("others")
    is_spare = (
        _is_routine
        & by_service(others.shift(NEIGHBOURS + 1) == others.shift(-NEIGHBOURS))
        & _seconds.is_not_null()
    )
    # In any zone, the window's edge lies in this second of some minute.
    for edge in edges:
        is_spare &= _seconds.floor() != edge
    lines = lines.with_columns(others=(~_is_harmless).cum_sum()).with_columns(
        is_spare=is_spare.fill_null(False)
    )
    row = pl.col("row")
    sides = [(_seconds > edge).alias(f"after_{number}") for number, edge in enumerate(edges)]
    groups = (
        lines.select("row", "minute", "seconds", "level", "service")
        .filter(lines["is_spare"])
        .group_by("minute", "level", "service", *sides)
        .agg(
            first=row.first(),
            last=row.last(),
            earliest=row.min_by(_seconds),
            latest=row.max_by(_seconds),
            size=pl.len().cast(pl.Int64),
        )
    )
    ends = pl.concat_list("first", "last", "earliest", "latest").list.unique()
    groups = groups.select("first", "size", ends=ends)
    stays = (~lines["is_spare"]).scatter(groups["ends"].explode().drop_nulls(), True)
    stands_for = pl.zeros(lines.height, pl.Int64, eager=True)
    stands_for.scatter(groups["first"], groups["size"] - groups["ends"].list.len())
    skipped = (~pl.col("stays")).cum_sum().cast(pl.Int64)
    since_last = skipped - pl.when("stays").then(skipped).forward_fill().shift().fill_null(0)
    return lines.with_columns(stays=stays).select(
        "stays", stands_for=stands_for, is_cleared="is_harmless", skipped_before=by_service(since_last)
    )


def _with_minutes(lines: pl.DataFrame) -> pl.DataFrame:
    """Adds `seconds`, null where a stamp is spelled unlike the first, and `minute`, which counts the changes."""
    first = lines["stamp"].filter(lines["is_routine"]).first()
    if not (parts := _STAMP.fullmatch(str(first))):
        return lines.with_columns(minute=0, seconds=pl.lit(None, pl.Float64))
    start, zone = len(parts[1]), pl.escape_regex(parts[2])
    fits = _stamp.str.contains(rf"^.{{{start - 4}}}:[0-5][0-9]:[0-5][0-9](?:[.,][0-9]+)?{zone}$")
    seconds = _stamp.str.slice(start).str.strip_suffix(parts[2])
    if "," in str(first)[start:]:
        seconds = seconds.str.replace(",", ".", literal=True)
    return lines.with_columns(
        minute=_stamp.str.head(start).forward_fill().rle_id(),
        seconds=pl.when(fits).then(seconds.cast(pl.Float64, strict=False)),
    )
