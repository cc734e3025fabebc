"""Tracks and ends the processes that a child process starts."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

_REFRESH_SECONDS = 0.2
_KILL_AFTER_SECONDS = 2
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> set[psutil.Process]:
    """On Linux, makes a daemon that detaches itself our child instead of init's. Returns our descendants so far."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    return set(psutil.Process().children(recursive=True))


@contextmanager
def ended_with_us(group: int) -> Iterator[None]:
    """Ends a process group if lbs is killed. No handler runs on SIGKILL, so a shell watches a pipe that we hold."""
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

    If `earlier` lists the processes that we had before, any other child of ours is an orphan of this tree.
    """

    def __init__(self, child: "subprocess.Popen[bytes]", earlier: set[psutil.Process] | None = None) -> None:
        self._child = child
        self._earlier = earlier
        self._members = {psutil.Process(child.pid)}
        self._next_refresh = 0.0

    def watch(self) -> None:
        if time.monotonic() >= self._next_refresh:
            self._refresh()
            self._next_refresh = time.monotonic() + _REFRESH_SECONDS

    def end(self) -> list[int]:
        """Terminates, and then kills, every member. Returns the ids of those that still run."""
        for force in (False, True):
            self._refresh()
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(self._child.pid, signal.SIGKILL if force else signal.SIGTERM)
            for member in self._members:
                with suppress(psutil.Error):
                    (member.kill if force else member.terminate)()
            deadline = time.monotonic() + _KILL_AFTER_SECONDS
            while any(map(_alive, self._members)) and time.monotonic() < deadline:
                time.sleep(0.02)
        self._child.wait()
        self._refresh()
        return sorted(member.pid for member in self._members)

    def _refresh(self) -> None:
        for orphan in () if self._earlier is None else _children_since(self._earlier):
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


class Leftovers:
    """Finds what scripts leave running. Create it before they start, so that their orphans become our children."""

    def __init__(self, wanted: bool) -> None:
        self._earlier = adopt_orphans() if wanted and sys.platform == "linux" else None

    def names(self) -> list[str] | None:
        """The name and id of each process. None if they were not wanted, or the system cannot tell."""
        if self._earlier is None:
            return None
        names = []
        for process in filter(_alive, _children_since(self._earlier)):
            with suppress(psutil.Error):
                names.append(f"{process.name()} (pid {process.pid})")
        return sorted(names)


def _children_since(earlier: set[psutil.Process]) -> set[psutil.Process]:
    return set(psutil.Process().children()) - earlier


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
