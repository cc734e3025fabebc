"""Runs one script: streams its output, keeps its time limit, and ends its whole tree when it must."""

import codecs
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from lbs.ingest.process_tree import ProcessTree

MAX_LINE = 2**20
_POLL_SECONDS = 0.1
_QUEUED_CHUNKS = 8
# Longer than any secret, so that one which the cut of a line splits in two is left out whole.
_CUT_MARGIN = 2**14

Chunks = queue.Queue[tuple[str, bytes]]


@dataclass(frozen=True)
class Ending:
    code: int
    stopped: Literal["timeout", "interrupt"] | None


@contextmanager
def interruptions() -> Iterator[threading.Event]:
    """Turns Ctrl-C and its kin into an event, so that a run can end its scripts and still report."""
    event = threading.Event()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda *_: event.set()) for number in heeded}
    try:
        yield event
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run_process(
    command: list[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stop: threading.Event,
    redact: Callable[[str], str],
    write: Callable[[str, str], None],
) -> Ending:
    """`write` gets a stream's name and redacted text. What a script leaves running when it ends by itself stays."""
    pipe = subprocess.PIPE
    child = subprocess.Popen(
        command,
        0,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    )
    tree, chunks, done = ProcessTree(child), Chunks(_QUEUED_CHUNKS), threading.Event()
    streams = {name: _Lines(redact) for name in ("stdout", "stderr")}
    for name in streams:
        threading.Thread(target=_pump, args=(name, getattr(child, name), chunks, done), daemon=True).start()

    def pass_on(wait: float) -> bool:
        try:
            name, data = chunks.get(timeout=wait)
        except queue.Empty:
            return False
        write(name, streams[name].feed(data) if data else streams.pop(name).close())
        return True

    deadline = time.monotonic() + timeout
    stopped: Literal["timeout", "interrupt"] | None = None
    try:
        while child.poll() is None:
            tree.watch()
            if stop.is_set() or time.monotonic() > deadline:
                stopped = "interrupt" if stop.is_set() else "timeout"
                tree.end()
            pass_on(_POLL_SECONDS if streams else 0.01)
        # A server that the script left behind may hold the pipes open, and go on writing, for ever.
        for _ in range(_QUEUED_CHUNKS + 6):
            if not streams or not pass_on(0.5):
                break
        for name, lines in streams.items():
            write(name, lines.close())
    finally:
        done.set()
        if child.poll() is None:
            tree.end()
    return Ending(child.wait(), stopped)


def _pump(name: str, pipe: IO[bytes], chunks: Chunks, done: threading.Event) -> None:
    data = b"."
    with pipe:
        while data:
            data = pipe.read(2**16)
            while not done.is_set():
                with suppress(queue.Full):
                    chunks.put((name, data), timeout=_POLL_SECONDS)
                    break


class _Lines:
    """Redacts whole lines only, since a secret may arrive in two pieces."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""
        self._skipping = False

    def feed(self, data: bytes) -> str:
        text = self._held + self._decoder.decode(data)
        if self._skipping:
            _, newline, text = text.partition("\n")
            self._skipping = not newline
        end = max(text.rfind("\n"), text.rfind("\r")) + 1
        # A private key spans lines, and is known only by the first of them.
        key = text.rfind("PRIVATE KEY", 0, end)
        start = text.rfind("\n", 0, max(key, 0)) + 1
        if key >= 0 and "-----BEGIN" in text[max(start, key - 30) : key] and end - key < _CUT_MARGIN:
            end = start
        ready, self._held = self._redact(text[:end]), text[end:]
        if len(self._held) > MAX_LINE:
            ready += self._redact(self._held)[:-_CUT_MARGIN] + " [lbs: the rest of this line is left out]\n"
            self._held, self._skipping = "", True
        return ready

    def close(self) -> str:
        return self._redact(self._held + self._decoder.decode(b"", final=True))
