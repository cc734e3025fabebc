"""Finds the log files that a path, a glob or an evidence folder stands for."""

import glob
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO

from lbs.files import encodable
from lbs.ingest.files import LogFile
from lbs.ingest.names import age, family_of, is_log_name, source_of, without_rotation
from lbs.results import Skipped, Source

STDIN = "<stdin>"
SECRET_PLACES = "lbs-places.json"
SCRIPT_OUTPUT = "automation.log"
# Output that we captured adds to a source's log files, and does not stand in for them.
CAPTURED = ".captured.log"
PARTS_OF_A_RUN = {"setup": "It holds the set-up steps' own runs.", "earlier": "It holds earlier runs."}
_SIGNS_OF_A_RUN = ("lbs-run.json", "automation-result.json", "bundle.json")
OWN_FILES = {*_SIGNS_OF_A_RUN, "result.json", "lbs-start.json", "lbs-capture.json", SECRET_PLACES} | {
    f"report.{suffix}" for suffix in ("json", "md", "html", "xml")
}
_UNREADABLE_FOLDER = "is a folder that cannot be read. Check its permissions."


def expand(source: Source, name: str, scratch: Path | None, base: Path) -> list[LogFile]:
    """Returns the files that a path, a glob or `-` stands for. Without `scratch`, streams are left unread."""
    if name == "-" and scratch:
        return [_spooled(source, STDIN, sys.stdin.buffer, scratch)]
    name = os.path.expanduser(name)
    path = Path(os.path.abspath(base / name))
    if scratch and os.path.exists(path) and not (path.is_file() or path.is_dir()):
        with path.open("rb") as pipe:
            return [_spooled(source, str(path), pipe, scratch)]
    if os.path.lexists(path):
        return _log_files(source, [path] if os.path.isfile(path) else [])
    matches = [base / each for each in glob.glob(name, root_dir=base, recursive=True)]
    if Path(name).name == "**":  # The pattern reaches what is in these folders too.
        matches = [each for each in matches if not os.path.isdir(each)]
    return _log_files(source, [*matches, *_unsearchable_folders(Path(name), base)])


def _unsearchable_folders(pattern: Path, base: Path) -> list[Path]:
    """Returns the folders on a pattern's way that cannot be searched, which glob passes over silently."""
    closed = []
    for part in (pattern, *pattern.parents):
        access = os.R_OK | os.X_OK if glob.has_magic(part.name) else os.X_OK
        folders = part if part.name == "**" else part.parent
        for path in (base / each for each in glob.glob(str(folders), root_dir=base, recursive=True)):
            if os.path.isdir(path):
                closed += [] if os.access(path, access) else [path]
            elif glob.has_magic(str(folders)) and not os.path.exists(path):
                closed.append(path)
    return closed


def relatives(source: Source, path: Path) -> list[LogFile]:
    """Returns the files of the path's rotated set, as they are now. The path itself need not exist."""
    family = family_of(path)
    neighbours = (each for each in path.parent.glob("*") if family_of(each) == family)
    found = _log_files(source, (each for each in neighbours if not os.path.isdir(each)))
    return [file for file in found if file.path != path or os.path.isfile(path)]


def _log_files(source: Source, paths: Iterable[Path]) -> list[LogFile]:
    files = []
    for path in paths:
        with suppress(FileNotFoundError):  # It may be rotated away at any moment.
            problem = _problem(path)
            files.append(_unreadable(source, path, problem) if problem else describe(source, path))
    return files


def _problem(path: Path) -> str | None:
    try:
        mode = path.stat().st_mode
    except OSError as error:
        if os.path.islink(path):
            return "is a link that leads nowhere. Mend or remove it."
        if isinstance(error, FileNotFoundError):
            raise
        return f"cannot be read: {error.strerror}. Check its folder's permissions."
    if stat.S_ISDIR(mode):
        if not os.access(path, os.R_OK | os.X_OK):
            return _UNREADABLE_FOLDER
        return "is a folder, so the files in it were not read. Narrow the pattern, or end it in /**."
    if not stat.S_ISREG(mode):
        return "is no regular file. Name a pipe by itself, without a pattern."
    return None if os.access(path, os.R_OK) else "cannot be read: Permission denied. Check its permissions."


