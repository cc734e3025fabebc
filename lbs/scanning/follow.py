"""Follows logs as they are written, through the same stages as a scan."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from lbs.errors import FileError
from lbs.ingest.files import PEEK_BYTES, LogFile, read_chunks
from lbs.results import Checkpoint, Excerpt, Incident, ScanReport
from lbs.scanning import checkpoints
from lbs.scanning.engine import Scan
from lbs.scanning.file_reader import FileReader, FileStats, count_records, layout_of, note_addresses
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
class _Opening:
    """What was read of a file that is still so small that its next lines may change its layout."""

    skipped: bytes = b""
    read: bytes = b""
    records: list[pl.DataFrame] = field(default_factory=list)


@dataclass
class _Stream:
    """One file that is being followed, even across a rename."""

    reader: FileReader
    checkpoint: Checkpoint
    opening: _Opening | None
    open_since: dict[tuple[str, int], float] = field(default_factory=dict)


class Follower:
    def __init__(self, workspace: Workspace, plan: ScanPlan, from_start: bool) -> None:
        self._workspace = workspace
        # It is replaced as absent logs appear and losses become known.
        self.plan = plan
        self._streams: list[_Stream] = []
        self.file_stats: list[FileStats] = []
        self.bytes_read = 0
        # How often the provisional records have changed, and how often a file was read again.
        self.revision = self.rereadings = 0
        named = {file.path for file in plan.files}
        for file in self._files():
            stream = self._open(file)
            if not (from_start and file.path in named):
                self._skip(stream, file)

    def poll(self) -> Iterator[pl.DataFrame]:
        """Yields the records that have become whole and final since the last call."""
        files = self._files()
        live = checkpoints.live_paths(files)
        found = checkpoints.find_again([stream.checkpoint for stream in self._streams], files)
        streams = {found[index].path: stream for index, stream in enumerate(self._streams) if index in found}
        gone = [stream for index, stream in enumerate(self._streams) if index not in found]
        if gone and files != self._files():
            return  # A rotation is under way, and the next look will be clearer.
        for stream in gone:
            self._streams.remove(stream)
            yield from self._close(stream)
            if stream.checkpoint.live:
                self._lose(checkpoints.loss(stream.checkpoint))
        for file in files:
            yield from self._advance(streams.get(file.path) or self._open(file), file, file.path in live)

    def finish(self) -> Iterator[pl.DataFrame]:
        yield from self.poll()
        for stream in self._streams:
            yield from self._close(stream)

    @property
    def provisional(self) -> list[pl.DataFrame]:
        """The records of small files. `poll` yields them once their file's layout can no longer change."""
        openings = (stream.opening for stream in self._streams if stream.opening)
        return [pl.concat(each.records, rechunk=True) for each in openings if each.records]

    @property
    def is_at_rest(self) -> bool:
        return not any(stream.open_since for stream in self._streams)

    def _files(self) -> list[LogFile]:
        files, absent = locate(self._workspace, self.plan.options)
        files += displaced(self._workspace, self.plan.options, files)
        named = {file.path for file in files}
        files = checkpoints.with_relatives(files, absent)
        missing = {each.path for each in absent}
        self.plan = replace(self.plan, absent=[each for each in self.plan.absent if each.path in missing])
        known = {stats.file.name for stats in self.file_stats if stats.problem}
        for file in files:
            # An old rotated file that cannot be opened is no part of what is being watched.
            if file.problem and file.path in named and file.name not in known:
                self.file_stats.append(FileStats(file, problem=str(FileError(file.name, None, file.problem))))
        copies = {each.path for each in self.plan.skipped}
        return [file for file in files if not file.problem and file.name not in copies]

    def _open(self, file: LogFile) -> _Stream:
        reader = FileReader(self.plan, FileStats(replace(file, remembered=True)), Window())
        is_small = file.size < PEEK_BYTES and not file.is_packed
        stream = _Stream(reader, checkpoints.at_start(file), _Opening() if is_small else None)
        self._streams.append(stream)
        self.file_stats.append(stream.reader.stats)
        return stream

    def _skip(self, stream: _Stream, file: LogFile) -> None:
        try:
            for chunk in () if file.is_packed else read_chunks(file):
                stream.reader.splitter.skip(chunk)
                if stream.opening:
                    stream.opening.skipped += chunk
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
            stream.reader.note_growth(file)
            if stream.opening and not file.is_packed and layout_of(file, self.plan) != stream.reader.layout:
                yield from self._read_again(stream)
            if file.size >= PEEK_BYTES:
                yield from self._settle(stream)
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
        if stream.reader.records.clock.orders.is_revised:
            yield from self._read_again(stream)
        yield from self._feed(stream, b"", closing=self._paused(stream))
        if not live:
            yield from self._settle(stream)

    def _read_again(self, stream: _Stream) -> Iterator[pl.DataFrame]:
        """Reads a small file anew from where watching began, with all that it shows by now."""
        if not (opening := stream.opening):
            return
        old = stream.reader.stats
        stats = FileStats(old.file, problem=old.problem)
        self.file_stats = [stats if each is old else each for each in self.file_stats]
        stream.reader = FileReader(self.plan, stats, Window(), file=stream.reader.file)
        stream.reader.splitter.skip(opening.skipped)
        stream.opening, stream.open_since = _Opening(opening.skipped), {}
        self.revision += 1
        self.rereadings += 1
        yield from self._feed(stream, opening.read)

    def _settle(self, stream: _Stream) -> Iterator[pl.DataFrame]:
        opening, stream.opening = stream.opening, None
        if opening and opening.records:
            self.revision += 1
            yield pl.concat(opening.records, rechunk=True)

    def _close(self, stream: _Stream) -> Iterator[pl.DataFrame]:
        yield from self._feed(stream, b"", final=True)
        yield from self._settle(stream)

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
        if stream.opening:
            stream.opening.read += data
        records = stream.reader.read_more(data, final, closing)
        if records is not None and records.height:
            count_records(records, {records["path"][0]: stream.reader.stats})
            note_addresses(records, stream.reader.stats, self.plan)
            if stream.opening:
                stream.opening.records.append(records)
                self.revision += 1
            else:
                yield records

    def _lose(self, reason: str) -> None:
        self.plan = replace(self.plan, losses=list(dict.fromkeys([*self.plan.losses, reason])))


