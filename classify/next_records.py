"""Keeps what the records after a hit show: whether its request went well after all, and by when it was written."""

import polars as pl

from lbs.frames import compacted, of_each_writer, with_fields

_SUCCESS = r'HTTP/[0-9.]+" [23][0-9]{2}\b|"status(?:_code)?":"?[23][0-9]{2}\b'
_PLACE = ("path", "service")
_suspect, _stamped = pl.col("suspect"), pl.col("stamped")


class NextRecords:
    def __init__(self) -> None:
        self._blocks: list[pl.DataFrame] = []

    def add(self, raw_records: pl.DataFrame) -> None:
        """Takes a block. Its first records may follow a suspect of the block before."""
        after_suspect = _suspect.shift(fill_value=True)
        stamp_is_due = pl.when(_stamped | _suspect).then(~_stamped).forward_fill().shift().fill_null(True)
        wanted = after_suspect | (_stamped & stamp_is_due)
        rows = raw_records.filter(of_each_writer(wanted, raw_records))
        is_success = with_fields(pl.col("text").str.head(2000)).str.contains(_SUCCESS)
        next_stamp = pl.when(_stamped).then("timestamp")
        self._blocks.append(
            compacted(rows.select(*_PLACE, "position", is_success=is_success, next_stamp=next_stamp))
        )

    def describe(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Adds `before_success`, and `next_stamp` for a hit without a stamp."""
        records = pl.concat(self._blocks).sort("position").with_columns(found="position")
        places = hits.select("path", pl.col("service").fill_null(""), pl.col("position") + 1, "stamped")
        places = places.with_row_index().sort("position")

        def following(candidates: pl.DataFrame) -> pl.DataFrame:
            found = places.join_asof(
                candidates, on="position", by=_PLACE, strategy="forward", check_sortedness=False
            )
            return found.sort("index")

        is_next = pl.col("found") == pl.col("position")
        return hits.with_columns(
            following(records)
            .select(before_success=(is_next & pl.col("is_success")).fill_null(False))
            .to_series(),
            following(records.drop_nulls("next_stamp"))
            .select(pl.when(~_stamped).then("next_stamp"))
            .to_series(),
        )
