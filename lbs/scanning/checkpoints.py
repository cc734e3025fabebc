"""Remembers where logs end, and later finds exactly what was written since, whatever the clocks say."""

import hashlib
from collections.abc import Iterable, Sequence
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
from lbs.scanning.spans import Span
from lbs.workspace.project import Workspace

_DIGEST_BYTES = 1024
# A packed file no longer grows, so its size and time identify it.
PACKED = "packed"


def take_checkpoints(workspace: Workspace, options: ScanOptions) -> list[Checkpoint]:
    """Includes the older files of a rotated set, so that they are not taken for new ones after a rename."""
    named, absent = locate(workspace, options)
    named = [file for file in named if not file.own] + displaced(workspace, options, named)
    files = with_relatives(named, absent)
    live = live_paths(files)
    checkpoints = [before_creation(cast(Source, each.source), each.path) for each in absent]
    for file in files:
        with suppress(
            FileError
        ):  # A file without a checkpoint is later read whole, or reported as unreadable.
            checkpoints.append(at_end(file, file.path in live))
    return checkpoints


def before_creation(source: Source, path: str) -> Checkpoint:
    """Returns the checkpoint of a log that is not there yet, and so will be new as a whole."""
    return Checkpoint(source, path, -1, 0, 0, _digest(b""), _digest(b""), False)


def at_start(file: LogFile) -> Checkpoint:
    return Checkpoint(
        file.source, str(file.path), file.inode, 0, file.modified, _digest(b""), _digest(b""), True
    )


def at_end(file: LogFile, live: bool) -> Checkpoint:
    head, tail = (PACKED, PACKED) if file.is_packed else _digests(file, file.size)
    live = live and not file.is_packed
    return Checkpoint(file.source, str(file.path), file.inode, file.size, file.modified, head, tail, live)


def merged(known: Sequence[Checkpoint], others: Iterable[Checkpoint]) -> list[Checkpoint]:
    """Adds the checkpoints of the paths that `known` lacks."""
    paths = {each.path for each in known}
    return [*known, *(each for each in others if each.path not in paths)]


def forgive_emptied(
    workspace: Workspace, options: ScanOptions, checkpoints: Sequence[Checkpoint]
) -> list[Checkpoint]:
    """Call it after starting a server. A log that the server began anew lost only an earlier run's lines."""
    named, absent = locate(workspace, options)
    found = find_again(checkpoints, with_relatives(named + displaced(workspace, options, named), absent))
    return [
        each if index in found else structs.replace(each, live=False)
        for index, each in enumerate(checkpoints)
    ]


def live_paths(files: list[LogFile]) -> set[Path]:
    """Returns the newest of each rotated set. Only these are still written to, so only their loss matters."""
    return set({file.family: file.path for file in files if not file.is_packed}.values())


def with_relatives(files: list[LogFile], absent: Sequence[SourceSummary]) -> list[LogFile]:
    """Adds the other files of each log's rotated set."""
    sets = {file.family: file for file in files if not file.own and file.family == family_of(file.path)}
    found = [
        replace(each, auto_detected=file.auto_detected)
        for file in sets.values()
        for each in discovery.relatives(file.source, file.path)
    ]
    for source in absent:
        found += discovery.relatives(cast(Source, source.source), Path(source.path))
    return discovery.in_time_order([*files, *found])


def find_again(checkpoints: Sequence[Checkpoint], files: list[LogFile]) -> dict[int, LogFile]:
    """Maps each checkpoint's index to the file that holds its bytes now, even if renamed, copied or packed."""
    found: dict[int, LogFile] = {}
    for same_inode in (True, False):
        for index, checkpoint in enumerate(checkpoints):
            if index in found or not (same_inode or checkpoint.offset):
                continue
            family = family_of(Path(checkpoint.path))
            candidates = (
                file
                for file in files
                if file.family == family and (file.inode == checkpoint.inode) == same_inode
            )
            for file in candidates:
                if file not in found.values() and _continues(checkpoint, file):
                    found[index] = file
                    break
    return found


