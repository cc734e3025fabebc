"""A log file as blocks of numbered lines."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

import polars as pl
import webencodings

from lbs.errors import FileError, LbsError
from lbs.schemas import Source
from lbs.tables import LINES

BLOCK_BYTES = 4 * 2**20
MAX_LINE_CHARACTERS = 64 * 2**20
_PEEK_BYTES = 128 * 2**10


@dataclass(frozen=True)
class LogFile:
    source: Source
    path: Path
    name: str  # as reports show it
    family: str  # the same for the files of one rotated set
    modified: float
    size: int
    own: bool = False  # it belongs to the run as a whole, so the run's times do not cut it
    auto_detected: bool = False
    remembered: bool = False  # `start` is where the file ended when the run began
    start: int = 0  # the bytes before this offset are outside the window

    def open(self) -> BufferedIOBase:
        return gzip.open(self.path) if self.path.suffix == ".gz" else self.path.open("rb")


def find_encoding(name: str | None) -> webencodings.Encoding:
    try:
        found = webencodings.lookup(name or "utf-8") or webencodings.Encoding(name, codecs.lookup(name or ""))
        b"".decode(found.codec_info.name)
    except LookupError as error:
        raise LbsError("The encoding is unknown. Give --encoding a name such as gb18030.") from error
    return found


class LineSplitter:
    """Turns bytes, in pieces of any size, into whole lines."""

    def __init__(self, name: str, encoding: webencodings.Encoding) -> None:
        self._name = name
        self._decoder = webencodings.IncrementalDecoder(encoding)
        self._unfinished = ""
        self.line_count = 0
        self.undecodable_count = 0
        self.saw_nul = False

    def feed(self, data: bytes, final: bool = False) -> pl.DataFrame:
        text = self._whole_lines(data, final)
        self.undecodable_count += text.count("\ufffd")
        self.saw_nul |= "\0" in text
        if not text:
            return LINES.to_frame()
        lines = pl.read_lines(text.encode(errors="replace"), name="text")
        first, self.line_count = self.line_count + 1, self.line_count + lines.height
        return lines.select(pl.int_range(first, self.line_count + 1).alias("line"), "text")

    def skip(self, data: bytes) -> None:
        self.line_count += self._whole_lines(data, final=False).count("\n")

    def _whole_lines(self, data: bytes, final: bool) -> str:
        text: str = self._unfinished + self._decoder.decode(data, final)
        end = len(text) if final else text.rfind("\n") + 1
        self._unfinished = text[end:]
        if len(self._unfinished) > MAX_LINE_CHARACTERS:
            problem = f"has a line over the limit of {MAX_LINE_CHARACTERS // 2**20} MiB. Is this a log?"
            raise FileError(self._name, self.line_count + 1, problem)
        return text[:end]


def read_chunks(file: LogFile, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """The bytes that the file had when it was found, so that a scan of a growing log ends."""
    limit = float("inf") if file.path.suffix == ".gz" else file.size
    left = min(limit, limit if end is None else end) - start
    try:
        with file.open() as stream:
            stream.seek(start)
            while left > 0 and (chunk := stream.read(int(min(BLOCK_BYTES, left)))):
                left -= len(chunk)
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(file.name, None, f"cannot be read to its end: {cause}. Check the file.") from error


def read_blocks(file: LogFile, splitter: LineSplitter) -> Iterator[pl.DataFrame]:
    for chunk in read_chunks(file, end=file.start):
        splitter.skip(chunk)
    for chunk in read_chunks(file, start=file.start):
        yield splitter.feed(chunk)
    yield splitter.feed(b"", final=True)


def peek(file: LogFile, encoding: webencodings.Encoding) -> str:
    """The file's first text. If it cannot be read, the scan itself will say so."""
    with suppress(FileError):
        return str(webencodings.decode(b"".join(read_chunks(file, end=_PEEK_BYTES)), encoding)[0])
    return ""


def tail_start(file: LogFile, lines: int) -> int:
    """An offset well before the last lines, so that the record which holds the first of them is read whole."""
    if file.path.suffix == ".gz":
        return 0
    start, found = file.size, 0
    while start > 0 and found <= lines:
        start, end = max(start - BLOCK_BYTES, 0), start
        chunk = b"".join(read_chunks(file, start, end))
        if b"\0" in chunk:  # In UTF-16 a newline's byte can be part of another character.
            return 0
        found += chunk.count(b"\n")
    return max(start - BLOCK_BYTES, 0)
