"""Stamps to UTC times, and the cut of a window."""

from datetime import datetime, timedelta

import polars as pl

FULL = r"^\[?(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d{1,6})\d*)?"
YEARLESS = r"^\[(\d\d-\d\d \d\d:\d\d:\d\d\.\d+)\]"


def timestamp(text: pl.Expr, zone: str | timedelta, modified: datetime) -> pl.Expr:
    def parse(stamp: pl.Expr) -> pl.Expr:
        return stamp.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)

    full = text.str.extract(FULL, 0).str.replace(FULL, "${1}-${2}-${3} ${4}.${5}0")
    # The year is the latest that puts the stamp at most a month after the file's last change.
    latest = modified.replace(tzinfo=None) + timedelta(days=31)
    this_year, last_year = (
        parse(f"{year}-" + text.str.extract(YEARLESS)) for year in (latest.year, latest.year - 1)
    )
    wall = pl.coalesce(parse(full), pl.when(this_year <= latest).then(this_year).otherwise(last_year))
    if isinstance(zone, timedelta):
        assumed = (wall - zone).dt.replace_time_zone("UTC")
    else:
        zoned = wall.dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
        assumed = zoned.dt.convert_time_zone("UTC")
    offset = text.str.extract(FULL + r" ?(Z|[+-]\d\d:?\d\d)\b", 6).str.replace("Z", "+0000")
    stated = (full + offset).str.to_datetime(
        "%Y-%m-%d %H:%M:%S%.f%z", time_unit="us", time_zone="UTC", strict=False
    )
    return pl.coalesce(stated, assumed)


def cut(records: pl.DataFrame, since: datetime | None, until: datetime | None) -> pl.DataFrame:
    """An unstamped record stays unless its neighbours prove it to be outside."""
    stamp = pl.col("timestamp")
    inside = pl.lit(True)
    if since:
        # A stamp without fractions covers its whole second.
        end = (
            pl.when(stamp.dt.microsecond() == 0)
            .then(stamp + timedelta(microseconds=999_999))
            .otherwise(stamp)
        )
        inside &= (end.backward_fill() >= since).fill_null(True)
    if until:
        inside &= (stamp.forward_fill() <= until).fill_null(True)
    return records.with_columns(near=stamp.forward_fill()).filter(inside)
