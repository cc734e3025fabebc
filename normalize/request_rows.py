"""Reads the JSON lines in which a script notes each request that it made, and how that ended."""

import re
from typing import Any

from lbs.lenient_json import as_object
from lbs.rules.loader import terms
from lbs.tables import FIELD_NAMES

_SUCCESS_KEYS = ("ok", "success")
_ERROR_KEYS = ("error", "err", "failure", "errorText")


def as_record(row: dict[str, Any]) -> dict[str, Any]:
    """Gives a row the level or the message that its outcome calls for. One with a level keeps its own word."""
    if not row.keys().isdisjoint(FIELD_NAMES["level"]):
        return row
    # Scripts write `"error": ""` for a request that went well, and a failure pattern must not find that.
    row = {key: value for key, value in row.items() if value or key not in _ERROR_KEYS}
    statuses, places = _values(row, "status_name"), _values(row, "path_name")
    successes = [row[key] for key in _SUCCESS_KEYS if isinstance(row.get(key), bool)]
    codes = [int(each[:3]) for each in map(str, statuses) if re.match(r"[1-5]\d\d\b", each)]
    url = next((each for each in places if re.match("(?:http|ws)s?://", str(each))), None)
    target = url or next((each for each in places if isinstance(each, str) and each), "a request")
    errors = [key for key in _ERROR_KEYS if key in row]
    if codes and max(codes) < 400:
        return row if places else {"level": "info"} | row
    if codes and (url or any(str(each).startswith("/") for each in places)):
        return row  # The rules for requests read these fields.
    if codes:
        return _with_message(
            row, f"HTTP {max(codes)} for {target}", "error" if max(codes) >= 500 else "warning"
        )
    if not (errors or False in successes):
        return {"level": "info"} | row if successes else row
    reason = row.pop(errors[0]) if errors and isinstance(row[errors[0]], str) else _reason(row, errors)
    if not url:
        return _with_message(row, f"The request failed: {target}: {reason}", "error")
    # In a browser's words, so that the rules tell the backend from another origin.
    method = str(next(iter(_values(row, "method_name")), None) or "GET").upper()
    return _with_message(row, f"[requestfailed] {method} {url} {reason}", None)


def _values(row: dict[str, Any], term: str) -> list[Any]:
    names, parts = terms()[term], (row, as_object(row.get("request")), as_object(row.get("response")))
    return [value for part in parts for key, value in part.items() if re.fullmatch(names, key)]


def _reason(row: dict[str, Any], errors: list[str]) -> str:
    inner = as_object(row[errors[0]]) if errors else {}
    return str(inner.get("errorText") or inner.get("message") or "no answer")


def _with_message(row: dict[str, Any], message: str, level: str | None) -> dict[str, Any]:
    own = [str(row.pop(key)) for key in FIELD_NAMES["message"] if isinstance(row.get(key), str)]
    return ({"level": level} if level else {}) | row | {"message": " ".join([message, *own])}
