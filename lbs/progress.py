"""A bar on the terminal while a large log is read. Off, and free of rich's import, until `enable` is called."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LARGE_BYTES = 32 * 2**20
_enabled = False


def enable() -> None:
    global _enabled
    _enabled = True


@contextmanager
def of_reading(total: int, packed: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the number of bytes just read. What a packed file holds is not known."""
    in_batch = threading.current_thread() is not threading.main_thread()
    if not _enabled or in_batch or total * (10 if packed else 1) < _LARGE_BYTES:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Reading", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None if packed else total)
        yield lambda count: bar.advance(task, count)
