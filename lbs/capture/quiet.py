"""Waits at the end of a run until its logs have stopped growing, because faults come late."""

import threading
from collections.abc import Callable
from time import monotonic  # A test under the pytest plugin may patch the time module.

# A log that never rests, such as one with a heartbeat, is waited for this many quiet periods.
MAX_PERIODS = 4
_POLL_SECONDS = 0.05


def wait_for_quiet(state: Callable[[], object], seconds: float, stop: threading.Event | None = None) -> None:
    """Returns once `state()`, such as the logs' sizes, has not changed for `seconds`, or `stop` is set."""
    stop = stop or threading.Event()
    last, changed = state(), monotonic()
    deadline = changed + seconds * MAX_PERIODS
    while (left := min(changed + seconds, deadline) - monotonic()) > 0:
        if stop.wait(min(left, _POLL_SECONDS)):
            return
        if (current := state()) != last:
            last, changed = current, monotonic()
