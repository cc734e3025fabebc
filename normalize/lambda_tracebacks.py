"""Completes the traceback of an uncaught exception in AWS Lambda, which prints the exception first."""

import polars as pl

from lbs.frames import update_where

_HEADER = "[ERROR] "
_PARTS = (
    r"^\[ERROR\] (?P<exception>[\w.]+: .*)(?s:.*?)\nTraceback \(most recent call last\):(?:\n[ \xa0].*)+$"
)
_text = pl.col("text")


def with_last_line(records: pl.DataFrame) -> pl.DataFrame:
    return update_where(records, _text.str.contains(_PARTS), _completed)


def _completed(records: pl.DataFrame) -> pl.DataFrame:
    return records.with_columns(
        text=_text.str.replace_all("\xa0", " ") + "\n" + _text.str.extract(_PARTS),
        header=pl.lit(_HEADER),
        logger=pl.lit(None, pl.String),
    )
