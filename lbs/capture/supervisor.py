"""Starts and supervises one process: a case's script, a service, or the command of `log run` or `check`."""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

import webencodings

from lbs.capture.process_tree import ProcessTree, adopt_orphans, ended_with_us
from lbs.capture.streams import Streams

GRACE_SECONDS = 10
_SECOND_REQUEST_GRACE_SECONDS = 1
_POLL_SECONDS = 0.02


class Supervisor:
    """Starts a command, or raises OSError, and ends it at its deadline or when `stop` is set.

    The caller must read `streams.batches()` to the end. By then the process is over, and the attributes say how.

    A `foreground` command reads our stdin, and every further child that we get is taken for its orphan.
    With `keep_leftovers`, whatever the command started stays if it exits by itself, or if lbs is killed.
    `linger` is called once it has exited by itself, while what it started still runs.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: Path | None = None,
        encoding: webencodings.Encoding = webencodings.UTF8,
        timeout: float = math.inf,
        stop: threading.Event | None = None,
        foreground: bool = False,
        keep_leftovers: bool = False,
        linger: Callable[[], None] | None = None,
    ) -> None:
        self.foreground = foreground
        self.signals_sent: set[int] = set()
        # Why lbs ended the process. None if it exited by itself.
        self.ended_by: Literal["timeout", "interrupt"] | None = None
        self._stop = stop or threading.Event()
        self._keep_leftovers = keep_leftovers
        self._linger = linger
        self._survivors: list[int] = []
        self._over = threading.Event()
        earlier = adopt_orphans() if foreground else None
        self._child = subprocess.Popen(
            command,
            bufsize=0,
            cwd=cwd,
            env=env,
            stdin=None if foreground else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self._deadline = time.monotonic() + timeout
        self._watchdog = ExitStack()
        if not keep_leftovers:
            self._watchdog.enter_context(ended_with_us(self._child.pid))
        self._tree = ProcessTree(self._child, earlier)
        self.streams = Streams(self._child, encoding)
        # A thread keeps the deadline, so that a slow reader of the output cannot delay it.
        threading.Thread(target=self._supervise, daemon=True).start()

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    @property
    def exit_code(self) -> int:
        """The exit code, or the negated number of the signal that killed the process."""
        return self._child.wait()

    @property
    def shell_code(self) -> int:
        """The exit code as a shell gives it: 128 plus the number of a signal."""
        return self.exit_code if self.exit_code >= 0 else 128 - self.exit_code

    @property
    def stopped_whole(self) -> bool:
        """Whether everything that the process started has ended too."""
        return self.streams.ended and not self._survivors

    def send(self, number: int) -> None:
        """Sends a signal. SIGINT and SIGTERM start the grace period, and a second one shortens it.

        SIGINT reaches the whole group, as from a terminal. Other signals reach only the command itself.
        """
        if not self.running:
            return
        self.signals_sent.add(number)
        if number in (signal.SIGINT, signal.SIGTERM):
            # A wrapper such as `timeout` delivers one signal twice at once, which is not a second request.
            repeated = self._deadline - time.monotonic() < GRACE_SECONDS - 0.5
            grace = _SECOND_REQUEST_GRACE_SECONDS if repeated else GRACE_SECONDS
            self._deadline = min(self._deadline, time.monotonic() + grace)
        with suppress(OSError):
            if sys.platform != "win32":
                (os.killpg if number == signal.SIGINT else os.kill)(self._child.pid, number)
            elif number != signal.SIGINT:  # The console has already sent it Ctrl-C.
                self._child.terminate()

    def end(self) -> None:
        """Ends the process now if it still runs, and waits for that."""
        self._deadline = -math.inf
        self._over.wait()

    def _supervise(self) -> None:
        try:
            with self._watchdog:
                while not self.ended_by and self.running:
                    self._tree.watch()
                    if self._stop.wait(_POLL_SECONDS):
                        self.ended_by = "interrupt"
                    elif time.monotonic() > self._deadline and self.running:
                        self.ended_by = "timeout"
                if self._linger and not self.ended_by:
                    self._linger()
            if self.ended_by or not self._keep_leftovers:
                self._survivors = self._tree.end()
        finally:
            self._over.set()
            self.streams.close()
