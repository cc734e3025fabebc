"""Rewrites JSON and logfmt lines as a header, a message and the other fields.

Their keys differ from line to line and one bad row fails polars' JSON decoder, so msgspec reads each line
that `flat_json` does not.
"""

import re
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import polars as pl

from lbs.frames import message, update_where
from lbs.lenient_json import loads, objects_in
from lbs.normalize.flat_json import read_flat
from lbs.normalize.json_dialects import iso_stamp, level_name, with_usual_keys
from lbs.normalize.request_rows import as_record
from lbs.rules.loader import terms
from lbs.tables import ERROR_LEVELS, FIELD_NAMES, QUIET_LEVELS

_LOGFMT = r'^(?:[\w.@-]+=(?:"(?:[^"\\]|\\.)*"|\S*) +)*(?:level|lvl|msg|event)=.* [\w.@-]+=|^(?:time|ts|timestamp)=.* (?:level|lvl|msg|event|severity)=|^at=(?:info|warning|error) \w+='
_PAIR = re.compile(r"""([\w.@-]+)=("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\S*)|(\S+)""")
_ERROR_KEYS = (
    *("exception", "exc_info", "exc_text", "traceback", "stack_trace", "stacktrace", "stack"),
    *("error.stack_trace", "exception.stacktrace", "error", "err", "errorMessage", "error_message"),
    "stackTrace",
)
_TYPE_KEYS = ("exc_type", "exception_type", "exception.type", "error_type", "error.type", "errorType")
# A JSON line that was cut off is still a record if it got as far as its level.
_CUT_JSON = rf'^\{{\s*"(?:.*[{{,]\s*")?(?:{"|".join(FIELD_NAMES["level"])})"\s*:.*,'
_JSON_PAIR = re.compile(r'"([\w.@]+)"\s*:\s*(?:"((?:[^"\\]|\\.)*)|([\d.]+))')
_FRAME = re.compile(r'\s*File ".+", line \d')
_TRACEBACK = "Traceback (most recent call last)"
_COLUMNS = dict.fromkeys(("format", "header", "stamp", "level", "logger", "fields", "text"), pl.String)


