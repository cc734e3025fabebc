"""Works on several blocks at once. Polars releases the GIL while it computes, so threads suffice."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from itertools import islice
from typing import ParamSpec, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
# Each worker holds a block, and the stages that must go in order keep no more than this busy.
_WORKERS = min(os.cpu_count() or 1, 3)


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Makes the next item while the caller works on this one."""
    item = next(items, None)
    with ThreadPoolExecutor(1) as pool:
        while item is not None:
            coming = pool.submit(next, items, None)
            yield item
            item = coming.result()


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], *, are_many: bool = False
) -> Iterator[Result]:
    """Maps in order, a few items ahead. Most logs are one block, so the first gets no thread unless they `are_many`."""
    items = iter(items)
    yield from map(work, islice(items, 0 if are_many else 1))
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(_WORKERS) as pool:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) >= _WORKERS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def keeping_patterns(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Runs a function on threads of its own, so that its patterns stay compiled from one call to the next.

    Polars keeps 32 patterns for each thread, and a scan uses several times as many.
    """
    idle: deque[ThreadPoolExecutor] = deque()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=idle.clear)

    @wraps(function)
    def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            thread = idle.pop()
        except IndexError:
            thread = ThreadPoolExecutor(1)
        try:
            return thread.submit(copy_context().run, partial(function, *arguments, **keywords)).result()
        finally:
            idle.append(thread)

    return run
