"""Redacts a supervised process's output, stores it as a log, and passes it on."""

import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from lbs.capture.signals import STOP_REQUESTS
from lbs.capture.streams import STREAMS, arrival_time
from lbs.capture.supervisor import Supervisor
from lbs.errors import FileError
from lbs.normalize.headers import ESCAPES
from lbs.report.escape import without_ci_commands
from lbs.scanning.plan import ScanPlan
from lbs.scanning.redacted_copy import LineRedactor
from lbs.secrets.redactor import Redactor

EXITED = "The process exited with code"
_text = pl.col("text")


class StreamRedactor:
    """Redacts batches of lines. Each stream has its own state, since a secret may span several of its lines."""

    def __init__(self, redactor: Redactor, *, is_log: bool) -> None:
        self._streams = {name: LineRedactor(redactor, is_log=is_log) for name in STREAMS}

    def redact(self, batch: pl.DataFrame) -> pl.DataFrame:
        parts = batch.with_row_index().partition_by("stream")
        parts = [part.with_columns(self._streams[part["stream"][0]].lines(part["text"])) for part in parts]
        return pl.concat(parts).sort("index")


def stream_chunks(batch: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Joins consecutive lines of one stream, and yields the stream's name with that text."""
    chunks = batch.group_by("stream", chunk=pl.col("stream").rle_id(), maintain_order=True)
    yield from chunks.agg((_text + pl.col("ending")).str.join()).drop("chunk").iter_rows()


class Echo:
    """Shows redacted output. `targets` maps a stream's name to where it is shown."""

    def __init__(self, targets: Mapping[str, IO[bytes]]) -> None:
        self._targets = dict(targets)
        self._mid_line: set[str] = set()

    def pass_on(self, batch: pl.DataFrame) -> None:
        for stream, text in stream_chunks(batch) if self._targets else ():
            self._show(stream, without_ci_commands(text))
            self._mid_line = self._mid_line - {stream} if text.endswith("\n") else self._mid_line | {stream}

    def end_line(self) -> None:
        """Ends an unfinished line, so that a report does not start in the middle of it."""
        for stream in self._mid_line:
            self._show(stream, "\n")

    def _show(self, stream: str, text: str) -> None:
        if target := self._targets.get(stream):
            try:
                target.write(text.encode())
                target.flush()
            except OSError:  # Our reader has gone, as `head` does.
                del self._targets[stream]


class Recording:
    """Writes output in the log format of a container runtime, which a scan reads like any other log.

    `echo` maps a stream's name to where it is shown. `ready` is set once `ready_text` has been printed.
    """

    def __init__(
        self, path: Path, plan: ScanPlan, echo: Mapping[str, IO[bytes]], ready_text: str | None = None
    ) -> None:
        self.path = path
        self.losses: list[str] = []
        self.ready = threading.Event()
        self._ready_text = ready_text
        self._echo = Echo(echo)
        self._redactor = StreamRedactor(plan.redactor, is_log=True)
        # A BOM outranks --encoding, which is the process's and not this file's.
        self._bom = "" if plan.encoding.name == "utf-8" else "\ufeff"
        self._lock = threading.RLock()
        self._recorder: threading.Thread | None = None
        self._begin()

    def start(self, process: Supervisor) -> None:
        """Records the process's output in the background, and then how it ended."""
        self._recorder = threading.Thread(target=self._record, args=(process,), daemon=True)
        self._recorder.start()

    def wait(self) -> None:
        """Waits until the process is over and recorded. Short waits let signal handlers run on any system."""
        while self._recorder and self._recorder.is_alive():
            self._recorder.join(0.02)

    def note(self, text: str) -> None:
        try:
            self._append(f"{arrival_time()} stderr F [lbs] {text}\n")
        except FileError as error:
            self._lose(f"{text} That was not stored. {error}")

    def end_line(self) -> None:
        self._echo.end_line()

    def add(self, batch: pl.DataFrame) -> None:
        """Records a batch of lines. It never raises, since a process that is not read would hang."""
        try:
            self._store(batch)
        except Exception as error:  # noqa: BLE001
            cause = error if isinstance(error, FileError) else type(error).__name__
            self._lose(f"Some output was not stored. {cause}")

    def continue_in(self, path: Path) -> None:
        with self._lock:
            self.path = path
            self._begin()

    def move_to(self, path: Path) -> None:
        with self._lock, _writing(path):
            self.path = Path(shutil.move(self.path, path))

    def _begin(self) -> None:
        """Writes a first line, which tells a later scan that an otherwise empty log was really captured."""
        with _writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self._append(f"{self._bom}{arrival_time()} stdout F [lbs] Output is captured from here on.\n")

    def _record(self, process: Supervisor) -> None:
        for batch in process.streams.batches():
            self.add(batch)
            if process.streams.lines_left_out:
                process.streams.lines_left_out = 0
                self._lose(f"A line was too long to check, and was left out of {self.path.name}.")
        if ending := _abnormal_ending(process):
            self.note(ending)
        if not process.stopped_whole:
            self.note("The process could not be stopped whole: something that it started still runs.")

    def _store(self, batch: pl.DataFrame) -> None:
        batch = self._redactor.redact(batch)
        self._echo.pass_on(batch)
        self._append(batch.select(pl.format("{} {} F {}\n", "arrival", "stream", "text").str.join()).item())
        if self._ready_text and not self.ready.is_set():
            plain = _text.str.replace_all(ESCAPES, "").str.to_lowercase()
            if batch.select(plain.str.contains(self._ready_text.lower(), literal=True).any()).item():
                self.ready.set()

    def _append(self, text: str) -> None:
        with self._lock, _writing(self.path), self.path.open("ab") as file:
            file.write(text.encode(errors="replace"))

    def _lose(self, reason: str) -> None:
        if reason not in self.losses:
            self.losses.append(reason)


def _abnormal_ending(process: Supervisor) -> str | None:
    """Describes how the process ended, unless that was normal or asked for. A service must not exit unasked."""
    if process.ended_by:
        return "It did not stop in time after the signal, so lbs ended it."
    code, sent = process.exit_code, process.signals_sent
    # A program may answer one request to stop by sending itself another.
    expected = sent | ({signal.SIGINT, signal.SIGTERM} if sent else set())
    if code < 0 and -code not in expected:
        names = {int(each): each.name for each in signal.Signals}
        return f"The process was killed by signal {names.get(-code, -code)}."
    if not process.foreground and not sent:
        return f"{EXITED} {code} while it was needed."
    if code > 0 and sent.isdisjoint(STOP_REQUESTS):
        return f"{EXITED} {code}."
    return None


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(path, None, f"cannot be written: {error.strerror}. Choose another folder.") from error
