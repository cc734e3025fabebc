"""Lets a command finish its work, and exit with its own code, when a standard stream is closed or full."""

import errno
import io
import os
import sys
from typing import Any, TextIO

_GONE = (errno.EPIPE, errno.EBADF, errno.ECONNRESET, errno.EINVAL)  # Windows reports a closed pipe as EINVAL.


class _Output(io.FileIO):
    """Discards what is written once the reader has gone, or a write has failed."""

    reader_gone = False
    # Why output that someone wanted was lost, such as a full disk.
    failure: str | None = None

    def write(self, data: Any) -> int:
        if self.failure:
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in _GONE:
                self.failure = error.strerror
            self.reader_gone = True
            return len(data)


def prepare() -> None:
    # Otherwise the next file that is opened would take a closed stream's number, and receive its output.
    while (number := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(number, True)
    os.close(number)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout, sys.stderr = _tolerant(sys.stdout, 1), _tolerant(sys.stderr, 2)


def stdout_has_no_reader() -> bool:
    return bool((raw := _raw_stdout()) and raw.reader_gone)


def stdout_failure() -> str | None:
    """Writes what is still buffered, and says why stdout did not take it all, if it did not."""
    if not (raw := _raw_stdout()):
        return None
    sys.stdout.flush()
    return raw.failure


def _raw_stdout() -> _Output | None:
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return raw if isinstance(raw, _Output) else None


def _tolerant(stream: TextIO | None, number: int) -> TextIO:
    if stream is not None and not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream is not None and stream.isatty():
        stream.reconfigure(encoding="utf-8", errors="replace")
        return stream
    by_line = stream is not None and (stream.line_buffering or stream.write_through)
    buffer = io.BufferedWriter(_Output(number, "w", closefd=False))
    return io.TextIOWrapper(buffer, "utf-8", "replace", line_buffering=by_line)
