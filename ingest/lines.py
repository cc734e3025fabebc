"""Bytes as blocks of numbered lines."""

from collections.abc import Callable, Iterator

import polars as pl
import webencodings

from lbs.errors import FileError
from lbs.ingest.files import LogFile, read_chunks
from lbs.tables import LINES

MAX_LINE_BYTES = 64 * 2**20


class LineSplitter:
    """Turns bytes, in pieces of any size, into whole lines."""

    def __init__(self, name: str, encoding: webencodings.Encoding) -> None:
        self._name = name
        self._decoder = webencodings.IncrementalDecoder(encoding)
        self._is_in_step = False
        self._unfinished = b""
        self.line_count = 0
        self.undecodable_count = 0
        self.saw_nul = False

    def feed(self, data: bytes, final: bool = False) -> pl.DataFrame:
        whole = self._whole_lines(data, final)
        if not whole:
            return LINES.to_frame()
        try:
            lines = pl.read_lines(whole, name="text")
        except pl.exceptions.ComputeError:
            whole = self._counted(whole.decode(errors="replace"))
            lines = pl.read_lines(whole, name="text")
        self.saw_nul |= b"\0" in whole
        first, self.line_count = self.line_count + 1, self.line_count + lines.height
        return lines.rechunk().insert_column(
            0, pl.int_range(first, self.line_count + 1, eager=True).alias("line")
        )

    @property
    def is_mid_line(self) -> bool:
        return bool(self._unfinished)

    def skip(self, data: bytes) -> None:
        data, self.undecodable_count = self._in_utf8(data, final=False), 0
        self.line_count += data.count(b"\n")
        self._hold(data[end + 1 :] if (end := data.rfind(b"\n")) >= 0 else self._unfinished + data)

    def _whole_lines(self, data: bytes, final: bool) -> bytes:
        data = self._in_utf8(data, final)
        end = len(data) if final else data.rfind(b"\n") + 1
        whole = b"".join((self._unfinished, memoryview(data)[:end])) if end or final else b""
        self._hold(data[end:] if end or final else self._unfinished + data)
        return whole

    def _in_utf8(self, data: bytes, final: bool) -> bytes:
        """UTF-8 needs the decoder only for its first line. Decoding the rest would be a fifth of a scan."""
        if self._is_in_step:
            return data
        end = data.find(b"\n") + 1
        text: str = self._decoder.decode(data[:end])
        if end and self._decoder.encoding == webencodings.UTF8:
            self._is_in_step = True
            return self._counted(text) + data[end:]
        return self._counted(text + self._decoder.decode(data[end:], final))

    def _counted(self, text: str) -> bytes:
        self.undecodable_count += text.count("\ufffd")
        return text.encode(errors="replace")

    def _hold(self, unfinished: bytes) -> None:
        self._unfinished = unfinished
        if len(unfinished) > MAX_LINE_BYTES:
            problem = f"has a line over the limit of {MAX_LINE_BYTES // 2**20} MiB. Is this a log?"
            raise FileError(self._name, self.line_count + 1, problem)


def read_blocks(
    file: LogFile, splitter: LineSplitter, advance: Callable[[int], None] = lambda _: None
) -> Iterator[pl.DataFrame]:
    for chunk in read_chunks(file, end=file.start):
        splitter.skip(chunk)
        advance(len(chunk))
    for chunk in read_chunks(file, start=file.start):
        advance(len(chunk))
        yield splitter.feed(chunk)
    yield splitter.feed(b"", final=True)
