"""Converts a HAR file to lines of a network log. An entry's line number is its place in the file's list."""

import re
from datetime import datetime, timedelta

import msgspec
import polars as pl
import webencodings
from msgspec import Struct, field

from lbs.errors import FileError
from lbs.ingest.files import LogFile, read_chunks
from lbs.tables import LINES

MAX_HAR_BYTES = 256 * 2**20


class _Request(Struct):
    method: str
    url: str


class _Response(Struct):
    status: int = 0
    playwright_error: str | None = field(default=None, name="_failureText")
    chrome_error: str | None = field(default=None, name="_error")


class _Entry(Struct):
    started: datetime = field(name="startedDateTime")
    request: _Request
    response: _Response = field(default_factory=_Response)
    time: float | None = None


class _Log(Struct):
    entries: list[_Entry]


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
        har = msgspec.json.decode(webencodings.decode(bytes(data), "utf-8")[0], type=_Har)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(file.name, None, f"is no complete HAR: {error}. Export it again.") from error
    return pl.DataFrame(list(enumerate(map(_line, har.log.entries), 1)), LINES, orient="row")


def _line(entry: _Entry) -> str:
    request, response = entry.request, entry.response
    ended = entry.started + timedelta(milliseconds=min(max(entry.time or 0, 0), 86_400_000))
    if response.status > 0:
        event = f"[response] {response.status} {request.method} {request.url}"
    else:
        error = response.playwright_error or response.chrome_error or "no response"
        event = f"[requestfailed] {request.method} {request.url} {error}"
    return " ".join([f"[{ended.isoformat(timespec='milliseconds')}]", *event.split()])
