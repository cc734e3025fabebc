"""Reads Playwright's trace.zip as a stream. Nothing is unpacked to disk."""

import os
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import msgspec

from lbs.errors import FileError
from lbs.ingest import har
from lbs.ingest.runners.common import RUN_AGAIN, earliest, latest, moment
from lbs.lenient_json import as_object, loads, objects_in
from lbs.runner_results import Attempt

MAX_MEMBERS = 60_000
MAX_DIRECTORY_BYTES = 16 * 2**20
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_LINES = 1_000_000
MAX_LINE_BYTES = 16 * 2**20
# A line's type stands at its start, so snapshots of the page are passed over without being decoded.
_HEAD_BYTES = 2**16
_TYPE = re.compile(rb'\{(?:"version": ?\d+, ?)?"type": ?"([\w-]+)"')
_END_TIME = re.compile(rb'"endTime": ?(\d+(?:\.\d+)?)')
_DECODED_TYPES = {b"context-options", b"console", b"event", b"error", b"resource-snapshot"}
_CREDENTIAL = re.compile(r"(?i)(?:proxy-)?authorization|(?:x-)?(?:api-?key|(?:auth|access)-token)")
_LEVELS = {"error": "error", "assert": "error", "warning": "warning"}


class TraceTooLargeError(FileError):
    def __init__(self, path: Path, limit: str) -> None:
        next_step = "Record it with `trace: { mode: 'on', snapshots: false, screenshots: false }`."
        super().__init__(path, None, f"is over the limit of {limit} for a trace. {next_step}")


@dataclass(frozen=True, kw_only=True)
class Trace:
    attempt: Attempt
    title: str | None
    browser: str | None
    # Only @playwright/test records how a test ended. Otherwise this is None.
    failed: bool | None
    annotations: list[dict[str, Any]]


class _Request(har.Entry):
    tick: float | None = msgspec.field(default=None, name="_monotonicTime")
    # The test answered or refused it itself, with `page.route`.
    was_fulfilled: Any = msgspec.field(default=None, name="_wasFulfilled")
    was_aborted: Any = msgspec.field(default=None, name="_wasAborted")


class _Snapshot(msgspec.Struct):
    snapshot: _Request


@dataclass
class _Clock:
    """Each member counts milliseconds, its ticks, from the start of the process that wrote it."""

    wall: float
    tick: float

    def time(self, tick: Any) -> float | None:
        return moment((self.wall + tick - self.tick) / 1000) if isinstance(tick, int | float) else None