def _unreadable(source: Source, path: Path, problem: str) -> LogFile:
    path, modified = Path(os.path.abspath(path)), time.time()
    with suppress(OSError):
        modified = path.lstat().st_mtime
        modified = path.stat().st_mtime
    return LogFile(source, path, encodable(str(path)), family_of(path), modified, 0, 0, problem=problem)


def in_folder(folder: Path) -> list[LogFile]:
    """Returns the logs of a run's evidence folder that can be opened. A file's name tells its source."""
    return [file for file in survey(folder)[0] if not file.problem]


def survey(folder: Path) -> tuple[list[LogFile], list[Skipped]]:
    """Returns the logs in and beneath an evidence folder, and all else in it but the files of lbs itself."""
    logs: list[LogFile] = []
    skipped: list[Skipped] = []
    folders, seen = [folder], {os.path.realpath(folder)}
    for current in folders:
        try:
            paths = sorted(current.iterdir())
        except OSError:
            logs.append(_unreadable("backend", current, _UNREADABLE_FOLDER))
            continue
        for path in paths:
            if current == folder and path.name in OWN_FILES:
                continue
            if reason := _why_skipped(path, folder):
                skipped.append(Skipped(encodable(os.path.abspath(path)), reason))
            elif not os.path.isdir(path):
                logs += _log_files(source_of(path.name), [path])
            elif (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                folders.append(path)
    return logs, skipped


def _why_skipped(path: Path, folder: Path) -> str | None:
    on_top = path.parent == folder
    if os.path.isdir(path):
        if on_top and path.name in PARTS_OF_A_RUN:
            return PARTS_OF_A_RUN[path.name]
        if any(os.path.exists(path / name) for name in _SIGNS_OF_A_RUN):
            return "It holds another run."
        if Path(os.path.realpath(path)) in Path(os.path.realpath(folder)).parents:
            return "It is a link to a folder above."
        is_tooling = path.name.startswith(".") or path.name == "node_modules"
        return "It is a tool's folder." if is_tooling else None
    if on_top and path.name == SCRIPT_OUTPUT:
        return "It is the test script's own output."
    in_logs = not {"log", "logs"}.isdisjoint(path.relative_to(folder).parts[:-1])
    plain = Path(without_rotation(path.name)).suffix in ("", ".txt") and not path.name.startswith(".")
    if is_log_name(path.name) or (in_logs and plain) or (path.name == "logs" and os.path.islink(path)):
        return None
    return "Its name is not a log's. If it is a log, name it with --backend-log."


def describe(source: Source, path: Path) -> LogFile:
    path = Path(os.path.abspath(path))
    status = path.stat()
    name = encodable(str(path))
    return LogFile(source, path, name, family_of(path), status.st_mtime, status.st_size, status.st_ino)


def in_time_order(files: Iterable[LogFile]) -> list[LogFile]:
    """Lists each file once, with the files of a rotated set together and oldest first."""
    unique: dict[Path, LogFile] = {}
    for file in files:
        unique.setdefault(Path(os.path.realpath(file.path)), file)
    families = list(dict.fromkeys(file.family for file in unique.values()))

    return sorted(unique.values(), key=lambda file: (families.index(file.family), age(file.path.name)))


def _spooled(source: Source, name: str, stream: BinaryIO, scratch: Path) -> LogFile:
    """Copies a stream to a file, because a scan may read it twice."""
    with NamedTemporaryFile(dir=scratch, delete=False) as copy:
        shutil.copyfileobj(stream, copy)
    return replace(describe(source, Path(copy.name)), name=name, family=name)
