"""A structlog logger that appends JSON lines to a file, and flushes each one."""

import structlog


def json_logger(path, *processors):
    return structlog.wrap_logger(
        structlog.WriteLogger(path.open("a", encoding="utf-8")),
        [
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            *processors,
            structlog.processors.JSONRenderer(),
        ],
    )
