"""A child process with all that it starts."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

_LOOK_SECONDS = 0.2
_GRACE_SECONDS = 2
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, makes a daemon that detaches itself our child instead of init's."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


@contextmanager
def dying_with_us(group: int) -> Iterator[None]:
    """No handler of ours runs on SIGKILL, so a shell waits for the end of a pipe that we hold."""
    if sys.platform == "win32":
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read _; kill -TERM -{group}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            yield
        finally:
            shell.kill()


class ProcessTree:
    """Remembers descendants, because browsers leave the process group and orphans leave the tree.

    With `only_child`, any other child of ours is an adopted orphan of this tree.
    """

    def __init__(self, child: "subprocess.Popen[bytes]", only_child: bool = False) -> None:
        self._child = child
        self._only_child = only_child
        self._members = {psutil.Process(child.pid)}
        self._next_look = 0.0

    def watch(self) -> None:
        if time.monotonic() >= self._next_look:
            self._look()
            self._next_look = time.monotonic() + _LOOK_SECONDS

    def end(self) -> list[int]:
        """Returns the ids of the processes that outlived even SIGKILL."""
        for force in (False, True):
            self._look()
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(self._child.pid, signal.SIGKILL if force else signal.SIGTERM)
            for member in self._members:
                with suppress(psutil.Error):
                    (member.kill if force else member.terminate)()
            deadline = time.monotonic() + _GRACE_SECONDS
            while any(map(_alive, self._members)) and time.monotonic() < deadline:
                time.sleep(0.02)
        self._child.wait()
        self._look()
        return sorted(member.pid for member in self._members)

    def _look(self) -> None:
        for orphan in psutil.Process().children() if self._only_child else ():
            if _alive(orphan):
                self._members.add(orphan)
            elif orphan.pid != self._child.pid:
                with suppress(psutil.Error):
                    orphan.wait(0)
        found: set[psutil.Process] = set()
        for member in sorted(filter(_alive, self._members), key=lambda process: process.pid):
            if member not in found:
                with suppress(psutil.Error):
                    found |= {member, *member.children(recursive=True)}
        self._members = found


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
