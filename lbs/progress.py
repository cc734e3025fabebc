"""Shows a bar on the terminal while a large log is read. rich is imported only then."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LARGE_BYTES = 32 * 2**20
_enabled = ContextVar("progress", default=False)


@contextmanager
def enabled() -> Iterator[None]:
    """Shows a bar for what this thread reads inside the block. Other threads show none, so bars never overlap."""
    token = _enabled.set(True)
    try:
        yield
    finally:
        _enabled.reset(token)


@contextmanager
def of_reading(total: int, packed: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the number of bytes just read. A packed file has no known total."""
    if not _enabled.get() or total * (10 if packed else 1) < _LARGE_BYTES:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Reading", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None if packed else total)
        yield lambda count: bar.advance(task, count)
