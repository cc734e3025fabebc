"""Converts a saved stream of server-sent events to lines of a JSON log, one for each event."""

import re
from contextlib import suppress
from typing import Any

import msgspec
import polars as pl

from lbs.ingest.names import SSE_NAME
from lbs.lenient_json import as_object, loads
from lbs.tables import LINES

_FIELD = re.compile(r"(data|event|id|retry|)(?:: ?(.*))?")
_FAILURE = re.compile(r"(?i)(?:(?:run|response|stream|agent)[._-])?(?:error|failed)")


def is_sse(name: str, head: str) -> bool:
    first_lines = [line for line in head.splitlines()[:20] if line.strip()]
    fields = [_FIELD.fullmatch(line) for line in first_lines[:-1] or first_lines]
    return bool(SSE_NAME.fullmatch(name)) or (
        all(fields) and any(each and each[1] == "data" for each in fields)
    )


class Events:
    """Takes a stream's lines block by block. A line that is no part of an event stays as it is."""

    def __init__(self) -> None:
        self._line = 0
        self._name = ""
        self._data: list[str] = []

    def feed(self, lines: pl.DataFrame) -> pl.DataFrame:
        rows: list[tuple[int, str]] = []
        for number, text in lines.iter_rows():
            field = _FIELD.fullmatch(text := text.rstrip("\r"))
            if not field or not text:
                rows += self._ended() + [(number, text)] * bool(text)
            elif field[1] in ("event", "data"):
                # Clients often save a stream without the blank line that ends each event.
                if self._name if field[1] == "event" else len(self._data) == 1 and _object(self._data[0]):
                    rows += self._ended()
                self._line = self._line or number
                if field[1] == "event":
                    self._name = (field[2] or "").strip()
                else:
                    self._data.append(field[2] or "")
        return pl.DataFrame(rows, LINES, orient="row")

    def close(self) -> pl.DataFrame:
        return pl.DataFrame(self._ended(), LINES, orient="row")

    def _ended(self) -> list[tuple[int, str]]:
        rows = [(self._line, _record(self._name, "\n".join(self._data)))] if self._line else []
        self._line, self._name, self._data = 0, "", []
        return rows


def _object(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        return as_object(loads(text))
    return {}


def _record(name: str, text: str) -> str:
    data = _object(text)
    return msgspec.json.encode(describe_event(name, text, data) | {"data": data or text}).decode()


def describe_event(name: str, text: str, data: dict[str, Any]) -> dict[str, str]:
    """Returns the level, message and name of an event. `data` is its text as a JSON object, if it is one."""
    names = [each for each in (name, data.get("type"), data.get("event")) if each and isinstance(each, str)]
    name = next((each for each in names if each != "message"), "message")
    # A tool's error is the model's input, and no failure of the stream.
    error = "tool" not in name.lower() and (data.get("error") or data.get("errorMessage"))
    record = {"level": "info", "message": f"[stream] event {name}"}
    if error or any(map(_FAILURE.fullmatch, names)):
        detail = error if error and error is not True else data
        detail = (detail.get("message") if isinstance(detail, dict) else detail) or text
        record = {"level": "error", "message": f"[stream] error: {detail}"}
    return record | {"event": name}
