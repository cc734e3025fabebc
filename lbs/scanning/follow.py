"""Follows logs as they are written, through the same stages as a scan."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import polars as pl

from lbs.errors import FileError
from lbs.ingest.files import LogFile, read_chunks
from lbs.results import Checkpoint, Incident, ScanReport
from lbs.scanning import checkpoints
from lbs.scanning.engine import Scan
from lbs.scanning.file_reader import FileReader, FileStats, note_addresses
from lbs.scanning.locating import displaced, locate
from lbs.scanning.plan import ScanPlan
from lbs.times import Window
from lbs.workspace.project import Workspace

# Nothing shows the end of a record but the start of the next, so the last one is closed after a pause.
_PAUSE_SECONDS = 0.6
_PAUSE_MID_TRACEBACK_SECONDS = 5.0
# The lines of one event arrive within moments of each other.
_SETTLE_SECONDS = 0.7


@dataclass
class _Stream:
    """One file that is being followed, even across a rename."""

    reader: FileReader
    checkpoint: Checkpoint
    open_since: dict[tuple[str, int], float] = field(default_factory=dict)


class Follower:
    def __init__(self, workspace: Workspace, plan: ScanPlan, from_start: bool) -> None:
        self._workspace = workspace
        # It is replaced as absent logs appear and losses become known.
        self.plan = plan
        self._streams: list[_Stream] = []
        self.file_stats: list[FileStats] = []
        self.bytes_read = 0
        named = {file.path for file in plan.files}
        for file in self._files():
            stream = self._open(file)
            if not (from_start and file.path in named):
                self._skip(stream, file)

    def poll(self) -> Iterator[pl.DataFrame]:
        """Yields the records that have become whole since the last call."""
        files = self._files()
        live = checkpoints.live_paths(files)
        found = checkpoints.find_again([stream.checkpoint for stream in self._streams], files)
        streams = {found[index].path: stream for index, stream in enumerate(self._streams) if index in found}
        gone = [stream for index, stream in enumerate(self._streams) if index not in found]
        if gone and files != self._files():
            return  # A rotation is under way, and the next look will be clearer.
        for stream in gone:
            self._streams.remove(stream)
            yield from self._feed(stream, b"", final=True)
            if stream.checkpoint.live:
                self._lose(checkpoints.loss(stream.checkpoint))
        for file in files:
            yield from self._advance(streams.get(file.path) or self._open(file), file, file.path in live)

    def finish(self) -> Iterator[pl.DataFrame]:
        yield from self.poll()
        for stream in self._streams:
            yield from self._feed(stream, b"", final=True)

    @property
    def is_at_rest(self) -> bool:
        return not any(stream.open_since for stream in self._streams)

    def _files(self) -> list[LogFile]:
        files, absent = locate(self._workspace, self.plan.options)
        files += displaced(self._workspace, self.plan.options, files)
        named = {file.path for file in files}
        files = checkpoints.with_relatives(files, absent)
        self.plan = replace(self.plan, absent=[each for each in absent if each in self.plan.absent])
        known = {stats.file.name for stats in self.file_stats if stats.problem}
        for file in files:
            # An old rotated file that cannot be opened is no part of what is being watched.
            if file.problem and file.path in named and file.name not in known:
                self.file_stats.append(FileStats(file, problem=str(FileError(file.name, None, file.problem))))
        copies = {each.path for each in self.plan.skipped}
        return [file for file in files if not file.problem and file.name not in copies]

    def _open(self, file: LogFile) -> _Stream:
        reader = FileReader(self.plan, FileStats(replace(file, remembered=True)), Window())
        stream = _Stream(reader, checkpoints.at_start(file))
        self._streams.append(stream)
        self.file_stats.append(stream.reader.stats)
        return stream

    def _skip(self, stream: _Stream, file: LogFile) -> None:
        try:
            for chunk in () if file.is_packed else read_chunks(file):
                stream.reader.splitter.skip(chunk)
            stream.checkpoint = checkpoints.at_end(file, stream.checkpoint.live)
        except FileError as error:
            stream.reader.stats.problem = str(error)

    def _advance(self, stream: _Stream, file: LogFile, live: bool) -> Iterator[pl.DataFrame]:
        grown = (
            stream.checkpoint.tail != checkpoints.PACKED
            if file.is_packed
            else file.size > stream.checkpoint.offset
        )
        stream.checkpoint.live = live or (grown and stream.checkpoint.live)
        if grown:
            stream.reader.records.clock.modified = datetime.fromtimestamp(file.modified, UTC)
            start, read = stream.checkpoint.offset, 0
            try:
                checkpoint = checkpoints.at_end(file, live)
                for chunk in read_chunks(file, start):
                    read += len(chunk)
                    yield from self._feed(stream, chunk)
                stream.checkpoint = checkpoint
            except FileError as error:
                if read:
                    stream.checkpoint = checkpoint
                    self._lose(str(error))
                elif file.is_packed:
                    stream.checkpoint, stream.reader.stats.problem = checkpoint, str(error)
            self.bytes_read += read
        yield from self._feed(stream, b"", closing=self._paused(stream))

    def _paused(self, stream: _Stream) -> list[str]:
        now, held = time.monotonic(), stream.reader.records.assembler.open_records()
        stream.open_since = {
            (name, row): stream.open_since.get((name, row), now) for name, (row, _) in held.items()
        }
        paused = [
            name
            for name, (row, midway) in held.items()
            if now - stream.open_since[name, row]
            >= (
                _PAUSE_MID_TRACEBACK_SECONDS
                if midway or stream.reader.splitter.is_mid_line
                else _PAUSE_SECONDS
            )
        ]
        stream.open_since = {key: since for key, since in stream.open_since.items() if key[0] not in paused}
        return paused

    def _feed(
        self, stream: _Stream, data: bytes, final: bool = False, closing: Sequence[str] = ()
    ) -> Iterator[pl.DataFrame]:
        records = stream.reader.read_more(data, final, closing)
        if records is not None and records.height:
            stream.reader.stats.count(records)
            note_addresses(records, stream.reader.stats, self.plan)
            yield records

    def _lose(self, reason: str) -> None:
        self.plan = replace(self.plan, losses=list(dict.fromkeys([*self.plan.losses, reason])))


class Watch:
    """Reports each incident once, when its lines have had time to arrive."""

    def __init__(self, workspace: Workspace, plan: ScanPlan, from_start: bool) -> None:
        self.follower = Follower(workspace, plan, from_start)
        self._scan = Scan(plan)
        self._incidents: list[Incident] = []
        self._noticed: dict[tuple[str, str], float] = {}
        self._reported: dict[tuple[str, str], set[object]] = {}

    def poll(self) -> list[Incident]:
        if self._scan.add(self.follower.poll()):
            self._incidents = self._guard().incidents
        return self._unreported(at_once=self.follower.is_at_rest)

    def finish(self) -> tuple[list[Incident], ScanReport]:
        self._scan.add(self.follower.finish())
        guard = self._guard()
        self._incidents = guard.incidents
        return self._unreported(at_once=True), guard

    def _guard(self) -> ScanReport:
        return self._scan.report(self.follower.file_stats, self.follower.plan)

    def _unreported(self, at_once: bool) -> list[Incident]:
        now, unreported = time.monotonic(), []
        current = {(incident.fingerprint, incident.severity): incident for incident in self._incidents}
        # A late traceback can give a reported event another fingerprint.
        renamed = {
            place for name, places in self._reported.items() if name not in current for place in places
        }
        for name, incident in current.items():
            if name in self._reported:
                continue
            if at_once or now - self._noticed.setdefault(name, now) >= _SETTLE_SECONDS:
                self._reported[name] = {
                    (each.path, each.line, each.text[:80], incident.severity, "secret_leak" in incident.kinds)
                    for sample in incident.samples
                    for each in (sample, *sample.related)
                }
                if not renamed & self._reported[name]:
                    unreported.append(incident)
        return unreported
