"""What stays the same when one fault happens again. A change to any of this needs a new VERSION."""

import hashlib
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import polars as pl

from lbs.rules.model import native

VERSION = "v1"
_MASKS = [
    (
        r"(?i)((?:\b(?:status(?:[ _]code)?|code|HTTP/[\d.]+|answered|returned)\W{1,3}|status of |\[response\] ))([1-5])(\d)(\d)\b",
        "${1}\x01${2}\x01${3}\x01${4}",
    ),
    (r"(?:[A-Za-z]:)?(?:[/\\][^\s/\\:'\x22]+)+[/\\]([\w.-]+\.py)\b", "${1}"),
    (r"\?[^\s'\x22]+", ""),
    (r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "#"),
    (r"(?i)((?:\b|_)id[=:] ?)[\w-]+", "${1}#"),
    (r"[A-Za-z0-9]*[A-Za-z0-9]{3}\d[A-Za-z0-9]{2,}|[A-Za-z0-9]{0,2}\d[A-Za-z0-9]{5,}|[A-Za-z0-9]{5,}\d", "#"),
    (r"(^|[^\x01])\d[\d.:,]*", "${1}#"),
    ("\x01", ""),
]
_PYTHON_FRAME = re.compile(r'File "(.+)", line (\d+)(?:,? in (\S+))?|│ (.+):(\d+) in (\S+)')
_SCRIPT_FRAME = re.compile(
    r" +at (?:(?:async )?(\S+) .*?\(|)(\S+?)(?:\?\S*)?:(\d+):\d+\)?|(\S+) @ (\S+?)(?:\?\S*)?:(\d+)"
)
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/")
_LIBRARY = re.compile(
    r"^<|^node:|/node_modules/|(?i:/lib(?:64)?/python[\d.]+t?/|/(?:python[\d. ]*|cpython-[^/]*|\w*conda\d?(?:/envs/[^/]+)?)/lib/)"
)


class Frame(NamedTuple):
    file: str
    line: str
    function: str


class Trace(NamedTuple):
    signature: str
    location: str | None


def masked(text: pl.Expr) -> pl.Expr:
    """Without ids, times and numbers, HTTP statuses aside."""
    for pattern, replacement in _MASKS:
        text = text.str.replace_all(native(pattern), replacement)
    return text


def fingerprint(identity: str) -> str:
    return f"{VERSION}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def read_trace(frames: str, last_stack: str, packages: Sequence[str], app_paths: Sequence[str]) -> Trace:
    def own(text: str) -> list[Frame]:
        return [frame for frame in _frames(text) if _is_application(frame.file, packages, app_paths)]

    chosen = own(frames) or _frames(frames)[-3:]
    steps = (f"{frame.file.rpartition('/')[2]}:{frame.function}" for frame in chosen)
    innermost = own(last_stack) or chosen
    if not innermost:
        return Trace("", None)
    file, line, function = innermost[-1]
    location = f"{_INSTALLED.sub('', file)[-200:]}:{line}" + (f" in {function[:100]}" if function else "")
    return Trace(" ".join(step for step, _ in groupby(steps)), location)


def _frames(text: str) -> list[Frame]:
    """Outermost first. JavaScript prints them the other way round."""
    lines = [line for line, _ in groupby(re.sub(r" +│\n│ +", " ", text).split("\n")) if len(line) < 2000]
    found = [_captured(match) for match in map(_PYTHON_FRAME.fullmatch, lines) if match]
    if found:
        return [Frame(file.replace("\\", "/"), line, function) for file, line, function in found]
    found = [_captured(match) for match in map(_SCRIPT_FRAME.fullmatch, reversed(lines)) if match]
    return [Frame(file, line, function) for function, file, line in found]


def _captured(match: re.Match[str]) -> tuple[str, ...]:
    groups = match.groups("")
    return groups[:3] if groups[1] else groups[3:]


def _is_application(file: str, packages: Sequence[str], app_paths: Sequence[str]) -> bool:
    installed = _INSTALLED.match(file)
    inner = file[installed.end() :] if installed else file
    if any(file.startswith(path) or inner.startswith(path) for path in app_paths):
        return True
    if installed:
        return any(re.match(package, inner) for package in packages)
    return not _LIBRARY.search(file)