def parse(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    body, rewritten = pl.coalesce(message(), "text"), partial(_rewritten, of_requests=source == "network")
    return update_where(
        rows, body.str.contains(rf'^(?:data: ?)?\{{\s*".*\}}\s*$|{_LOGFMT}|{_CUT_JSON}'), rewritten
    )


def is_record(fields: dict[str, Any]) -> bool:
    """Tells a log record from other data: it is a request, or has two of a time, a level and a message."""
    fields = with_usual_keys(dict(fields))
    found = [_take(fields, FIELD_NAMES[name]) is not None for name in ("stamp", "level", "message")]
    return sum(found) > 1 or (found[0] and _is_request(fields))


def _rewritten(rows: pl.DataFrame, of_requests: bool) -> pl.DataFrame:
    texts = rows.select(pl.coalesce(message(), "text")).to_series()
    special = frozenset((*_ERROR_KEYS, *_TYPE_KEYS))
    flat, others = ([], texts.is_not_null().arg_true()) if of_requests else read_flat(texts, special)
    new = pl.DataFrame([_row(text, of_requests) for text in texts[others]], _COLUMNS, orient="row")
    if flat:
        new = pl.concat([*flat, new.with_columns(place=others)]).sort("place")
    understood = new["format"].is_not_null()
    return rows.with_columns(
        *(new[name].zip_with(understood, rows[name]) for name in _COLUMNS if name != "stamp"),
        stamp=pl.coalesce(new["stamp"], "stamp"),
    )


def _row(text: str, of_requests: bool) -> tuple[str | None, ...]:
    """Returns the _COLUMNS of one line, which are all None if it is no log record."""
    try:
        is_json = text.startswith(("{", "data:"))
        fields = with_usual_keys(_object(text.removeprefix("data:")) if is_json else _pairs(text))
        fields = as_record(fields) if of_requests else fields
        stamp, level, logger, message_text = (_take(fields, keys) for keys in FIELD_NAMES.values())
        # A browser's console calls the level `type`.
        if level is None and fields.get("type") in ("error", "assert", "warning"):
            level = fields["type"]
        has_header = not (stamp is None and level is None and message_text is None)
        if not (has_header or text.startswith("data:") or _is_request(fields)):
            return (None,) * len(_COLUMNS)
        errors = [] if fields.keys().isdisjoint(_ERROR_KEYS) else _errors(fields)
        stamp, level = iso_stamp(stamp), level_name(level, stamp, fields)
        if _TRACEBACK in text:
            errors += _tracebacks(fields, quiet=(level or "").lower() in QUIET_LEVELS)
        if not errors and (level or "").lower() in ERROR_LEVELS:
            errors = _named_exception(fields)
        header = "".join(f"[{part}] " for part in (stamp, level) if part)
        body = "\n".join(str(part) for part in (message_text, *errors) if part not in (None, ""))
        rest = msgspec.json.encode(fields).decode() if fields else None
    except (ValueError, RecursionError):
        return (None,) * len(_COLUMNS)  # It is then searched as plain text.
    name = None if logger is None else str(logger)
    return "json" if is_json else "logfmt", header, stamp, level, name, rest, header + body


def _object(text: str) -> dict[str, Any]:
    """Of damaged JSON, the pairs that make a header are taken, and the whole text is kept as a field."""
    try:
        fields: dict[str, Any] = loads(text)
    except ValueError:
        found = [(key, _unquoted(string) or number) for key, string, number in _JSON_PAIR.findall(text)]
        # The next record may follow on the same line, and its error must not be lost.
        errors = [(key, value) for key, value in found if value.lower() in (*ERROR_LEVELS, "fatal")]
        pairs = dict(found[::-1] + [pair for pair in errors if pair[0] in FIELD_NAMES["level"]])
        fields = {key: pairs[key] for keys in FIELD_NAMES.values() for key in keys if key in pairs}
        if not all(fields.keys() & FIELD_NAMES[name] for name in ("stamp", "level")):
            raise
        fields["damaged_json"] = text
    return fields


def _errors(fields: dict[str, Any]) -> list[str]:
    """Takes out the fields that describe an exception, and returns them as text."""
    named = _named_exception(fields)
    texts = {key: _error_text(fields.pop(key)) for key in _ERROR_KEYS if fields.get(key)}
    if "errorType" in fields and "errorMessage" in texts:
        texts["errorMessage"] = named[0]
    frames = next((text for text in texts.values() if _FRAME.match(text)), None)
    if named and frames:
        others = [text for text in texts.values() if text not in (frames, named[0])]
        return [*others, _traceback(frames, named[0])]
    return list(texts.values())


def _traceback(frames: str, exception: str) -> str:
    """ECS and Lambda log only the frames of a Python traceback, and its last line in other fields."""
    frames = frames if frames.startswith(" ") else f"  {frames}"
    is_complete = not frames.rpartition("\n")[2].startswith(" ")
    return f"{_TRACEBACK}:\n{frames}" + ("" if is_complete else f"\n{exception}")


def _named_exception(fields: dict[str, Any]) -> list[str]:
    """Builds an exception's line from a pair of fields such as exc_type and exc_message."""
    for key in _TYPE_KEYS:
        if isinstance(name := fields.get(key), str):
            texts = (fields.get(key[: -len("type")] + ending) for ending in ("message", "value", "Message"))
            return [f"{name}: {next(filter(None, texts), '')}"]
    return []


def _tracebacks(fields: dict[str, Any], quiet: bool) -> list[str]:
    """Takes out the tracebacks under any other key. At a quiet level, a user's words may only quote one."""
    found = []
    for key, value in list(fields.items()):
        if quiet and re.search(terms()["chat_name"], key):
            continue
        if isinstance(value, str) and _TRACEBACK in value:
            found.append(fields.pop(key).rstrip("\n"))
        for inner in objects_in([value] if isinstance(value, dict) else value):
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
            fields[name] = _unquoted(value[1:-1])
    if text.startswith("at="):  # Heroku's router
        fields = {"level": fields.pop("at"), "msg": fields.pop("desc", "")} | fields
    return fields


def _unquoted(value: str) -> str:
    if "\\" in value:
        with suppress(ValueError):
            return str(loads(f'"{value}"'))
    return value.replace("\\n", "\n").replace('\\"', '"')


def _take(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if key in fields and isinstance(fields[key], str | int | float):
            return fields.pop(key)
    return None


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
        exception = ": ".join(str(part) for part in (name, message_text) if part)
        if name and lines and _FRAME.match(lines[0]):
            lines[0] = _traceback(lines[0], exception)
        else:
            lines.insert(0, exception)
        return "\n".join([*lines, *([msgspec.json.encode(rest).decode()] if rest else [])]).strip()
    return "" if error is True else str(error).rstrip("\n")


def _link_text(link: dict[str, Any]) -> str:
    lines = ["Traceback (most recent call last):"]
    for frame in objects_in(link.get("frames")):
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
