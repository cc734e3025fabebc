"""Turns lines into raw records. Every line of a log goes through this, so it is kept cheap."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from lbs.frames import message, padded
from lbs.normalize.folding import RecordAssembler
from lbs.normalize.headers import parse_lines
from lbs.normalize.layout import Layout
from lbs.normalize.timestamps import TimestampResolver
from lbs.tables import NOTHING_SKIPPED


class RecordReader:
    """Turns the LINES of one file into RAW_RECORDS, block by block."""

    def __init__(self, name: str, layout: Layout, clock: TimestampResolver) -> None:
        self.clock = clock
        self._name = name
        self._layout = layout
        self.assembler = RecordAssembler(name, layout)
        self._counts: Counter[str] = Counter()

    def parse(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Reads the prefixes and headers. It needs no other block, so blocks may be parsed in any order."""
        return parse_lines(padded(lines), self._layout).with_columns(**NOTHING_SKIPPED)

    def feed(self, parsed: pl.DataFrame, final: bool = False, closing: Sequence[str] = ()) -> pl.DataFrame:
        """Returns the records that these parsed lines complete.

        With `final`, it also returns those still open, and with `closing` the open ones of those services.
        """
        records = self.clock.resolve(self.assembler.feed(parsed, final, closing)).drop("row")
        steps, service = pl.col("skipped_before") + 1, pl.col("service")
        counts = dict(records.group_by(service).agg(steps.sum()).iter_rows())
        position = (
            steps.cum_sum().over(service)
            + service.replace_strict(self._counts, default=0, return_dtype=pl.Int64)
            if len(counts) > 1
            else steps.cum_sum() + sum(self._counts[each] for each in counts)
        )
        records = records.with_columns(position=position - 1).drop("skipped_before")
        self._counts.update(counts)
        return records.with_columns(
            message=message(),
            follows_single=_follows_single(),
            source=pl.lit(self._layout.source),
            path=pl.lit(self._name),
        )


def _follows_single() -> pl.Expr:
    """Tells whether the record before is from the same logger and was printed once. Two handlers would repeat it."""
    text, logger = pl.col("text"), pl.col("logger")
    differs = (text != text.shift()).fill_null(pl.col("position") == 0)
    return (differs & differs.shift() & logger.eq_missing(logger.shift())).fill_null(False)
