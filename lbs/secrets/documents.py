"""Redacts a JSON document, such as a HAR file or a browser's saved state, and keeps its structure."""

import json
import re
from typing import Any

from lbs.secrets.markers import HIDDEN, LEAK_PATTERN
from lbs.secrets.redactor import Redactor
from lbs.secrets.shapes import is_secret_name


def redact_document(document: Any, redactor: Redactor, *, is_request_log: bool) -> Any:
    def is_secret(name: str, value: object) -> bool:
        """The pair is tried as a log would show it, so the same values count and the redactor learns them."""
        if not (isinstance(value, str | int) and is_secret_name(name)):
            return False
        pair = json.dumps({name: value}, ensure_ascii=False)
        return redactor.text(pair) != pair

    def hidden(value: Any, key: str) -> Any:
        if isinstance(value, list):
            return [hidden(item, key) for item in value]
        if not isinstance(value, dict):
            return HIDDEN if is_secret(key, value) else value
        # Headers, cookies and stored items are objects with a name and a value.
        name = value.get("name")
        if isinstance(name, str) and value.get("value"):
            is_cookie = key == "cookies" or "cookie" in name.lower()
            if is_secret(name, value["value"]) or is_cookie:
                return value | {"value": HIDDEN}
        return {name: hidden(item, name) for name, item in value.items()}

    clean = redactor.many_texts(hidden(document, ""))
    return json.loads(re.sub(LEAK_PATTERN, HIDDEN, json.dumps(clean))) if is_request_log else clean
