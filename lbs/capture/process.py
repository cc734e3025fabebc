"""Runs one script: streams its output, keeps its time limit, and ends its whole tree when it must."""

import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import webencodings

from lbs.capture.process_tree import ProcessTree

if TYPE_CHECKING:
    from lbs.secrets.redactor import Redactor

_POLL_SECONDS = 0.02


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
    redactor: "Redactor",
    write: Callable[[str, str], None],
) -> Ending:
    """`write` gets a stream's name and redacted text. What a script leaves running when it ends by itself stays."""
    from lbs.capture.recording import clean_batch, cleaners, in_turns
    from lbs.capture.streams import Streams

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
    tree, streams, per_stream = (
        ProcessTree(child),
        Streams(child, webencodings.UTF8),
        cleaners(redactor, is_log=False),
    )
    deadline = time.monotonic() + timeout
    stopped: Literal["timeout", "interrupt"] | None = None

    def supervise() -> None:
        nonlocal stopped
        try:
            while child.poll() is None:
                tree.watch()
                if stop.wait(_POLL_SECONDS) or time.monotonic() > deadline:
                    stopped = "interrupt" if stop.is_set() else "timeout"
                    tree.end()
        finally:
            streams.close()

    # In a thread, so that a slow reader of our output cannot put the time limit off.
    threading.Thread(target=supervise, daemon=True).start()
    try:
        for batch in streams.batches():
            for stream, text in in_turns(clean_batch(batch, per_stream)):
                write(stream, text)
    finally:
        if child.poll() is None:
            tree.end()
    return Ending(child.wait(), stopped)
