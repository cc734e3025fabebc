"""Takes the secrets, and the paths of this machine, out of what a bundle holds beside its logs."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lbs.secrets.markers import HIDDEN, LEAK_PATTERN
from lbs.secrets.redactor import Redactor, map_texts
from lbs.workspace.assets import Criterion


class Hider:
    """Applies the redactor to a bundle's cases, rules and file names, so that they still work."""

    def __init__(self, redactor: Redactor, criteria: Sequence[Criterion]) -> None:
        self._redactor = redactor
        self.texts = redactor.texts
        # A value that a criterion asks for, as in `token_type: Bearer`, stays unless it would be a leak in a log.
        named = {each.equals: json.dumps({each.at: each.equals}) for each in criteria if each.equals}
        self._stated = {
            value: value if redactor.text(text) == text else HIDDEN for value, text in named.items()
        }

    def data(self, value: Any) -> Any:
        """Redacts a value, including whatever stands under a secret's name."""
        return self._redactor.hide_known(self._by_name(value, ""))

    def _by_name(self, value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {self.texts(name): self._by_name(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._by_name(item, key) for item in value]
        return (
            self._stated[value] if value in self._stated else self._redactor.data({key: value}).popitem()[1]
        )

    def pattern(self, text: str) -> str:
        """Redacts a regular expression, in which the group of `token=(\\w+)` is no token. Markers are escaped."""
        pieces = self.texts(re.split(r"(?=[(\[\\])", text))
        return re.sub(LEAK_PATTERN, r"\\[lbs-redacted:\1\\]", "".join(pieces))

    def name(self, text: str) -> str:
        """Returns a redacted file name that every system, and the manifest, can hold."""
        return re.sub(r'[\x00-\x1f\x7f\\:<>"|?*]', "_", self.texts(text))


def relocated(value: Any, places: Mapping[Path | str, str]) -> Any:
    """Renames each of these paths, and those beneath them. The new name "" makes them relative."""
    new = {os.path.abspath(old): name for old, name in places.items() if Path(os.path.abspath(old)).name}
    choices = "|".join(map(re.escape, sorted(new, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.-])({choices})(/|(?![\w-]|\.\w))")

    def renamed(found: re.Match[str]) -> str:
        return new[found[1]] + found[2] if new[found[1]] else "" if found[2] else "."

    return map_texts(value, lambda _, text: pattern.sub(renamed, text)) if new else value