@dataclass(frozen=True)
class _Place:
    """Where a reported incident stood, and how bad it was."""

    path: str
    lines: range
    text: str
    gravity: tuple[str, bool]

    @classmethod
    def of(cls, excerpt: Excerpt, incident: Incident) -> "_Place":
        lines = range(excerpt.line, excerpt.line + excerpt.text.count("\n") + 1)
        return cls(
            excerpt.path, lines, excerpt.text[:80], (incident.severity, "secret_leak" in incident.kinds)
        )

    def is_same(self, other: "_Place", *, was_reread: bool) -> bool:
        if (self.path, self.gravity) != (other.path, other.gravity):
            return False
        # In another layout, a record has another text, and may start on another line.
        if was_reread:
            return self.lines.start in other.lines or other.lines.start in self.lines
        return (self.lines.start, self.text) == (other.lines.start, other.text)


class Watch:
    """Reports each incident once, when its lines have had time to arrive."""

    def __init__(self, workspace: Workspace, plan: ScanPlan, from_start: bool) -> None:
        self.follower = Follower(workspace, plan, from_start)
        self._scan = Scan(plan)
        self._incidents: list[Incident] = []
        self._noticed: dict[tuple[str, str], float] = {}
        self._reported: dict[tuple[str, str], set[_Place]] = {}
        # The incidents that were reported before a file was read again.
        self._outdated: set[tuple[str, str]] = set()

    def poll(self) -> list[Incident]:
        if self._read(self.follower.poll()):
            self._incidents = self._guard().incidents
        return self._unreported(at_once=self.follower.is_at_rest)

    def finish(self) -> tuple[list[Incident], ScanReport]:
        self._read(self.follower.finish())
        guard = self._guard()
        self._incidents = guard.incidents
        return self._unreported(at_once=True), guard

    def _read(self, blocks: Iterator[pl.DataFrame]) -> bool:
        """Returns whether the incidents may have changed."""
        revision, rereadings = self.follower.revision, self.follower.rereadings
        changed = self._scan.add(blocks)
        if self.follower.rereadings != rereadings:
            self._outdated.update(self._reported)
        return changed or self.follower.revision != revision

    def _guard(self) -> ScanReport:
        scan = self._scan
        # A scan cannot take records back, so those that may still change go into a copy.
        if provisional := self.follower.provisional:
            scan = scan.copy()
            scan.add(provisional)
        return scan.report(self.follower.file_stats, self.follower.plan)

    def _unreported(self, at_once: bool) -> list[Incident]:
        now, unreported = time.monotonic(), []
        current = {(incident.fingerprint, incident.severity): incident for incident in self._incidents}
        # A late traceback or a new layout can give a reported event another fingerprint.
        vanished = {name: places for name, places in self._reported.items() if name not in current}
        for name, incident in current.items():
            if name in self._reported:
                continue
            if at_once or now - self._noticed.setdefault(name, now) >= _SETTLE_SECONDS:
                places = self._reported[name] = {
                    _Place.of(each, incident)
                    for sample in incident.samples
                    for each in (sample, *sample.related)
                }
                if not any(
                    place.is_same(other, was_reread=earlier in self._outdated)
                    for earlier, others in vanished.items()
                    for other in others
                    for place in places
                ):
                    unreported.append(incident)
        return unreported
