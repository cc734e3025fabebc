"""Runs a command with its output recorded, and leaves nothing of it behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import webencodings

from lbs.capture.process_tree import ProcessTree, dying_with_us
from lbs.capture.recording import Recording
from lbs.capture.streams import Streams
from lbs.ingest.discovery import CAPTURED

EXITED = "The process exited with code"
GRACE_SECONDS = 10
_STOP_SIGNALS = {getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")}
_HURRIED_SECONDS = 1
_PROBE = Path(__file__).absolute().parent / "probe"


def captured_env(env: Mapping[str, str], probe: bool) -> dict[str, str]:
    """Python buffers what it prints into a pipe, which would falsify arrival times."""
    search = os.pathsep.join(filter(None, (str(_PROBE), env.get("PYTHONPATH"))))
    return {"PYTHONUNBUFFERED": "1", **env, **({"PYTHONPATH": search} if probe else {})}


def unused_log(folder: Path, stem: str) -> Path:
    names = (f"{stem}{f'.{number}' if number > 1 else ''}{CAPTURED}" for number in count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))


class Capture:
    """Raises OSError if the command cannot be started. `finish` must be called."""

    def __init__(
        self,
        command: Sequence[str],
        recording: Recording,
        *,
        env: Mapping[str, str],
        encoding: webencodings.Encoding,
        cwd: Path | None = None,
        foreground: bool = False,
    ) -> None:
        """A command in the foreground is our only child, reads our stdin, and may exit when it likes."""
        self.recording = recording
        self.signals_sent: set[int] = set()
        self.stopped_whole = False
        self._foreground = foreground
        self._deadline = float("inf")
        self._child = child = subprocess.Popen(
            command,
            0,
            cwd=cwd,
            env=env,
            stdin=None if foreground else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self._tie = ExitStack()
        self._tie.enter_context(dying_with_us(child.pid))
        self._tree = ProcessTree(child, only_child=foreground)
        self._streams = Streams(child, encoding)
        self._recorder = threading.Thread(target=recording.take, args=(self._streams,), daemon=True)
        self._recorder.start()

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def send(self, number: int) -> None:
        """Ctrl-C reaches the whole group, as from a terminal. Other signals are the command's to hand on."""
        if not self.running:
            return
        self.signals_sent.add(number)
        if number in (signal.SIGINT, signal.SIGTERM):
            left = self._deadline - time.monotonic()
            # A wrapper such as `timeout` delivers one signal twice at once, which is no second request.
            hurried = left < GRACE_SECONDS - 0.5
            self._deadline = time.monotonic() + min(left, _HURRIED_SECONDS if hurried else GRACE_SECONDS)
        with suppress(OSError):
            if sys.platform == "win32":
                if number != signal.SIGINT:  # The console has already told it.
                    self._child.terminate()
            else:
                (os.killpg if number == signal.SIGINT else os.kill)(self._child.pid, number)

    def finish(self) -> int:
        """Waits for the command, ends what is left of it, and returns its exit code as a shell would."""
        with self._tie:
            while self.running and time.monotonic() < self._deadline:
                self._tree.watch()
                time.sleep(0.02)
        own_code = self._child.poll()
        survivors = self._tree.end()
        self.stopped_whole = self._streams.close() and not survivors
        self._recorder.join()
        if own_code is None:
            self.recording.note("It did not stop in time after the signal, so lbs ended it.")
        elif crash := self._crash(own_code):
            self.recording.note(crash)
        if not self.stopped_whole:
            self.recording.note(
                "The process could not be stopped whole: something that it started still runs."
            )
        code = self._child.wait()
        return code if code >= 0 else 128 - code

    def _crash(self, code: int) -> str | None:
        # A program may answer one request to stop by sending itself another.
        asked = self.signals_sent | ({signal.SIGINT, signal.SIGTERM} if self.signals_sent else set())
        if code < 0 and -code not in asked:
            names = {int(each): each.name for each in signal.Signals}
            return f"The process was killed by signal {names.get(-code, -code)}."
        if not self._foreground and not self.signals_sent:
            return f"{EXITED} {code} while it was needed."
        if code > 0 and self.signals_sent.isdisjoint(_STOP_SIGNALS):
            return f"{EXITED} {code}."
        return None
