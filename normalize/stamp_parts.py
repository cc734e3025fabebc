"""Splits a stamp into its date, its time of day and its zone."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

import polars as pl

from lbs.tables import PRECISION

_HALF = r"\s?(?P<half>(?i-u:[ap]\.?m\.?))?"
_ZONE = (
    r" ?(?P<zone>(?:UTC|GMT)?[+-][0-9]{1,2}(?::?[0-9]{2})?|[A-Zz][A-Z]{0,3})?(?: [A-Z]{3,4}| \(.*\)|\[.*\])?"
)
_ENDING = rf"{_HALF}{_ZONE}(?: (?P<year>[0-9]{{4}}))?$"
# The first that matches counts. After a whole date in numbers, the clock may have any separator or none.
_SPELLINGS = (
    r"^(?P<date>[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}[Tt _-]|20[0-9]{6}[T _-]?|[0-9]{6}[ _-]|[0-9]{4}/)"
    r"(?P<h>[0-9]{1,2})[:.-]?(?P<m>[0-9]{1,2})(?:[:.-]?(?P<s>[0-9]{1,2})(?P<f>[.,:]?[0-9]+)?)?" + _ENDING,
    r"^(?:(?P<date>.*?[0-9A-Za-z日.])(?:[T:_]|,? +(?:- |at )?))??(?P<chinese_half>[上下]午)? ?"
    r"(?P<h>[0-9]{1,2}):(?P<m>[0-9]{2})(?::(?P<s>[0-9]{2})(?P<f>[.,:][0-9]+)?)?" + _ENDING,
)
_EPOCH = r"^(1[0-9]{9})((?:[0-9]{3}){0,3})(?:\.([0-9]+))?$"
# Names that several zones share, such as CST, IST and BST, are left out. So are words such as WEST.
_HOURS_OF_ZONE = {
    "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "SAST": 2, "MSK": 3,
    "IDT": 3, "PKT": 5, "WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5,
    "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "NDT": -2.5, "NST": -3.5, "ADT": -3,
    "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9,
    "HST": -10,
}  # fmt: skip


def split(stamps: pl.Series) -> pl.DataFrame:
    """Returns `date` and `zone` as they are written, `clock` as the time since midnight, and `precision`."""
    stamps = _epochs_spelled_out(stamps)
    parts = stamps.str.extract_groups(_SPELLINGS[0]).struct.unnest()
    parts = parts.with_columns(chinese_half=pl.lit(None, pl.String))
    others = (parts["h"].is_null() & stamps.is_not_null()).arg_true()
    if others.len():
        found = stamps[others].str.extract_groups(_SPELLINGS[1]).struct.unnest()
        parts = pl.DataFrame([parts[each.name].clone().scatter(others, each) for each in found])
    hour, minute, second = (pl.col(name).cast(pl.Int64) for name in "hms")
    half, fraction = pl.coalesce("half", "chinese_half"), pl.col("f")
    on_dial = hour % 12 + 12 * half.str.contains("^[Pp下]")
    # After a colon it is a count of milliseconds, which may lack its leading zeros.
    digits = fraction.str.strip_chars_start(".,:")
    digits = pl.when(fraction.str.starts_with(":")).then(digits.str.pad_start(3, "0")).otherwise(digits)
    clock = pl.duration(
        hours=pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(on_dial),
        minutes=minute,
        seconds=second.fill_null(0),
        microseconds=digits.fill_null("").str.pad_end(6, "0").str.head(6).cast(pl.Int64),
    )
    precision = (
        pl.when(fraction.is_not_null())
        .then(pl.lit("fraction", PRECISION))
        .when(second.is_not_null())
        .then(pl.lit("second", PRECISION))
        .otherwise(pl.lit("minute", PRECISION))
    )
    return parts.select(
        "zone",
        date=pl.coalesce(pl.col("date") + " " + pl.col("year"), "date"),
        clock=pl.when(hour <= 24, minute < 60).then(clock),
        precision=precision,
    )


def dates(stamps: pl.Series) -> list[str]:
    """Returns the dates of the stamps in their order, without direct repeats."""
    return split(stamps)["date"].drop_nulls().rle().struct.field("value").to_list()


def offset(text: str, zone: tzinfo) -> timedelta | None:
    """Returns the offset from UTC that a stamp states. A name that `zone` goes by means that zone."""
    if stated := re.search(r"([+-])(\d\d?)??:?(\d\d)?$", text):
        hours, minutes = (stated[2], stated[3] or 0) if stated[2] else (stated[3], 0)
        return int(f"{stated[1]}1") * timedelta(hours=int(hours), minutes=int(minutes))
    for month in (1, 7):
        moment = datetime(datetime.now(UTC).year, month, 1)
        if zone.tzname(moment) == text:
            return zone.utcoffset(moment)
    known = _HOURS_OF_ZONE.get(text.upper())
    return None if known is None else timedelta(hours=known)


def _epochs_spelled_out(stamps: pl.Series) -> pl.Series:
    places = stamps.str.contains(_EPOCH).arg_true()
    if not places.len():
        return stamps
    seconds, smaller_units, fraction = stamps[places].str.extract_groups(_EPOCH).struct.unnest()
    whole = pl.from_epoch(seconds.cast(pl.Int64), "s").dt.strftime("%Y-%m-%dT%H:%M:%S.")
    spelled = (whole + smaller_units + fraction.fill_null("")).str.strip_suffix(".") + "Z"
    return stamps.clone().scatter(places, spelled)
