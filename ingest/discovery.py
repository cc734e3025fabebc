"""From the names that people give to the files that are meant."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO

from lbs.files import encodable
from lbs.ingest.files import LogFile
from lbs.schemas import Source

STDIN = "<stdin>"
SCRIPT_OUTPUT = "automation.log"
# Output that we captured adds to a source's log files, and does not stand in for them.
CAPTURED = ".captured.log"
SSE_NAME = re.compile(r".*(?:\.sse|(?<![a-z])sse(?![a-z]).*\.txt)(?:\.gz)?")
LOG_NAME = re.compile(r".*\.(?:log(?:\.\d+)?|jsonl|har)(?:\.gz)?|" + SSE_NAME.pattern)
_ROTATION = re.compile(r"(?:\.(\d{1,3}))?(?:\.gz)?$")
_DATE = re.compile(r"[._-]?\d{4}-?\d\d-?\d\d(?:[_T-][\d_-]+)?")


def expand(source: Source, name: str, scratch: Path | None, base: Path) -> list[LogFile]:
    """The files that a path, a glob or `-` stands for. Without `scratch`, streams are left unread."""
    if name == "-" and scratch:
        return [_spooled(source, STDIN, sys.stdin.buffer, scratch)]
    name = os.path.expanduser(name)
    path = Path(os.path.abspath(base / name))
    if scratch and path.exists() and not (path.is_file() or path.is_dir()):
        with path.open("rb") as pipe:
            return [_spooled(source, str(path), pipe, scratch)]
    matches = (
        [path] if path.exists() else [base / each for each in glob.glob(name, root_dir=base, recursive=True)]
    )
    return _described(source, matches)


def relatives(source: Source, path: Path) -> list[LogFile]:
    """The files of the path's rotated set, as they are now. The path itself need not exist."""
    neighbours = path.parent.glob("*")
    return _described(source, (each for each in neighbours if family_of(each) == family_of(path)))


def _described(source: Source, paths: Iterable[Path]) -> list[LogFile]:
    files = []
    for path in paths:
        with suppress(FileNotFoundError):  # It may be rotated away at any moment.
            if path.is_file():
                files.append(describe(source, path))
    return files


def family_of(path: Path) -> str:
    return encodable(str(path.parent / _DATE.sub("", _ROTATION.sub("", path.name, count=1))))


def in_folder(folder: Path) -> list[LogFile]:
    """The logs of a run's evidence folder. A file's name tells its source."""
    paths = (path for path in sorted(folder.iterdir()) if LOG_NAME.fullmatch(path.name) and path.is_file())
    return [describe(source_of(path.name), path) for path in paths if path.name != SCRIPT_OUTPUT]


def describe(source: Source, path: Path) -> LogFile:
    path = Path(os.path.abspath(path))
    status = path.stat()
    name = encodable(str(path))
    return LogFile(source, path, name, family_of(path), status.st_mtime, status.st_size, status.st_ino)


def in_time_order(files: Iterable[LogFile]) -> list[LogFile]:
    """Each file once, with the files of a rotated set together and oldest first."""
    unique: dict[Path, LogFile] = {}
    for file in files:
        unique.setdefault(file.path.resolve(), file)
    families = list(dict.fromkeys(file.family for file in unique.values()))

    def age(file: LogFile) -> tuple[int, bool, str, int]:
        date, number = _DATE.search(file.path.name), _ROTATION.search(file.path.name)
        return families.index(file.family), not date, date[0] if date else "", -int(number and number[1] or 0)

    return sorted(unique.values(), key=age)


def source_of(name: str) -> Source:
    if name.startswith("network") or ".har" in name:
        return "network"
    return (
        "console" if name.startswith("console") else "frontend" if name.startswith("frontend") else "backend"
    )


def _spooled(source: Source, name: str, stream: BinaryIO, scratch: Path) -> LogFile:
    """A stream can be read once, and a scan may look twice."""
    with NamedTemporaryFile(dir=scratch, delete=False) as copy:
        shutil.copyfileobj(stream, copy)
    return replace(describe(source, Path(copy.name)), name=name, family=name)
