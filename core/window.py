"""The times that people type."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from lbs.errors import LbsError


def resolve(
    since: str | None, until: str | None, tz: str | None
) -> tuple[datetime | None, datetime | None, str | timedelta]:
    """The window's bounds in UTC, and the zone of stamps that name none."""
    import tzlocal

    zone = tz or tzlocal.get_localzone_name() or "UTC"
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError) as error:
        raise LbsError("The time zone is unknown. Give --tz a name such as Asia/Shanghai.") from error
    bounds = [None if text is None else _parse(text, zone) for text in (since, until)]
    offsets = [offset for bound in bounds if bound and (offset := bound.utcoffset())]
    stated = not tz and offsets and offsets[0] != datetime.now(ZoneInfo(zone)).utcoffset()
    start, end = (bound.astimezone(UTC) if bound else None for bound in bounds)
    return start, end, offsets[0] if stated else zone


def _parse(text: str, zone: str) -> datetime:
    time: datetime | None = None
    if not text.strip().isdigit():
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            import dateparser

            time = dateparser.parse(text, languages=["en", "zh"], settings={"TIMEZONE": zone})
    if time is None:
        raise LbsError("--since or --until is no time. Use ISO 8601 or a span such as 10m.")
    return time if time.tzinfo else time.replace(tzinfo=ZoneInfo(zone))