@dataclass
class _Reading:
    path: Path
    lines: int = 0
    title: str | None = None
    browser: str | None = None
    has_runner: bool = False
    has_error: bool = False
    annotations: list[dict[str, Any]] = field(default_factory=list)
    clocks: dict[str, _Clock] = field(default_factory=dict)
    end: float | None = None
    ids: dict[str, None] = field(default_factory=dict)
    credentials: dict[str, None] = field(default_factory=dict)
    network: list[str] = field(default_factory=list)
    failed_urls: set[str] = field(default_factory=set)
    # Each entry, with the URL whose failed request it only repeats.
    console: list[tuple[str, str | None]] = field(default_factory=list)

    def read(self, name: str, member: IO[bytes]) -> None:
        context = name.rpartition(".")[0]
        self.has_runner |= name == "test.trace"
        for kind, line in self._lines(member, context):
            if kind == b"after":
                if (found := _END_TIME.search(line)) and (clock := self.clocks.get(context)):
                    self.end = latest([self.end, clock.time(float(found[1]))])
            elif name.endswith(".network"):
                self._request(line, self.clocks.get(context))
            else:
                self._event(as_object(loads(line.decode(errors="replace"))), context)

    def _lines(self, member: IO[bytes], context: str) -> Iterator[tuple[bytes | None, bytes]]:
        while line := member.readline(_HEAD_BYTES):
            self.lines += 1
            if self.lines > MAX_LINES:
                raise TraceTooLargeError(self.path, f"{MAX_LINES:,} lines")
            kind = found[1] if (found := _TYPE.match(line)) else None
            # Older traces give the time of day only with their actions.
            if kind is None or kind in _DECODED_TYPES or (kind == b"before" and context not in self.clocks):
                if not line.endswith(b"\n"):
                    line += member.readline(MAX_LINE_BYTES)
                if len(line) > MAX_LINE_BYTES:
                    raise TraceTooLargeError(self.path, f"{MAX_LINE_BYTES // 2**20} MiB in a line")
                if not line.isspace():
                    yield kind, line
                continue
            if kind == b"after":
                yield kind, line
            while line and not line.endswith(b"\n"):
                line = member.readline(_HEAD_BYTES)

    def _event(self, event: dict[str, Any], context: str) -> None:
        kind, wall = event.get("type"), event.get("wallTime")
        tick = event.get("monotonicTime", event.get("startTime"))
        if isinstance(wall, int | float) and isinstance(tick, int | float) and moment(wall / 1000):
            self.clocks.setdefault(context, _Clock(wall, tick))
        if kind == "context-options":
            self.title = self.title or _text(event.get("title")) or None
            self.browser = self.browser or _text(event.get("browserName")) or None
            self.annotations += objects_in(event.get("annotations"))
        elif kind == "error":
            self.has_error = True
        elif kind == "console" and (level := _LEVELS.get(_text(event.get("messageType")))):
            text, url = _text(event.get("text")), _text(as_object(event.get("location")).get("url"))
            repeats = url if text.startswith("Failed to load resource") else None
            self.console.append((self._entry(event, context, level, text), repeats))
        elif kind == "event" and event.get("method") == "pageError":
            text = _page_error(as_object(as_object(event.get("params")).get("error")))
            self.console.append((self._entry(event, context, "pageerror", text), None))

    def _entry(self, event: dict[str, Any], context: str, level: str, text: str) -> str:
        clock = self.clocks.get(context)
        time = clock and (clock.time(event.get("time")) or clock.wall / 1000)
        if not time:
            raise ValueError("an event has no time")
        self.end = latest([self.end, time])
        stamp = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")
        # A lone CR would start another record.
        text = text.replace("\r\n", "\n").replace("\r", " ").rstrip()
        return f"[{stamp}] [{level}] {text}"

    def _request(self, line: bytes, clock: _Clock | None) -> None:
        try:
            request = msgspec.json.decode(line, type=_Snapshot).snapshot
        except ValueError:
            event = as_object(loads(line.decode(errors="replace")))
            if event.get("type") != "resource-snapshot":
                return
            request = msgspec.convert(event, _Snapshot).snapshot
        # Where tests share a browser context, each trace also lists the requests of the tests before it.
        if clock and request.tick is not None and request.tick < clock.tick:
            return
        for key, value in har.id_headers(request):
            if key == "request_id":
                self.ids[value] = None
            elif found := re.match(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-", value.lower()):
                self.ids[found[1]] = None
        for header in objects_in(request.request.headers):
            if _CREDENTIAL.fullmatch(_text(header.get("name"))) and (
                words := _text(header.get("value")).split()
            ):
                self.credentials[words[-1]] = None
        failed = har.has_failed(request)
        if failed:
            self.failed_urls.add(request.request.url)
        if (failed or request.frames) and not (request.was_fulfilled or request.was_aborted):
            # The request's outcome comes first, and then the frames that report an error.
            self.network += har.entry_line(request).split("\r")[0 if failed else 1 :]

    def trace(self) -> Trace:
        start = earliest(clock.wall / 1000 for clock in self.clocks.values())
        attempt = Attempt(
            start=start,
            end=latest([start, self.end]),
            trace=str(self.path),
            ids=tuple(self.ids),
            credentials=tuple(self.credentials),
            console=tuple(entry for entry, url in self.console if url not in self.failed_urls),
            network=tuple(self.network),
        )
        return Trace(
            attempt=attempt,
            title=self.title,
            browser=self.browser,
            failed=self.has_error if self.has_runner else None,
            annotations=self.annotations,
        )


def read_trace(path: str | os.PathLike[str]) -> Attempt:
    """The times, ids, console errors and failed requests of any Playwright trace. Raises FileError."""
    return open_trace(Path(path)).attempt


def open_trace(path: Path) -> Trace:
    reading = _Reading(path)
    try:
        with path.open("rb") as file:
            _check_directory(path, file)
            with ZipFile(file) as archive:
                for member in _members(path, archive):
                    with BufferedReader(cast(Any, archive.open(member)), _HEAD_BYTES) as lines:
                        reading.read(member.filename, lines)
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}. Check the path.") from error
    # zipfile raises RuntimeError for an encrypted member. No cause is shown, since it may quote the content.
    except (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError) as error:
        raise FileError(path, None, f"is a trace that is cut short or damaged. {RUN_AGAIN}") from error
    return reading.trace()


def _check_directory(path: Path, file: IO[bytes]) -> None:
    """zipfile loads the whole list of members, so its size is first taken from the archive's last record."""
    file.seek(max(file.seek(0, os.SEEK_END) - 2**16 - 22, 0))
    _, found, record = file.read().rpartition(b"PK\x05\x06")
    if found and len(record) >= 12:
        count, size = struct.unpack_from("<HI", record, 6)
        if count > MAX_MEMBERS or size > MAX_DIRECTORY_BYTES:
            raise TraceTooLargeError(path, f"{MAX_MEMBERS:,} members")


def _members(path: Path, archive: ZipFile) -> list[ZipInfo]:
    """The events come before the requests, which need their clock."""
    events, requests = (
        [each for each in archive.infolist() if each.filename.endswith(end) and "/" not in each.filename]
        for end in (".trace", ".network")
    )
    if not any(each.file_size for each in events):
        raise FileError(path, None, "is an archive with no Playwright trace in it. Give a test's trace.zip.")
    members = events + requests
    # zipfile stops at a member's declared size, but only for these two methods.
    if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in members):
        raise FileError(path, None, "was packed anew by another method. Give it as Playwright wrote it.")
    if sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
        raise TraceTooLargeError(path, f"{MAX_UNPACKED_BYTES // 2**20} MiB of unpacked events")
    return members


def _page_error(thrown: dict[str, Any]) -> str:
    """A page may throw any value, and an error's stack may be empty or lack the message."""
    error = as_object(thrown.get("error"))
    name, message, stack = (_text(error.get(key)) for key in ("name", "message", "stack"))
    if stack and message in stack:
        return stack
    value = thrown.get("value")
    heading = ": ".join(filter(None, [name, message])) or str(next(iter(as_object(value).values()), value))
    return f"{heading}\n{stack}"


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""
