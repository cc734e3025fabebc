"""The flags of every command that reads logs, declared once."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from lbs.cli.flag_group import Command, flag_group
from lbs.results import SOURCES
from lbs.scanning.options import ScanOptions


def _flag(kind: Any, text: str, metavar: str) -> Any:
    return Annotated[kind | None, typer.Option(help=text, metavar=metavar)]


LOGS = {
    "backend_log": _flag(list[str], "The backend's log: a file, a glob, or - for stdin. May repeat.", "FILE"),
    "frontend_log": _flag(list[str], "The dev server's output. May repeat.", "FILE"),
    "console_log": _flag(list[str], "The browser's console. May repeat.", "FILE"),
    "network_log": _flag(list[str], "The browser's requests, as lines or HAR. May repeat.", "FILE"),
    "evidence_dir": _flag(Path, "A run's folder. Its logs are read, and its result gives the window.", "DIR"),
    "no_auto_log": Annotated[bool, typer.Option("--no-auto-log", help="Read no log that was not named.")],
}
WINDOW = {
    "since": _flag(str, "The window's start: ISO 8601, 10m, yesterday 18:00.", "TIME"),
    "until": _flag(str, "The window's end, inclusive.", "TIME"),
    "tail_lines": _flag(int, "Only the last N lines of each log's window.", "N"),
}
READING = {
    "tz": _flag(str, "The zone of stamps that name none: Asia/Shanghai, +08:00.", "ZONE"),
    "encoding": _flag(str, "The encoding of logs without a BOM. Default: utf-8.", "NAME"),
    "rules": _flag(list[str], "A file or folder of your own rules. May repeat.", "PATH"),
}
PATTERNS = {
    "success_pattern": _flag(list[str], "Text that should occur. Split at , and |. May repeat.", "TEXT"),
    "failure_pattern": _flag(list[str], "Text that fails the run. Split at , and |. May repeat.", "TEXT"),
    "expected_failure": _flag(list[str], "A kind, id, fingerprint or text to excuse. May repeat.", "TEXT"),
}
ALL = LOGS | WINDOW | READING | PATTERNS


def takes_scan_options(flags: dict[str, Any] = ALL) -> Callable[[Command], Command]:
    """Shows typer these flags in place of the command's `request` parameter."""
    return flag_group("request", flags, _request)


def _request(values: dict[str, Any]) -> ScanOptions:
    plain: dict[str, Any] = {name: values.get(name) for name in ("evidence_dir", *WINDOW, "tz", "encoding")}
    plain |= {f"{name}s": _pieces(values.get(name) or []) for name in PATTERNS}
    return ScanOptions(
        logs={source: paths for source in SOURCES if (paths := values.get(f"{source}_log"))},
        auto_log=not values.get("no_auto_log"),
        rules=values.get("rules") or (),
        **plain,
    )


def _pieces(patterns: list[str]) -> list[str]:
    pieces = (piece for pattern in patterns for piece in re.split(r"(?<!\\)[,|]", pattern))
    return [re.sub(r"\\([,|])", r"\1", piece.strip()) for piece in pieces if piece.strip()]
