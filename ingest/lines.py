"""Turns a file's bytes into blocks of numbered lines."""

from collections.abc import Callable, Iterator

import polars as pl
import webencodings

from lbs.errors import FileError
from lbs.frames import lines_in
from lbs.ingest import har, sse
from lbs.ingest.files import LogFile, peek, read_chunks
from lbs.tables import LINES

MAX_LINE_BYTES = 64 * 2**20
_CONTROL = r"[\x01-\x06\x0e-\x1a\x1c-\x1f]"


class LineSplitter:
    """Turns bytes, in pieces of any size, into whole lines."""

    def __init__(self, name: str, encoding: webencodings.Encoding) -> None:
        self._name = name
        self.encoding = encoding
        self._decoder = webencodings.IncrementalDecoder(encoding)
        self._is_in_step = False
        self._unfinished = b""
        self.line_count = 0
        self.undecodable_count = 0
        self.binary_count = 0
        self._saw_nul = False
        # It may leave out lines of a plain log that need no parsing. The others keep their numbers.
        self.thinned: Callable[[Iterator[pl.DataFrame]], Iterator[pl.DataFrame]] = iter

    def feed(self, data: bytes, final: bool = False) -> pl.DataFrame:
        whole = self._whole_lines(data, final)
        if not whole:
            return LINES.to_frame()
        try:
            lines = lines_in(whole)
        except pl.exceptions.ComputeError:
            whole = self._counted(whole.decode(errors="replace"))
            lines = lines_in(whole)
        self._saw_nul |= b"\0" in whole
        if self.undecodable_count or self._saw_nul:
            self.binary_count += int(lines["text"].str.contains(_CONTROL).sum())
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


def is_read_as_har(file: LogFile, encoding: webencodings.Encoding) -> bool:
    return file.source == "network" and har.is_har(file, peek(file, encoding))


def open_lines(
    file: LogFile,
    splitter: LineSplitter,
    advance: Callable[[int], None] = lambda _: None,
    *,
    for_copy: bool = False,
) -> Iterator[pl.DataFrame]:
    """Yields the lines of a log of any kind. A HAR entry and a server-sent event are one line each.

    A copy keeps the lines of an event stream as they are. It converts a HAR of any source, which leaves out
    its headers, cookies and bodies, because no search for secrets could be sure of them.
    """
    head = peek(file, splitter.encoding)
    if (for_copy or file.source == "network") and har.is_har(file, head):
        lines = har.read_har(file)
        splitter.line_count = lines.height
        yield lines
    elif not for_copy and sse.is_sse(file.path.name, head):
        events = sse.Events()
        yield from map(events.feed, read_blocks(file, splitter, advance))
        yield events.close()
    else:
        yield from splitter.thinned(read_blocks(file, splitter, advance))


def read_blocks(
    file: LogFile, splitter: LineSplitter, advance: Callable[[int], None] = lambda _: None
) -> Iterator[pl.DataFrame]:
    """Yields the file's own lines from its `start` on. `advance` is given the size of each chunk read."""
    for chunk in read_chunks(file, end=file.start):
        splitter.skip(chunk)
        advance(len(chunk))
    for chunk in read_chunks(file, start=file.start):
        advance(len(chunk))
        yield splitter.feed(chunk)
    yield splitter.feed(b"", final=True)