def cut_to_span(
    files: list[LogFile], absent: list[SourceSummary], span: Span
) -> tuple[list[LogFile], list[SourceSummary], list[str]]:
    """Returns the files cut at the span's checkpoints, the logs that are still absent, and what was lost."""
    if span.start.checkpoints is None:
        return files, absent, []
    files, absent, losses = _cut_start(files, absent, span.start.checkpoints)
    if span.end.checkpoints is None:
        return files, absent, losses
    files, later_losses = _cut_end(files, span.end.checkpoints)
    return files, absent, list(dict.fromkeys(losses + later_losses))


def _cut_start(
    files: list[LogFile], absent: list[SourceSummary], checkpoints: Sequence[Checkpoint]
) -> tuple[list[LogFile], list[SourceSummary], list[str]]:
    files = with_relatives(files, absent)
    found = find_again(checkpoints, files)
    starts = {file.path: checkpoints[index] for index, file in found.items()}
    fresh = []
    for file in files:
        checkpoint = starts.get(file.path)
        if file.problem and not file.own and _is_old_rotation(file, checkpoints):
            continue
        if checkpoint and not checkpoint.live and (file.is_packed or file.size == checkpoint.offset):
            continue
        fresh.append(
            file
            if file.own or file.problem or not has_checkpoint(file, checkpoints)
            else replace(file, remembered=True, start=checkpoint.offset if checkpoint else 0)
        )
    present = {file.family for file in fresh}
    absent = [each for each in absent if family_of(Path(each.path)) not in present]
    families = {file.family for file in files} | {family_of(Path(each.path)) for each in absent}
    return fresh, absent, _losses(checkpoints, found, families)


def _losses(checkpoints: Sequence[Checkpoint], found: dict[int, LogFile], families: set[str]) -> list[str]:
    lost = (
        checkpoint for index, checkpoint in enumerate(checkpoints) if checkpoint.live and index not in found
    )
    return [loss(checkpoint) for checkpoint in lost if family_of(Path(checkpoint.path)) in families]


def _is_old_rotation(file: LogFile, checkpoints: Sequence[Checkpoint]) -> bool:
    """Tells whether a file was last written before the live file that took its place."""
    newer = (
        checkpoint
        for checkpoint in checkpoints
        if checkpoint.live and family_of(Path(checkpoint.path)) == file.family
    )
    return any(
        checkpoint.path != str(file.path) and file.modified < checkpoint.modified for checkpoint in newer
    )


def has_checkpoint(file: LogFile, checkpoints: Sequence[Checkpoint]) -> bool:
    return any(
        family_of(Path(each.path)) == file.family or fnmatch(str(file.path), each.path)
        for each in checkpoints
    )


def _cut_end(files: list[LogFile], checkpoints: Sequence[Checkpoint]) -> tuple[list[LogFile], list[str]]:
    """Returns the remembered files as they were at the checkpoints, and what has been lost since."""
    found = find_again(checkpoints, files)
    ends = {file.path: checkpoints[index].offset for index, file in found.items()}
    lost = _losses(checkpoints, found, {file.family for file in files if file.remembered})
    kept = [file for file in files if lost or not file.remembered or file.path in ends]
    cut = [
        replace(file, size=ends[file.path])
        if file.remembered and file.path in ends and not file.is_packed
        else file
        for file in kept
    ]
    return cut, lost


def loss(checkpoint: Checkpoint) -> str:
    return (
        f"{checkpoint.path} was truncated or rotated away during the run, "
        "so some of it may never have been read."
    )


def _continues(checkpoint: Checkpoint, file: LogFile) -> bool:
    if checkpoint.tail == PACKED:
        return file.is_packed and (file.size, file.modified) == (checkpoint.offset, checkpoint.modified)
    if not file.is_packed and file.size < checkpoint.offset:
        return False
    if (
        checkpoint.offset
        and (file.inode, file.size) == (checkpoint.inode, checkpoint.offset)
        and file.modified != checkpoint.modified
    ):
        return False  # written again from its start, perhaps with the very same bytes
    try:
        return _digests(file, checkpoint.offset) == (checkpoint.head, checkpoint.tail)
    except FileError:
        return False


def _digests(file: LogFile, offset: int) -> tuple[str, str]:
    head = b"".join(read_chunks(file, 0, min(offset, _DIGEST_BYTES)))
    tail = b"".join(read_chunks(file, max(offset - _DIGEST_BYTES, 0), offset))
    return _digest(head), _digest(tail)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
