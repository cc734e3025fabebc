"""Rewrites JSON and logfmt lines as a header, a message and the other fields.

Their keys differ from line to line and one bad row fails polars' JSON decoder, so msgspec reads each line.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec
import polars as pl

from lbs.frames import message, update_where
from lbs.rules.loader import terms
from lbs.tables import ERROR_LEVELS, FIELD_NAMES, QUIET_LEVELS

DOCKER_LINE = r'^\{"log":".*"stream":"std(?:out|err)".*"time":"[^"]*"\}$'
_LOGFMT = r'^(?:[\w.@-]+=(?:"(?:[^"\\]|\\.)*"|\S*) +)*(?:level|lvl|msg|event)=.* [\w.@-]+=|^(?:time|ts|timestamp)=.* (?:level|lvl|msg|event)='
_PAIR = re.compile(r"""([\w.@-]+)=("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\S*)|(\S+)""")
_ERROR_KEYS = (
    *("exception", "exc_info", "exc_text", "traceback", "stack_trace", "stacktrace", "stack"),
    *("error.stack_trace", "exception.stacktrace", "error", "err", "errorMessage", "error_message"),
)
_TYPE_KEYS = ("exc_type", "exception_type", "exception.type", "error_type", "error.type")
_TRACEBACK = "Traceback (most recent call last)"
_COLUMNS = dict.fromkeys(("format", "header", "stamp", "level", "logger", "fields", "text"), pl.String)


def unwrap_docker(rows: pl.DataFrame) -> pl.DataFrame:
    """Takes each line of output out of the JSON in which Docker's json-file driver wraps it."""
    text = pl.col("text")
    return rows.with_columns(
        text=pl.coalesce(text.str.json_path_match("$.log").str.strip_chars_end("\r\n"), text.str.slice(1)),
        service=pl.col("service") + text.str.extract(r'"stream":"(std\w+)"[^{]*(?:\{.*)?$').fill_null(""),
        prefix_stamp=text.str.extract(r'"time":"([^"]*)"\}$'),
    )


def parse(rows: pl.DataFrame) -> pl.DataFrame:
    body = pl.coalesce(message(), "text")
    return update_where(rows, body.str.contains(rf'^(?:data: ?)?\{{\s*".*\}}\s*$|{_LOGFMT}'), _rewritten)


def _rewritten(rows: pl.DataFrame) -> pl.DataFrame:
    texts = rows.select(pl.coalesce(message(), "text")).to_series()
    new = pl.DataFrame([_row(text) for text in texts], _COLUMNS, orient="row")
    understood = new["format"].is_not_null()
    return rows.with_columns(
        *(new[name].zip_with(understood, rows[name]) for name in _COLUMNS if name != "stamp"),
        stamp=pl.coalesce(new["stamp"], "stamp"),
    )


def _row(text: str) -> tuple[str | None, ...]:
    """Returns the _COLUMNS of one line, which are all None if it is no log record."""
    try:
        is_json = text.startswith(("{", "data:"))
        fields = msgspec.json.decode(text.removeprefix("data:")) if is_json else _pairs(text)
        if isinstance(fields.get("record"), dict) and "text" in fields:
            fields = _from_loguru(fields)
        stamp, level, logger, message_text = (_take(fields, keys) for keys in FIELD_NAMES.values())
        # A browser's console calls the level `type`.
        if level is None and fields.get("type") in ("error", "assert", "warning"):
            level = fields["type"]
        has_header = not (stamp is None and level is None and message_text is None)
        if not (has_header or text.startswith("data:") or _is_request(fields)):
            return (None,) * len(_COLUMNS)
        errors = [_error_text(fields.pop(key)) for key in _ERROR_KEYS if fields.get(key)]
        stamp, level = _stamp(stamp), _level(level, "hostname" in fields or "v" in fields)
        if _TRACEBACK in text:
            errors += _tracebacks(fields, quiet=(level or "").lower() in QUIET_LEVELS)
        if not errors and (level or "").lower() in ERROR_LEVELS:
            errors = _named_exception(fields)
        header = "".join(f"[{part}] " for part in (stamp, level) if part)
        body = "\n".join(str(part) for part in (message_text, *errors) if part not in (None, ""))
        rest = msgspec.json.encode(fields).decode() if fields else None
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return (None,) * len(_COLUMNS)  # It is then searched as plain text.
    name = None if logger is None else str(logger)
    return "json" if is_json else "logfmt", header, stamp, level, name, rest, header + body


