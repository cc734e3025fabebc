"""Redacts short texts that are no log: settings, results, commands. It needs no polars."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from lbs.files import encodable
from lbs.rules.loader import built_in
from lbs.rules.redaction import FENCES, SECRET_NAME, fenced_steps, known_values, marker


@cache
def _steps() -> list[list[tuple[str, str]]]:
    return [
        [(pattern, re.sub(r"\$\{(\w+)\}", r"\\g<\1>", new)) for pattern, new in fenced_steps(secret)]
        for secret in built_in("secrets").secrets
    ]


@lru_cache(1000)  # A suite or a batch shows the same case texts in each report.
def _without_shapes(text: str) -> str:
    for steps in _steps():
        for pattern, replacement in steps:
            text, count = re.subn(pattern, replacement, text, flags=re.ASCII)
            if not count and (pattern, replacement) == steps[0]:
                break
    return text


class Scrubber:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._known = known_values(env)

    def text(self, text: str) -> str:
        text = encodable(text)
        if len(text) < 8:
            return text
        text = re.sub(FENCES, "", text)
        for value in self._known:
            text = text.replace(value, marker("known-value"))
        return _without_shapes(text)

    def value(self, key: str, value: str) -> str:
        """A setting as it may be shown."""
        if value and SECRET_NAME.search(key):
            return "[redacted]"
        return self.text(re.sub(r"(?<=://)[^\s/]+@", "[redacted]@", value))

    def data(self, value: Any, key: str = "") -> Any:
        if isinstance(value, str):
            return self.value(key, value)
        # A number under `token` is a count, but one under `password` is the password.
        if type(value) is int and re.search(r"(?i)(?:password|secret|api[_-]?key)$", key):
            return "[redacted]"
        if isinstance(value, Mapping):
            return {self.text(str(name)): self.data(item, str(name)) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item, key) for item in value]
        return value
