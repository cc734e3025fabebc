"""Takes the secrets, and the paths of this machine, out of what a bundle holds beside its logs."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from lbs.assets import Criterion
from lbs.files import encodable
from lbs.normalize.redact import Redactor
from lbs.rules.redaction import LEAK
from lbs.secrecy import Scrubber


class Hider:
    def __init__(self, redactor: Redactor, env: Mapping[str, str], criteria: Sequence[Criterion]) -> None:
        self._redactor = redactor
        self._scrubber = Scrubber(env)
        # A value that a criterion asks for, as in `token_type: Bearer`, stays unless it would be a leak in a log.
        named = {each.equals: json.dumps({each.at: each.equals}) for each in criteria if each.equals}
        self._stated = {
            value: value if self.texts(text) == text else "[redacted]" for value, text in named.items()
        }

    def texts(self, value: Any) -> Any:
        """Each text by itself, for data in which a key such as `token` names a field and holds no token."""
        found: dict[str, str] = {}
        _mapped(value, lambda text: found.setdefault(text, encodable(text)))
        clean = self._redactor.redact(
            pl.DataFrame({"text": list(found.values())}, {"text": pl.String}), "text"
        )
        return _mapped(value, dict(zip(found, clean["text"], strict=True)).__getitem__)

    def data(self, value: Any) -> Any:
        """Also whatever stands under a secret's name."""
        return self.texts(self._by_name(value, ""))

    def _by_name(self, value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: self._by_name(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._by_name(item, key) for item in value]
        return self._stated[value] if value in self._stated else self._scrubber.data(value, key)

    def pattern(self, text: str) -> str:
        """A regular expression, in which the group of `token=(\\w+)` is no token. A marker in it matches itself."""
        pieces = self.texts(re.split(r"(?=[(\[\\])", text))
        return re.sub(LEAK, r"\\[lbs-redacted:\1\\]", "".join(pieces))

    def name(self, text: str) -> str:
        """A file name that every system, and the manifest, can hold."""
        return re.sub(r'[\x00-\x1f\x7f\\:<>"|?*]', "_", self.texts(text))


def relocated(value: Any, places: Mapping[Path | str, str]) -> Any:
    """With each of these paths, and those beneath them, under its new name. The name "" makes them relative."""
    new = {os.path.abspath(old): name for old, name in places.items() if Path(os.path.abspath(old)).name}
    choices = "|".join(map(re.escape, sorted(new, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.-])({choices})(/|(?![\w-]|\.\w))")

    def renamed(found: re.Match[str]) -> str:
        return new[found[1]] + found[2] if new[found[1]] else "" if found[2] else "."

    return _mapped(value, lambda text: pattern.sub(renamed, text)) if new else value


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _mapped(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
