"""Records what Playwright's web servers print, with one log for each of them."""

import os
import re
import threading
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
import polars as pl

from lbs.capture.recording import Recording
from lbs.capture.reporters import Reporters
from lbs.errors import FileError
from lbs.ingest.discovery import CAPTURED
from lbs.normalize.headers import ESCAPES
from lbs.scanning.plan import ScanPlan

_DEFAULT_NAME = "WebServer"
# The dot reporter leaves its marks at the start of the line.
_PREFIX = rf"^[·°×±FT]*\[{_DEFAULT_NAME}\] "
_READ_BYTES = 2**16
_READS_AT_ONCE = 64


class _Message(msgspec.Struct):
    name: str
    stream: Literal["stdout", "stderr"]
    time: float
    lines: list[str]


class WebServers:
    """The reporter's messages come through a named pipe, so that nothing is on disk before it is redacted."""

    def __init__(self, reporters: Reporters, folder: Path, plan: ScanPlan) -> None:
        self._reporters, self._folder, self._plan = reporters, folder, plan
        self._recordings: dict[str, Recording] = {}
        self._losses: set[str] = set()
        self._lock = threading.Lock()
        self._unfinished = b""
        if hasattr(os, "mkfifo"):
            os.mkfifo(reporters.server_pipe)
        else:
            reporters.server_pipe.touch()
        self._pipe = os.open(reporters.server_pipe, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))

    def read_reporter(self) -> None:
        """Records what the reporter has sent so far."""
        data = bytearray(self._unfinished)
        with suppress(BlockingIOError):
            for _ in range(_READS_AT_ONCE):
                data += os.read(self._pipe, _READ_BYTES)
        *lines, self._unfinished = bytes(data).split(b"\n")
        rows: dict[str, list[tuple[str, str, str]]] = {}
        for line in lines:
            try:
                sent = msgspec.json.decode(line, type=_Message)
            except ValueError:
                self._losses.add("Some of a web server's output arrived garbled, and was not read.")
                continue
            arrival = datetime.fromtimestamp(sent.time).astimezone().isoformat(timespec="microseconds")
            texts = (text for each in sent.lines for text in each.rstrip("\r").split("\r"))
            rows.setdefault(sent.name, []).extend((sent.stream, arrival, text) for text in texts)
        for name, batch in rows.items():
            self._record(name, pl.DataFrame(batch, ["stream", "arrival", "text"], orient="row"))

    def read_output(self, batch: pl.DataFrame) -> None:
        """Picks a server's lines out of the command's output, for a Playwright that the reporter did not reach."""
        if self._reporters.playwright_has_started():
            return
        plain = batch.with_columns(pl.col("text").str.replace_all(ESCAPES, ""))
        if (lines := plain.filter(pl.col("text").str.contains(_PREFIX))).height:
            self._record(_DEFAULT_NAME, lines.with_columns(pl.col("text").str.replace(_PREFIX, "")))

    def close(self) -> list[str]:
        """Returns what is missing from the logs."""
        self.read_reporter()
        os.close(self._pipe)
        if self._unfinished:
            self._losses.add("The end of a web server's output was cut off.")
        return [*sorted(self._losses), *(loss for each in self._recordings.values() for loss in each.losses)]

    def _record(self, name: str, batch: pl.DataFrame) -> None:
        name = re.sub(r"[^\w-]+", "-", self._plan.redactor.text(name))[:60].strip("-") or _DEFAULT_NAME
        with self._lock:
            try:
                if name not in self._recordings:
                    path = self._folder / f"backend-{name}{CAPTURED}"
                    self._recordings[name] = Recording(path, self._plan, {})
            except FileError as error:
                self._losses.add(f"A web server's output was not stored. {error}")
            else:
                self._recordings[name].add(batch)
