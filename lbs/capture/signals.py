"""Handles signals for the length of a block."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


def _available(*names: str) -> frozenset[int]:
    return frozenset(getattr(signal, name) for name in names if hasattr(signal, name))


INTERRUPTS = _available("SIGINT", "SIGTERM", "SIGHUP")
STOP_REQUESTS = INTERRUPTS | _available("SIGQUIT")
FORWARDED = STOP_REQUESTS | _available("SIGUSR1", "SIGUSR2")


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int], None]) -> Iterator[None]:
    """Calls `handler` with each of these signals. One that is ignored, as under `nohup`, stays ignored."""
    handled = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, lambda sent, _: handler(sent)) for number in handled}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


@contextmanager
def interruptions() -> Iterator[threading.Event]:
    """Yields an event that Ctrl-C, SIGTERM or SIGHUP sets, so that a run can end its scripts and still report."""
    event = threading.Event()
    with handling(INTERRUPTS, lambda _: event.set()):
        yield event
