"""Remembers where logs end, and later finds exactly what was written since, whatever the clocks say."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import cast

from msgspec import structs

from lbs.errors import FileError
from lbs.ingest import discovery
from lbs.ingest.files import LogFile, read_chunks
from lbs.ingest.names import family_of
from lbs.results import Checkpoint, Source, SourceSummary
from lbs.scanning.locating import displaced, locate
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace

_WITNESS_BYTES = 1024
# A packed file no longer grows, so its size and time identify it.
PACKED = "packed"


def take_checkpoints(workspace: Workspace, request: ScanOptions) -> list[Checkpoint]:
    """Older files of a rotated set are marked too, so that they are not taken for new ones after a rename."""
    named, absent = locate(workspace, request)
    named = [file for file in named if not file.own] + displaced(workspace, request, named)
    files = with_relatives(named, absent)
    live = live_paths(files)
    # A log that is not there yet will be new as a whole.
    marks = [
        Checkpoint(cast(Source, each.source), each.path, -1, 0, 0, *NOTHING_READ, False) for each in absent
    ]
    for file in files:
        with suppress(FileError):  # An unmarked file is later read whole, or reported as unreadable.
            marks.append(mark_of(file, file.path in live))
    return marks


def forgive_emptied(
    workspace: Workspace, request: ScanOptions, marks: Sequence[Checkpoint]
) -> list[Checkpoint]:
    """For a server that we have just started. A log that it began anew lost only an earlier run's lines."""
    named, absent = locate(workspace, request)
    found = find_again(marks, with_relatives(named + displaced(workspace, request, named), absent))
    return [mark if index in found else structs.replace(mark, live=False) for index, mark in enumerate(marks)]


def live_paths(files: list[LogFile]) -> set[Path]:
    """The newest of each rotated set. Only these are still written to, so only their loss matters."""
    return set({file.family: file.path for file in files if not file.is_packed}.values())


def mark_of(file: LogFile, live: bool) -> Checkpoint:
    if file.is_packed:
        return Checkpoint(
            file.source, str(file.path), file.inode, file.size, file.modified, PACKED, PACKED, False
        )
    return Checkpoint(
        file.source, str(file.path), file.inode, file.size, file.modified, *_witnesses(file, file.size), live
    )


def with_relatives(files: list[LogFile], absent: Sequence[SourceSummary]) -> list[LogFile]:
    sets = {file.family: file for file in files if not file.own and file.family == family_of(file.path)}
    found = [
        replace(each, auto_detected=file.auto_detected)
        for file in sets.values()
        for each in discovery.relatives(file.source, file.path)
    ]
    for source in absent:
        found += discovery.relatives(cast(Source, source.source), Path(source.path))
    return discovery.in_time_order([*files, *found])


def find_again(marks: Sequence[Checkpoint], files: list[LogFile]) -> dict[int, LogFile]:
    """For each mark, by its index, the file that now holds the marked bytes: itself, renamed, copied or packed."""
    found: dict[int, LogFile] = {}
    for same_inode in (True, False):
        for index, mark in enumerate(marks):
            if index in found or not (same_inode or mark.offset):
                continue
            family = family_of(Path(mark.path))
            candidates = (
                file for file in files if file.family == family and (file.inode == mark.inode) == same_inode
            )
            for file in candidates:
                if file not in found.values() and _continues(mark, file):
                    found[index] = file
                    break
    return found


def since_marks(
    files: list[LogFile], absent: list[SourceSummary], marks: Sequence[Checkpoint]
) -> tuple[list[LogFile], list[SourceSummary], list[str]]:
    """The files with their starts, the sources that are still absent, and what was lost."""
    files = with_relatives(files, absent)
    found = find_again(marks, files)
    starts = {file.path: marks[index] for index, file in found.items()}
    fresh = []
    for file in files:
        mark = starts.get(file.path)
        if file.problem and not file.own and _is_old_rotation(file, marks):
            continue
        if mark and not mark.live and (file.is_packed or file.size == mark.offset):
            continue
        fresh.append(
            file
            if file.own or file.problem or not is_marked(file, marks)
            else replace(file, remembered=True, start=mark.offset if mark else 0)
        )
    present = {file.family for file in fresh}
    absent = [each for each in absent if family_of(Path(each.path)) not in present]
    families = {file.family for file in files} | {family_of(Path(each.path)) for each in absent}
    lost = [mark for index, mark in enumerate(marks) if mark.live and index not in found]
    return fresh, absent, [loss(mark) for mark in lost if family_of(Path(mark.path)) in families]


def _is_old_rotation(file: LogFile, marks: Sequence[Checkpoint]) -> bool:
    """Whether a file was last written before the marked file that took its place."""
    newer = (mark for mark in marks if mark.live and family_of(Path(mark.path)) == file.family)
    return any(mark.path != str(file.path) and file.modified < mark.modified for mark in newer)


def is_marked(file: LogFile, marks: Sequence[Checkpoint]) -> bool:
    return any(
        family_of(Path(each.path)) == file.family or fnmatch(str(file.path), each.path) for each in marks
    )


def until_marks(files: list[LogFile], marks: Sequence[Checkpoint]) -> tuple[list[LogFile], list[str]]:
    """The remembered files as they were at the marks, and what has been lost since."""
    found = find_again(marks, files)
    ends = {file.path: marks[index].offset for index, file in found.items()}
    families = {file.family for file in files if file.remembered}
    lost = [mark for index, mark in enumerate(marks) if mark.live and index not in found]
    lost = [mark for mark in lost if family_of(Path(mark.path)) in families]
    kept = [file for file in files if lost or not file.remembered or file.path in ends]
    cut = [
        replace(file, size=ends[file.path])
        if file.remembered and file.path in ends and not file.is_packed
        else file
        for file in kept
    ]
    return cut, [loss(mark) for mark in lost]


def loss(mark: Checkpoint) -> str:
    return (
        f"{mark.path} was truncated or rotated away during the run, so some of it may never have been read."
    )


def _continues(mark: Checkpoint, file: LogFile) -> bool:
    if mark.tail == PACKED:
        return file.is_packed and (file.size, file.modified) == (mark.offset, mark.modified)
    if not file.is_packed and file.size < mark.offset:
        return False
    if (
        mark.offset
        and (file.inode, file.size) == (mark.inode, mark.offset)
        and file.modified != mark.modified
    ):
        return False  # written again from its start, perhaps with the very same bytes
    try:
        return _witnesses(file, mark.offset) == (mark.head, mark.tail)
    except FileError:
        return False


def _witnesses(file: LogFile, offset: int) -> tuple[str, str]:
    head = b"".join(read_chunks(file, 0, min(offset, _WITNESS_BYTES)))
    tail = b"".join(read_chunks(file, max(offset - _WITNESS_BYTES, 0), offset))
    return _digest(head), _digest(tail)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


NOTHING_READ = (_digest(b""), _digest(b""))
