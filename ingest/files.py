"""Reads the bytes of a log file, which may be compressed."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

import webencodings

from lbs.errors import FileError
from lbs.ingest.names import COMPRESSED
from lbs.results import Source

BLOCK_BYTES = 4 * 2**20
PEEK_BYTES = 128 * 2**10
_OPENERS: dict[str, Callable[..., BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".lzma": lzma.LZMAFile,
}


@dataclass(frozen=True)
class LogFile:
    source: Source
    path: Path
    name: str  # as reports show it
    family: str  # the same for the files of one rotated set
    modified: float
    size: int
    inode: int
    own: bool = False  # it belongs to the run as a whole, so the run's times do not cut it
    auto_detected: bool = False
    remembered: bool = False  # `start` is where the file ended when the run began
    start: int = 0  # the bytes before this offset are outside the window
    problem: str | None = None  # why it cannot be opened, and what to do

    @property
    def is_packed(self) -> bool:
        return bool(COMPRESSED.search(self.path.name))

    def open(self) -> BufferedIOBase:
        if self.problem:
            raise FileError(self.name, None, self.problem)
        if not (packing := COMPRESSED.search(self.path.name)):
            return self.path.open("rb")
        if packing[0] not in _OPENERS:
            raise FileError(
                self.name, None, f"is a {packing[0]} file, which lbs cannot unpack. Unpack it first."
            )
        return _OPENERS[packing[0]](self.path)


def open_like(original: Path, target: Path) -> BufferedIOBase:
    """Opens `target` for writing, compressed as `original` is."""
    opener = _OPENERS.get(original.suffix)
    return opener(target, "wb") if opener else target.open("wb")


def read_chunks(file: LogFile, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """Yields the bytes that the file had when it was found, so that a scan of a growing log ends."""
    limit = float("inf") if file.is_packed else file.size
    left = min(limit, limit if end is None else end) - start
    try:
        with file.open() as stream:
            if os.fstat(stream.fileno()).st_ino != file.inode:
                raise OSError("it was rotated meanwhile")
            stream.seek(start)
            while left > 0 and (chunk := stream.read(int(min(BLOCK_BYTES, left)))):
                left -= len(chunk)
                yield chunk
        if left > 0 and not file.is_packed:
            raise OSError("it was truncated meanwhile")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(file.name, None, f"cannot be read to its end: {cause}. Check the file.") from error


def peek(file: LogFile, encoding: webencodings.Encoding) -> str:
    """Returns the file's first text. If it cannot be read, the scan itself will say so."""
    with suppress(FileError):
        return str(webencodings.decode(b"".join(read_chunks(file, end=PEEK_BYTES)), encoding)[0])
    return ""


def tail_start(file: LogFile, lines: int) -> int:
    """Returns an offset well before the last lines, so that the first of their records is read whole."""
    if file.is_packed:
        return 0
    start, found = file.size, 0
    while start > 0 and found <= lines:
        start, end = max(start - BLOCK_BYTES, 0), start
        chunk = b"".join(read_chunks(file, start, end))
        if b"\0" in chunk:  # In UTF-16 a newline's byte can be part of another character.
            return 0
        found += chunk.count(b"\n")
    return max(start - BLOCK_BYTES, 0)