def _named_exception(fields: dict[str, Any]) -> list[str]:
    """Builds an exception's line from a pair of fields such as exc_type and exc_message."""
    for key in _TYPE_KEYS:
        if isinstance(name := fields.get(key), str):
            message_text = fields.get(key.replace("type", "message")) or fields.get(
                key.replace("type", "value")
            )
            return [f"{name}: {message_text or ''}"]
    return []


def _tracebacks(fields: dict[str, Any], quiet: bool) -> list[str]:
    """Takes out the tracebacks under any other key. At a quiet level, a user's words may only quote one."""
    found = []
    for key, value in list(fields.items()):
        if quiet and re.search(terms()["chat_name"], key):
            continue
        if isinstance(value, str) and _TRACEBACK in value:
            found.append(fields.pop(key).rstrip("\n"))
        for inner in _dicts([value] if isinstance(value, dict) else value):
            found += _tracebacks(inner, quiet)
    return found


def _pairs(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    key = "msg"
    for name, value, stray in _PAIR.findall(text):
        if stray or name in fields:
            fields[key] = f"{fields.get(key, '')} {stray or f'{name}={value}'}"
            continue
        key, fields[name] = name, value
        if len(value) > 1 and value[0] in "\"'" and value[-1] == value[0]:
            fields[name] = value[1:-1].replace("\\n", "\n").replace('\\"', '"')
    return fields


def _from_loguru(fields: dict[str, Any]) -> dict[str, Any]:
    record = fields["record"]
    inner = {key: record[key] for key in ("time", "level", "extra") if isinstance(record.get(key), dict)}
    return {
        "time": inner.get("time", {}).get("repr"),
        "level": inner.get("level", {}).get("name"),
        "logger": record.get("name"),
        "message": record.get("message"),
        "exception": record.get("exception") and str(fields["text"]).partition("\n")[2],
        "extra": inner.get("extra"),
    }


def _take(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if isinstance(fields.get(key), str | int | float):
            return fields.pop(key)
    return None


def _stamp(value: Any) -> str | None:
    if value is None:
        return None
    with suppress(ValueError, OverflowError, OSError):
        seconds = float(value)
        while 1e11 < seconds < 1e20:  # milliseconds, microseconds or nanoseconds
            seconds /= 1000
        if seconds > 1e9:
            return datetime.fromtimestamp(seconds, UTC).isoformat()
    return str(value)


def _level(value: Any, from_node: bool) -> str | None:
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdecimal()):
        # Python's warning is 30 and its error 40. Pino and bunyan count ten higher.
        number = float(value) - 10 * from_node
        return "error" if number >= 40 else "warning" if number >= 30 else "info"
    return None if value is None else str(value)


def _is_request(fields: dict[str, Any]) -> bool:
    names = (terms()["status_name"], f"{terms()['path_name']}|request")
    return all(any(re.fullmatch(name, key) for key in fields) for name in names)


def _error_text(error: Any) -> str:
    """Writes a traceback that was logged as data in the form that Python prints."""
    if isinstance(error, list) and all(isinstance(link, dict) and "exc_type" in link for link in error):
        chain = "\n\nDuring handling of the above exception, another exception occurred:\n\n"
        return chain.join(_link_text(link) for link in reversed(error))
    if isinstance(error, list) and all(isinstance(line, str) for line in error):
        return "\n".join(line.rstrip("\n") for line in error)
    if isinstance(error, dict):
        rest = dict(error)
        name, message_text = _take(rest, ("type", "name", "kind")), _take(rest, ("message", "value"))
        lines = [_error_text(rest.pop(key)) for key in _ERROR_KEYS if rest.get(key)]
        lines.insert(0, ": ".join(str(part) for part in (name, message_text) if part))
        return "\n".join([*lines, *([msgspec.json.encode(rest).decode()] if rest else [])]).strip()
    return "" if error is True else str(error).rstrip("\n")


def _link_text(link: dict[str, Any]) -> str:
    lines = ["Traceback (most recent call last):"]
    for frame in _dicts(link.get("frames")):
        lines.append(f'  File "{frame.get("filename")}", line {frame.get("lineno")}, in {frame.get("name")}')
        if frame.get("locals"):
            lines.append(f"    locals: {frame['locals']}")
    lines.append(f"{link['exc_type']}: {link.get('exc_value', '')}")
    if link.get("exc_notes"):
        lines.append(_error_text(link["exc_notes"]))
    members = link.get("exceptions")
    for member in members if isinstance(members, list) else []:
        lines += (f"    | {line}" for line in _error_text(member).split("\n"))
    return "\n".join(lines)


def _dicts(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
