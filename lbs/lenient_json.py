"""Reads JSON as programs write it, which is not always as the standard asks."""

import json
import re
from typing import Any

import msgspec

# An escaped backslash and a whole surrogate pair are matched only to step over them.
_ESCAPE = re.compile(
    r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<lone>u[dD][89a-fA-F]\w\w)|x(?P<byte>[0-9a-fA-F]{2}))"
)


def loads(text: str) -> Any:
    """Also takes NaN, Infinity, raw control characters and the escapes of `repaired`. Raises ValueError."""
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            return json.loads(repaired(text), strict=False)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def repaired(text: str) -> str:
    """Replaces half a surrogate pair, as left by cutting an emoji, and nginx's `\\x22`, by valid escapes."""
    return _ESCAPE.sub(
        lambda found: "\\ufffd" if found["lone"] else f"\\u00{found['byte']}" if found["byte"] else found[0],
        text,
    )


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def objects_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
