"""Suggests log files to a user whose command found none."""

import os
import shlex
from itertools import islice
from pathlib import Path

from lbs.ingest.names import is_current, is_log_name, source_of

_FOLDERS = ("", "logs", "log", "var/log", "data/logs", "tmp")
_MOST_ENTRIES = 2000
_MOST_NAMED = 3


def suggestion() -> str | None:
    """Returns a sentence with the flags that would read the newest logs in and below the current folder."""
    found = sorted((each for folder in _FOLDERS for each in _logs_in(folder)), reverse=True)
    if not found:
        return None
    flags = " ".join(_flag(path) for _, path in found[:_MOST_NAMED])
    return f"Found log files nearby. To read them, add these flags (before any --): {flags}"


def _logs_in(folder: str) -> list[tuple[float, Path]]:
    try:
        with os.scandir(folder or ".") as entries:
            return [
                (entry.stat().st_mtime, Path(folder, entry.name))
                for entry in islice(entries, _MOST_ENTRIES)
                if _is_worth_naming(entry.name) and entry.is_file()
            ]
    except OSError:
        return []


def _is_worth_naming(name: str) -> bool:
    return name.isprintable() and not name.startswith((".", "-")) and is_log_name(name) and is_current(name)


def _flag(path: Path) -> str:
    return f"--{source_of(path.name)}-log {shlex.quote(str(path))}"
