"""Lets a later report hide a value that only the run's evidence, which is redacted by now, showed to be a secret.

The value may still stand bare in a log outside the folder. The run stores where, and nothing of the value itself.
"""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import polars as pl

from lbs.errors import FileError
from lbs.files import read_text, write_text
from lbs.ingest.discovery import SECRET_PLACES
from lbs.ingest.files import LogFile, read_chunks
from lbs.results import SCHEMA_VERSION
from lbs.secrets.redactor import Redactor

_CHECKED_BYTES = 16
_OVERLAP_BYTES = 4096


class _Place(msgspec.Struct, frozen=True):
    offset: int
    length: int
    # Of the bytes before the value, to tell the right log from another one.
    checksum: int


class _Places(msgspec.Struct):
    places: list[_Place]
    schema_version: int = SCHEMA_VERSION


def store_places(folder: Path, logs: Sequence[LogFile], redactor: Redactor) -> None:
    places = [place for log in logs for place in _places_in(log, redactor.found_spellings())]
    if places:
        stored = _Places(list(dict.fromkeys(_load(folder) + places)))
        write_text(folder / SECRET_PLACES, msgspec.json.encode(stored).decode() + "\n")


def learn_from_places(folder: Path, logs: Sequence[LogFile], redactor: Redactor) -> None:
    for place in _load(folder):
        for log in logs:
            with suppress(FileError):
                if place.offset >= 0 and _checksum(log, place.offset) == place.checksum:
                    value = b"".join(read_chunks(log, place.offset, place.offset + place.length))
                    redactor.add_private([value.decode(errors="replace")])


def _load(folder: Path) -> list[_Place]:
    if not (path := folder / SECRET_PLACES).exists():
        return []
    try:
        return msgspec.json.decode(read_text(path), type=_Places).places
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(path, None, f"is damaged: {error}. Run the case again.") from error


def _places_in(log: LogFile, spellings: list[str]) -> Iterator[_Place]:
    """The first place of each spelling."""
    start, data = log.start, b""
    with suppress(FileError):
        for chunk in read_chunks(log, log.start):
            kept = data[-_OVERLAP_BYTES:]
            start, data = start + len(data) - len(kept), kept + chunk
            text = pl.Series([data.decode(errors="replace")])
            found = set(text.str.extract_many(spellings, leftmost=True).explode().drop_nulls())
            for value in map(str.encode, sorted(found)):
                if (at := data.find(value)) >= 0:
                    yield _Place(start + at, len(value), _checksum(log, start + at))
            if not (spellings := [each for each in spellings if each not in found]):
                return


def _checksum(log: LogFile, offset: int) -> int:
    return zlib.crc32(b"".join(read_chunks(log, max(offset - _CHECKED_BYTES, 0), offset))) & 0xFFFF
