"""Finds the processes that a case's scripts left running."""

import sys
from contextlib import suppress

import psutil

from lbs.capture.process_tree import adopt_orphans
from lbs.workspace.assets import Case


class Leftovers:
    """Make it just before the scripts start. What they leave behind, daemons too, then becomes our child."""

    def __init__(self, case: Case) -> None:
        self._watching = sys.platform == "linux" and any(each.left_running for each in case.criteria)
        if self._watching:
            adopt_orphans()
            self._earlier = set(psutil.Process().children(recursive=True))

    def names(self) -> list[str] | None:
        """None unless a criterion asks, and the system can tell."""
        if not self._watching:
            return None
        names = []
        for process in set(psutil.Process().children()) - self._earlier:
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    names.append(f"{process.name()} (pid {process.pid})")
        return sorted(names)
