"""Finds the zone of a log whose stamps miss the window."""

from collections.abc import Collection
from datetime import datetime, timedelta, tzinfo

from lbs.times import Window

_OFFSETS = [
    timedelta(hours=hours) for hours in (*range(-12, 15), 5.5, 5.75, 9.5, 10.5, 6.5, 4.5, 3.5, -3.5, -2.5)
]
# How long after its stamp a record may reach the file.
_WRITE_DELAY = timedelta(minutes=2)
_ROUNDING = timedelta(seconds=5)


def offset_by_file_time(newest: datetime, written: datetime, zone: tzinfo) -> timedelta | None:
    """The offset from UTC at which a log's last stamp, now read in `zone`, meets its modification time."""
    assumed = newest.astimezone(zone).utcoffset() or timedelta()
    fitting = (each for each in _OFFSETS if -_ROUNDING <= written - (newest + assumed - each) <= _WRITE_DELAY)
    return next(fitting, None)


def offset_that_fills(window: Window, minutes: Collection[datetime], zone: tzinfo) -> timedelta | None:
    """Another offset from UTC at which one of the minutes, now read in `zone`, is in the window."""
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
