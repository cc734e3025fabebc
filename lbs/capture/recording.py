"""Chains a process's streams and redaction: the stored copy, and the output that is passed on."""

import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from lbs.capture.streams import STREAMS, Streams, arrival_time
from lbs.errors import FileError
from lbs.normalize.headers import ESCAPES
from lbs.report.escape import without_ci_commands
from lbs.scanning.plan import ScanPlan
from lbs.scanning.redacted_copy import LineRedactor
from lbs.secrets.redactor import Redactor

_text = pl.col("text")


def cleaners(redactor: Redactor, *, is_log: bool) -> dict[str, LineRedactor]:
    """One for each stream, since a secret may span a stream's lines."""
    return {name: LineRedactor(redactor, is_log=is_log) for name in STREAMS}


def clean_batch(batch: pl.DataFrame, per_stream: Mapping[str, LineRedactor]) -> pl.DataFrame:
    parts = batch.with_row_index().partition_by("stream")
    parts = [part.with_columns(per_stream[part["stream"][0]].lines(part["text"])) for part in parts]
    return pl.concat(parts).sort("index")


def in_turns(batch: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """A stream's name and its text, for each turn that the streams took."""
    turns = batch.group_by("stream", turn=pl.col("stream").rle_id(), maintain_order=True)
    yield from turns.agg((_text + pl.col("ending")).str.join()).drop("turn").iter_rows()


class Recording:
    """Writes lines in the layout of a container runtime, which the pipeline reads like any other log."""

    def __init__(
        self, path: Path, plan: ScanPlan, echo: Mapping[str, IO[bytes]], sought: str | None = None
    ) -> None:
        self.path = path
        self.losses: list[str] = []
        # Set once the sought text has been printed.
        self.found = threading.Event()
        self._sought = sought
        self._echo = dict(echo)
        self._mid_line: set[str] = set()
        self._cleaners = cleaners(plan.redactor, is_log=True)
        # A BOM outranks --encoding, which is the process's and not this file's.
        self._bom = "" if plan.encoding.name == "utf-8" else "\ufeff"
        self._lock = threading.RLock()
        self._begin()

    def take(self, streams: Streams) -> None:
        """Returns once the streams are closed."""
        for batch in streams.batches():
            try:
                self._take(batch)
            except Exception as error:  # noqa: BLE001 - a process that is not read would hang
                cause = error if isinstance(error, FileError) else type(error).__name__
                self._lose(f"Some output was not stored. {cause}")
            if streams.lines_left_out:
                streams.lines_left_out = 0
                self._lose(f"A line was too long to check, and was left out of {self.path.name}.")

    def note(self, text: str) -> None:
        try:
            self._append(f"{arrival_time()} stderr F [lbs] {text}\n")
        except FileError as error:
            self._lose(f"{text} That was not stored. {error}")

    def end_line(self) -> None:
        """So that a report does not start in the middle of the process's last line."""
        for stream in self._mid_line:
            self._show(stream, "\n")

    def continue_in(self, path: Path) -> None:
        with self._lock:
            self.path = path
            self._begin()

    def move_to(self, path: Path) -> None:
        with self._lock, _writing(path):
            self.path = Path(shutil.move(self.path, path))

    def _begin(self) -> None:
        """The first line also shows a later scan that silence here was the process's own."""
        with _writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self._append(f"{self._bom}{arrival_time()} stdout F [lbs] Output is captured from here on.\n")

    def _take(self, batch: pl.DataFrame) -> None:
        batch = clean_batch(batch, self._cleaners)
        if self._echo:
            self._pass_on(batch)
        self._append(batch.select(pl.format("{} {} F {}\n", "arrival", "stream", "text").str.join()).item())
        if self._sought and not self.found.is_set():
            plain = _text.str.replace_all(ESCAPES, "").str.to_lowercase()
            if batch.select(plain.str.contains(self._sought.lower(), literal=True).any()).item():
                self.found.set()

    def _pass_on(self, batch: pl.DataFrame) -> None:
        for stream, text in in_turns(batch):
            self._show(stream, without_ci_commands(text))
            self._mid_line = self._mid_line - {stream} if text.endswith("\n") else self._mid_line | {stream}

    def _show(self, stream: str, text: str) -> None:
        if target := self._echo.get(stream):
            try:
                target.write(text.encode())
                target.flush()
            except OSError:  # Our reader has gone, as `head` does.
                del self._echo[stream]

    def _append(self, text: str) -> None:
        with self._lock, _writing(self.path), self.path.open("ab") as file:
            file.write(text.encode(errors="replace"))

    def _lose(self, reason: str) -> None:
        if reason not in self.losses:
            self.losses.append(reason)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(path, None, f"cannot be written: {error.strerror}. Choose another folder.") from error
