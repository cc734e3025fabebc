"""Reads and writes times and zones."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from lbs.errors import LbsError

_WHOLE_DAY = r"(?i)\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?|today|yesterday|[今昨前]天"
# A name that several zones share, or a date that can be read day-first or month-first.
_AMBIGUOUS = r"(?i)\b(?:CST|IST)\b|^0?([1-9]|1[0-2])[-/.](?!0?\1[-/.])0?(?:[1-9]|1[0-2])[-/.]\d\d"


@dataclass(frozen=True)
class Window:
    since: datetime | None = None
    until: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.since or self.until)


def now() -> datetime:
    return datetime.now().astimezone()


def local(time: datetime) -> str:
    """Formats a time as ISO 8601 with milliseconds, at the time's own offset."""
    return time.isoformat(timespec="milliseconds")


def utc(time: datetime) -> str:
    return local(time.astimezone(UTC)).replace("+00:00", "Z")


def iso(time: datetime | None, zone: tzinfo) -> str | None:
    return local(time.astimezone(zone)) if time else None


def parse_aware(text: str | None) -> datetime | None:
    """Returns None unless the text is an ISO 8601 time with an offset."""
    with suppress(ValueError):
        if (time := datetime.fromisoformat(text or "")).tzinfo:
            return time
    return None


def parse_utc(text: str | None) -> datetime | None:
    """Converts an ISO 8601 time to UTC. A time without an offset is in this machine's zone."""
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text or "").astimezone(UTC)
    return None


def parse_zone(name: str) -> tzinfo:
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", name):
            span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(-span if offset[1] == "-" else span)
        return ZoneInfo("UTC" if name.upper() in ("UTC", "Z") else name)
    except (KeyError, ValueError, OSError) as error:
        raise LbsError("The time zone is unknown. Give a name such as Asia/Shanghai, or +08:00.") from error


def machine_zone() -> tzinfo:
    import tzlocal

    with suppress(KeyError, ValueError):  # TZ may be a POSIX rule such as CST-8, which has no name
        if isinstance(zone := tzlocal.reload_localzone(), ZoneInfo) and zone.key != "local":
            return zone
    return timezone(datetime.now().astimezone().utcoffset() or timedelta())


def stated_offset(text: str | None) -> timedelta | None:
    """Returns the offset at the end of an ISO 8601 time."""
    time = parse_aware((text or "").strip())
    return time.utcoffset() if time else None


def parse_time(text: str, zone: tzinfo, end_of_day: bool = False) -> datetime | None:
    """Parses a time that a user typed. A bare number is refused: it could be minutes, a year or an epoch."""
    text = text.strip()
    if len(text) > 100 or re.fullmatch(r"[\d.+-]?[\d.]*", text):
        return None
    # `date` prints the zone's own abbreviation. Any other reading of it would move the window by hours.
    own = {zone.tzname(datetime(datetime.now(zone).year, month, 1)) for month in (1, 7)}
    text = re.sub(r" ([A-Z]{3,4})\b", lambda word: "" if word[1] in own else word[0], text)
    if re.search(_AMBIGUOUS, text):
        return None
    try:
        time = _parse(text, zone)
        if time and re.fullmatch(_WHOLE_DAY, text):
            time = datetime.combine(time, (datetime.max if end_of_day else datetime.min).time())
    except (OverflowError, ValueError):
        return None
    if time is None or not 1970 < time.year < 9000:
        return None
    return time if time.tzinfo else time.replace(tzinfo=zone)


def _parse(text: str, zone: tzinfo) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if span := re.fullmatch(r"(\d+) ?([smhd])", text):
        return datetime.now(UTC) - timedelta(
            seconds=int(span[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[span[2]]
        )
    import dateparser

    settings = {"RELATIVE_BASE": datetime.now(zone).replace(tzinfo=None), "PREFER_DATES_FROM": "past"}
    time: datetime | None = dateparser.parse(text, languages=["en", "zh"], settings=settings)
    return time
