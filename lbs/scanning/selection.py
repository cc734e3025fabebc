"""Decides which of the located files a scan reads. Each step returns a new list."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import webencodings

from lbs.ingest import discovery, names
from lbs.ingest.copies import Candidate
from lbs.ingest.files import LogFile
from lbs.results import SOURCES, Skipped
from lbs.scanning.checkpoints import has_checkpoint, with_relatives
from lbs.scanning.locating import displaced
from lbs.scanning.options import ScanOptions
from lbs.times import Window
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import is_result

# Some file systems keep times only to this many seconds.
_FILE_TIME_STEP = 2
_DAY = 86_400


def with_displaced(
    workspace: Workspace, options: ScanOptions, files: list[LogFile], encoding: webencodings.Encoding
) -> list[LogFile]:
    """A log in the evidence folder does not stand in for one that the run watched, or that it was copied from."""
    configured, added = displaced(workspace, options, files), []
    for source in dict.fromkeys(file.source for file in configured):
        logs = [file for file in configured if file.source == source]
        own = (Candidate(file, encoding) for file in files if file.own and file.source == source)
        watched = any(has_checkpoint(file, options.span.start.checkpoints or ()) for file in logs)
        # Without a window, a log that is there today says nothing of a run whose own log is blank.
        timed = bool(options.since or options.span.start.time)
        if watched or any(
            each.is_numbered or (timed and each.is_blank) or each.share_in(with_relatives(logs, [])) >= 0.5
            for each in own
        ):
            added += logs
    if not added:
        return files
    return discovery.in_time_order(sorted([*added, *files], key=lambda file: SOURCES.index(file.source)))


def without_stale(files: list[LogFile], window: Window) -> list[LogFile]:
    """Of the auto-detected files, keeps the newest and those that the window can touch."""

    def is_detected(file: LogFile) -> bool:
        return file.auto_detected and not file.remembered

    newest = max(filter(is_detected, reversed(files)), key=lambda file: file.modified, default=None)
    return [file for file in files if not is_detected(file) or file is newest or _touches(file, window, _DAY)]


def with_rotated(files: list[LogFile], window: Window) -> list[LogFile]:
    """Adds the rotated files of each named log that the window can touch."""
    if not window:
        return files
    named = [
        file
        for file in files
        if not (file.remembered or file.auto_detected) and names.is_current(file.path.name)
    ]
    # Seeking a log's relatives lists its whole folder, so it is done only for a log that has more of them.
    beside = (path for folder in {file.path.parent for file in named} for path in folder.glob("*"))
    incomplete = set(map(names.family_of, set(beside) - {file.path for file in files}))
    named = [file for file in named if file.family in incomplete]
    rotated = [file for file in with_relatives(named, []) if _touches(file, window, _FILE_TIME_STEP)]
    return discovery.in_time_order([*files, *rotated])


def _touches(file: LogFile, window: Window, margin: float) -> bool:
    return bool(window) and (window.since is None or file.modified >= window.since.timestamp() - margin)


def unread_in(folder: Path | None, files: list[LogFile]) -> list[Skipped]:
    """Lists what the evidence folder holds besides `files`."""
    if not (folder and folder.is_dir()):
        return []
    read = {os.path.realpath(file.path) for file in files}
    return [each for each in discovery.survey(folder)[1] if os.path.realpath(each.path) not in read]


def without_copies(
    files: list[LogFile],
    options: ScanOptions,
    encoding: webencodings.Encoding,
    window_of: Callable[[LogFile], Window],
) -> tuple[list[LogFile], list[Skipped]]:
    """Splits off the files of the evidence folder that only repeat lines of other logs."""
    named = {os.path.abspath(name) for each in options.logs.values() for name in each}
    kept, copies = list(files), []
    originals = [file for file in files if not file.own or file.name.endswith(discovery.CAPTURED)]
    has_outside_backend = any(file.source == "backend" and not file.own for file in files)
    for file in files:
        if (
            not (file.own and options.evidence_dir)
            or file.name in named
            or file.name.endswith(discovery.CAPTURED)
            or is_result(file.name)
        ):
            continue
        if options.is_named_by_criterion(file.name):
            continue
        copy = Candidate(file, encoding)
        if file.source == "backend" and has_outside_backend and copy.is_blank:
            kept.remove(file)
            copies.append(
                Skipped(file.name, "It is blank, as a copy of a quiet stretch of the backend's log is.")
            )
        # Two logs of the folder may share lines by chance, unless one quotes the other with line numbers.
        elif original := _original_of(file, copy, kept if copy.is_numbered else originals, window_of):
            kept.remove(file)
            copies.append(Skipped(file.name, f"It is a copy: it only repeats lines of {original}."))
    return kept, copies


def _original_of(
    file: LogFile,
    copy: Candidate,
    files: list[LogFile],
    window_of: Callable[[LogFile], Window],
) -> str | None:
    """Returns the name of the log, or logs, that hold each line of a file of the evidence folder."""
    logs = [each for each in files if each is not file and file.source in (each.source, "backend")]
    if copy.is_dated:
        cut = [each for each in logs if each.remembered or window_of(each)]
        whole = [replace(each, start=0) for each in discovery.in_time_order(logs + with_relatives(cut, []))]
        is_copy = copy.share_in(whole) == 1
    else:
        uncut = [each for each in logs if not window_of(each)]
        grown = (each for each in logs if each.size > each.start)
        is_copy = copy.share_in(uncut) == 1 or any(map(copy.is_all_of, grown))
    if not is_copy:
        return None
    return logs[0].name if len(logs) == 1 else "the other logs"
