"""The log of lbs itself, which `--verbose` writes to stderr. structlog is imported only then."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_logger: ContextVar[Any] = ContextVar("logger", default=None)


@contextmanager
def enabled(as_json: bool) -> Iterator[None]:
    """Writes the notes that this thread makes inside the block."""
    import structlog

    renderer = structlog.processors.JSONRenderer() if as_json else structlog.dev.ConsoleRenderer(colors=False)
    steps: list[Any] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), renderer]
    token = _logger.set(structlog.wrap_logger(structlog.PrintLogger(sys.stderr), steps))
    try:
        yield
    finally:
        _logger.reset(token)


def note(event: str, **figures: str | float) -> None:
    """Logs an event. Never pass it text from a user's log, which may hold a secret."""
    if logger := _logger.get():
        logger.info(event, **figures)
