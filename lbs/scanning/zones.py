"""Chooses the zone of a scan, and finds that of a log whose stamps miss the window."""

import re
from collections.abc import Collection, Iterable
from datetime import date, datetime, timedelta, timezone, tzinfo

import polars as pl

from lbs.scanning.options import ScanOptions
from lbs.times import Window, machine_zone, parse_zone, stated_offset
from lbs.workspace.config import Config

_STAMP_OFFSET = re.compile(
    r"(?m)^.{0,60}?\d\d:\d\d:\d\d(?:[.,:]\d+)? ?(?:UTC|GMT)?([+-](?:0\d|1[0-4]):?(?:00|30|45))\b"
)
# Far quicker to seek, and most logs have none.
_OFFSET_BESIDES_UTC = r"[+-](?:(?:0[1-9]|1[0-4]):?(?:00|30|45)|00:?[34])"
_OFFSETS = [
    timedelta(hours=hours) for hours in (*range(-12, 15), 5.5, 5.75, 9.5, 10.5, 6.5, 4.5, 3.5, -3.5, -2.5)
]
# How long after its stamp a record may reach the file.
_WRITE_DELAY = timedelta(minutes=2)
_ROUNDING = timedelta(seconds=5)


def choose_zone(options: ScanOptions, config: Config, heads: Iterable[str]) -> tuple[tzinfo, str]:
    """Returns the zone of stamps without an offset, and its origin. `heads` is the first text of each log."""
    if named := options.tz or config.tz:
        return parse_zone(named), "--tz" if options.tz else "lbs.toml"
    bounds = (options.since, options.until, options.span.start.time, options.span.end.time)
    offset, basis = next(filter(None, map(stated_offset, bounds)), None), "the window's offset"
    if not offset:
        heads = (head for head in heads if pl.Series([head]).str.contains(_OFFSET_BESIDES_UTC).item())
        stated = (parse_zone(each).utcoffset(None) for head in heads for each in _STAMP_OFFSET.findall(head))
        offset, basis = next(filter(None, stated), None), "other stamps of this run"
    zone, year = machine_zone(), date.today().year
    if offset and offset not in {zone.utcoffset(datetime(year, month, 1)) for month in (1, 7)}:
        return timezone(offset), basis
    return zone, "this machine's zone"


def offset_by_file_time(newest: datetime, written: datetime, zone: tzinfo) -> timedelta | None:
    """Returns the offset from UTC at which a log's last stamp, now read in `zone`, meets its modification time."""
    assumed = newest.astimezone(zone).utcoffset() or timedelta()
    fitting = (each for each in _OFFSETS if -_ROUNDING <= written - (newest + assumed - each) <= _WRITE_DELAY)
    return next(fitting, None)


def offset_that_fills(window: Window, minutes: Collection[datetime], zone: tzinfo) -> timedelta | None:
    """Returns another offset from UTC at which one of the minutes, now read in `zone`, is in the window."""
    since, until = window.since, window.until
    if not (bound := since or until):
        return None
    assumed = bound.astimezone(zone).utcoffset() or timedelta()
    # UTC first: it is what containers log in.
    for offset in sorted(_OFFSETS, key=lambda offset: (bool(offset), abs(offset - assumed))):
        moments = (minute + assumed - offset for minute in minutes)
        if offset != assumed and any(
            (not since or each + timedelta(minutes=1) > since) and (not until or each <= until)
            for each in moments
        ):
            return offset
    return None


def offset_text(offset: timedelta) -> str:
    hours, minutes = divmod(int(abs(offset).total_seconds() // 60), 60)
    return f"{'-' if offset < timedelta() else '+'}{hours:02}:{minutes:02}"
