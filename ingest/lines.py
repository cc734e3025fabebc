"""Bytes as blocks of numbered lines."""

from collections.abc import Iterator

import polars as pl
import webencodings

from lbs.errors import FileError
from lbs.ingest.files import LogFile, read_chunks
from lbs.tables import LINES

MAX_LINE_CHARACTERS = 64 * 2**20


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

    @property
    def is_mid_line(self) -> bool:
        return bool(self._unfinished)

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


def read_blocks(file: LogFile, splitter: LineSplitter) -> Iterator[pl.DataFrame]:
    for chunk in read_chunks(file, end=file.start):
        splitter.skip(chunk)
    for chunk in read_chunks(file, start=file.start):
        yield splitter.feed(chunk)
    yield splitter.feed(b"", final=True)
