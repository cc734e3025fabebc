"""A process's output as batches of whole lines, each with its stream and the time when it arrived."""

import queue
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import IO, NamedTuple

import polars as pl
import webencodings

STREAMS = ("stdout", "stderr")
MAX_LINE_CHARACTERS = 8 * 2**20
LINE_LEFT_OUT = f"[lbs] A line of over {MAX_LINE_CHARACTERS // 2**20} MiB was left out."
_READ_BYTES = 2**16
_QUEUED_READS = 64
_GATHER_SECONDS = 0.02


class _Piece(NamedTuple):
    stream: str
    arrival: str
    text: str


def arrival_time() -> str:
    return datetime.now().astimezone().isoformat(timespec="microseconds")


class Streams:
    """Reads stdout and stderr in threads, so that the pipes stay empty. A bounded queue limits the memory."""

    def __init__(self, child: "subprocess.Popen[bytes]", encoding: webencodings.Encoding) -> None:
        self.lines_left_out = 0
        # Set by `close`. It stays False if some other process still holds a pipe.
        self.ended = False
        self._pieces = queue.Queue[_Piece | None](_QUEUED_READS)
        self._reads_left = float("inf")
        self._readers = [
            threading.Thread(target=self._read, args=(name, getattr(child, name), encoding), daemon=True)
            for name in STREAMS
        ]
        for reader in self._readers:
            reader.start()

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yields tables with the columns `stream`, `arrival`, `text` and `ending`, until `close` is called."""
        while True:
            pieces = [self._pieces.get()]
            if self._pieces.qsize() < _QUEUED_READS // 2:
                time.sleep(_GATHER_SECONDS)
            with suppress(queue.Empty):
                while len(pieces) < _QUEUED_READS:
                    pieces.append(self._pieces.get_nowait())
            if any(pieces):
                yield _lines([piece for piece in pieces if piece])
            for _ in pieces:
                self._pieces.task_done()
            if None in pieces:
                return

    def close(self) -> None:
        """Waits until what the ended processes wrote has been read, and then ends the batches."""
        self._reads_left = 2 * _QUEUED_READS
        for reader in self._readers * 10:
            reader.join(0.1)
            self._pieces.join()
        self.ended = self._reads_left > 0 and not any(reader.is_alive() for reader in self._readers)
        self._reads_left = 0
        self._pieces.put(None)

    def _read(self, name: str, pipe: IO[bytes], encoding: webencodings.Encoding) -> None:
        """Queues whole lines only, since a secret may arrive in two reads. A lone CR ends a line too."""
        decoder = webencodings.IncrementalDecoder(encoding)
        held, skipping, data = "", False, b"."
        with pipe:
            while data and self._reads_left > 0:
                data = pipe.read(_READ_BYTES)
                self._reads_left -= 1
                text = decoder.decode(data, not data)
                if skipping:
                    _, newline, text = text.partition("\n")
                    skipping = not newline
                end = max(text.rfind("\n"), text.rfind("\r")) + 1
                whole, held = (held + text[:end], text[end:]) if end or not data else ("", held + text)
                if not data:
                    whole += held
                elif len(held) > MAX_LINE_CHARACTERS:
                    whole, held, skipping = f"{LINE_LEFT_OUT}\n", "", True
                    self.lines_left_out += 1
                if whole:
                    self._pieces.put(_Piece(name, arrival_time(), whole))
            # A server that a script left running would die of a closed pipe.
            while data:
                data = pipe.read(_READ_BYTES)


def _lines(pieces: list[_Piece]) -> pl.DataFrame:
    text = pl.col("text")
    bare = text.str.strip_chars_end("\r\n")
    lines = text.str.split("\n", inclusive=True)
    if any("\r" in piece.text for piece in pieces):
        lines = text.str.extract_all(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
    return (
        pl.DataFrame(dict(zip(_Piece._fields, zip(*pieces, strict=True), strict=True)))
        .with_columns(lines)
        .explode("text")
        .with_columns(text=bare, ending=text.str.strip_prefix(bare))
    )
