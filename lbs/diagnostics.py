"""Our own log on stderr. Silent, and free of structlog's import, until `enable` is called."""

import sys
from typing import Any

_logger: Any = None


def enable(as_json: bool) -> None:
    import structlog

    global _logger
    renderer = structlog.processors.JSONRenderer() if as_json else structlog.dev.ConsoleRenderer(colors=False)
    steps: list[Any] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), renderer]
    _logger = structlog.wrap_logger(structlog.PrintLogger(sys.stderr), steps)


def note(event: str, **figures: str | float) -> None:
    """Pass no log text here: it may hold a secret."""
    if _logger:
        _logger.info(event, **figures)
