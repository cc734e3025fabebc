"""Tells from a file's name whether it is a log, of which source, and of which rotated set."""

import re
from pathlib import Path

from lbs.files import encodable
from lbs.results import Source

COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|lzma|zst|zstd|zip|lz4|br|7z|Z|tgz|tar(?:\.(?:gz|bz2|xz|zst))?)$")
SSE_NAME = re.compile(rf".*(?:\.sse|(?<![a-z])sse(?![a-z]).*\.txt)(?:{COMPRESSED.pattern})?")
_NUMBER = re.compile(r"\.(\d{1,3}|old)(?:$|(?<!\.\d\d\.\d\d)(?=\.log$))")
_DATE = re.compile(
    r"[._-]?(?<!\d)(?:(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?P<time>\d{0,6}(?:[_T .-]\d[\d:]*)*Z?)"
    r"|1\d{9}(?:\d{3})?|(?:19|20)\d\d-[01]\d)(?!\d)"
)
_LOG_NAME = re.compile(
    r"(?i).*\.(?:log|jsonl|ndjson|har|err|out)"
    r"|(?:.*[._-])?(?:log|syslog|stdout|stderr)"
    r"|(?:.*[._-])?(?:logs?|stdout|stderr|out|output|err|errors?|crash|traceback"
    r"|console|network|frontend|backend|server|worker|app)(?:[._-]?\d+)?\.txt"
    r"|(?:logs?|stdout|stderr)[._-].*\.txt"
)


def without_rotation(name: str) -> str:
    return _DATE.sub("", _NUMBER.sub("", COMPRESSED.sub("", name))).replace(".log.log", ".log")


def family_of(path: Path) -> str:
    """Returns a key that is the same for all files of one rotated set."""
    name = without_rotation(path.name)
    return encodable(str(path.parent / name if name else path))


def is_current(name: str) -> bool:
    """Tells whether a logger would still write to this name, as to app.log or app-2026-03-14.log."""
    date = _DATE.search(name)
    rotated = date and (date["time"] != "" or date.end() == len(name))
    return not (rotated or COMPRESSED.search(name) or _NUMBER.search(name))


def age(name: str) -> tuple[bool, str, int]:
    """Sorts the files of a rotated set oldest first."""
    date, number = _DATE.search(name), _NUMBER.search(COMPRESSED.sub("", name))
    return not date, date[0] if date else "", -int(number[1].replace("old", "1")) if number else 0


def is_log_name(name: str) -> bool:
    return bool(_LOG_NAME.fullmatch(without_rotation(name)) or SSE_NAME.fullmatch(name))


def source_of(name: str) -> Source:
    if name.startswith("network") or ".har" in name:
        return "network"
    return (
        "console" if name.startswith("console") else "frontend" if name.startswith("frontend") else "backend"
    )
