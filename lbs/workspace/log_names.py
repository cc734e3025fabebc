"""The names that users give to the services behind their logs."""

import os
import re

from lbs.errors import LbsError


def check_name(name: object) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]{0,63}", name)):
        raise LbsError(
            f"{str(name)[:80]!r} is no name for a service. "
            "Use up to 64 letters, digits, `_`, `-` and `.`, and start with a letter or digit."
        )


def name_and_path(text: str) -> tuple[str | None, str]:
    """Splits NAME=PATH. A path may hold `=` itself, as in logs/date=2026-03-14/app.log."""
    name, equals, path = text.partition("=")
    if not equals or "/" in name or os.sep in name or os.path.lexists(text):
        return None, text
    return name, path
