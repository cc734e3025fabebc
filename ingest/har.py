"""Converts a HAR file to lines of a network log. An entry's line number is its place in the file's list."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import msgspec
import polars as pl
import webencodings
from msgspec import Struct, field

from lbs.errors import FileError
from lbs.ingest.files import LogFile, read_chunks
from lbs.ingest.sse import describe_event
from lbs.lenient_json import as_object, loads, objects_in, repaired
from lbs.rules.loader import terms
from lbs.tables import LINES

MAX_HAR_BYTES = 256 * 2**20
# Chromium stores an error of the connection as a frame with this opcode.
_CONNECTION_ERROR = -1
_ID = re.compile(r"[\w.:/+=-]{1,200}", re.ASCII)


class _Request(Struct):
    method: str
    url: str
    headers: Any = None


class _Outcome(Struct, kw_only=True):
    """Tools differ in whether they note a failure in the entry or in its response."""

    playwright_error: Any = field(default=None, name="_failureText")
    chromium_error: Any = field(default=None, name="_error")
    other_error: Any = field(default=None, name="_errorMessage")

    @property
    def error(self) -> str:
        return str(self.playwright_error or self.chromium_error or self.other_error or "")


class _Response(_Outcome):
    status: int | str | None = None
    status_text: str | None = field(default=None, name="statusText")
    headers: Any = None


class _Frame(Struct):
    type: str = ""
    time: float | None = None
    opcode: int = 1
    data: Any = ""


class Entry(_Outcome):
    started: datetime = field(name="startedDateTime")
    request: _Request
    response: _Response | None = None
    time: float | None = None
    frames: list[_Frame] | None = field(default=None, name="_webSocketMessages")


class _Log(Struct):
    entries: list[Entry]


class _Har(Struct):
    log: _Log


def is_har(file: LogFile, head: str) -> bool:
    named = ".har" in file.path.suffixes
    return named or (file.source == "network" and bool(re.match(r'\s*\{\s*"log"\s*:\s*\{', head)))


def read_har(file: LogFile) -> pl.DataFrame:
    data = bytearray()
    for chunk in read_chunks(file):
        data += chunk
        if max(len(data), file.size) > MAX_HAR_BYTES:
            limit = f"is over the limit of {MAX_HAR_BYTES // 2**20} MiB for HAR."
            raise FileError(file.name, None, f"{limit} Record it without response bodies.")
    try:
        har = msgspec.json.decode(repaired(webencodings.decode(bytes(data), "utf-8")[0]), type=_Har)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(file.name, None, f"is no complete HAR: {error}. Export it again.") from error
    return pl.DataFrame(list(enumerate(map(entry_line, har.log.entries), 1)), LINES, orient="row")


def entry_line(entry: Entry) -> str:
    """A lone CR divides the records of one entry, so that they keep its number."""
    ended = entry.started + timedelta(milliseconds=min(max(entry.time or 0, 0), 86_400_000))
    received = (frame for frame in entry.frames or () if frame.type != "send")
    failures = filter(None, (_frame_failure(frame, entry) for frame in received))
    outcome = _stamped(ended, _outcome(entry))
    if ids := _ids(entry):
        # An envelope makes them fields. In the message they would change its fingerprint.
        outcome = msgspec.json.encode({"_harEntry": outcome, "fields": ids}).decode()
    return "\r".join([outcome, *failures])


def has_failed(entry: Entry) -> bool:
    """A request that is still under way has not."""
    response = entry.response or _Response()
    return _status(response) >= 400 or bool(response.error or entry.error)


def id_headers(entry: Entry) -> Iterator[tuple[str, str]]:
    """Yields `request_id` or `traceparent`, and the value. No other header may reach a record."""
    for header in (
        *objects_in(entry.response and entry.response.headers),
        *objects_in(entry.request.headers),
    ):
        name, value = str(header.get("name")).lower(), header.get("value")
        if (key := _id_key(name)) and isinstance(value, str):
            # A header that both a proxy and a server set is listed with a comma or a newline.
            first = re.split(r"[,\n]", value)[0].strip()
            if _ID.fullmatch(first) and not re.search(_term("no_id"), first):
                yield key, first


def _ids(entry: Entry) -> dict[str, str]:
    """The response's come first: a server may replace the client's id."""
    ids: dict[str, str] = {}
    for key, value in id_headers(entry):
        ids.setdefault(key, value)
    return ids


@lru_cache(maxsize=1024)
def _id_key(header: str) -> str | None:
    if header == "traceparent":
        return header
    return "request_id" if re.fullmatch(_term("request_id_header"), header) else None


def _term(name: str) -> str:
    return terms()[name].replace("(?i-u:", "(?i:")


def _status(response: _Response) -> int:
    return int(response.status or 0) if str(response.status).isdecimal() else 0


def _outcome(entry: Entry) -> str:
    response, request = entry.response or _Response(), f"{entry.request.method} {entry.request.url}"
    status, error = _status(response), response.error or entry.error
    # A body can break off after a good status. A page that stops reading one is no failure.
    is_cut = status < 400 and error and not re.search(terms()["cancelled"], error)
    if status and not is_cut:
        return f"[response] {status} {request}"
    return f"[requestfailed] {request} {error or response.status_text or 'no response'}"


def _frame_failure(frame: _Frame, entry: Entry) -> str | None:
    """Only a frame that reports an error is kept. The others are bodies."""
    time, text = entry.started, str(frame.data)
    with suppress(ValueError, OverflowError, OSError):
        if frame.time and frame.time > 1e9:
            time = datetime.fromtimestamp(frame.time / 1000 if frame.time > 1e11 else frame.time, UTC)
    if frame.opcode == _CONNECTION_ERROR or frame.type == "error":
        is_reported = _outcome(entry).startswith("[requestfailed]") and "no response" not in _outcome(entry)
        failure = f"[requestfailed] {entry.request.method} {entry.request.url} {text}"
        return None if is_reported else _stamped(time, failure)
    with suppress(ValueError):
        # Socket.IO puts a number before its JSON, and sends an event as a list of its name and its data.
        name, data = "", loads(text.lstrip("0123456789"))
        if isinstance(data, list) and len(data) > 1 and text[0].isdecimal():
            name, data = str(data[0]), data[1]
        event = describe_event(name, text, as_object(data))
        if event["level"] == "error":
            return msgspec.json.encode({"time": time, **event}).decode()
    return None


def _stamped(time: datetime, event: str) -> str:
    return " ".join([f"[{time.isoformat(timespec='milliseconds')}]", *event.split()])
