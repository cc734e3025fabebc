"""Errors that a user can act on."""

import difflib
from collections.abc import Iterable
from os import PathLike


class LbsError(Exception):
    """An error whose message gives the cause and the next step."""


class FileError(LbsError):
    """A problem at a known place in one of the user's files."""

    def __init__(self, path: str | PathLike[str], line: int | None, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")


class LbsWarning(UserWarning):
    """Something in a user's file that may be a mistake, and does not stop the command."""


def unknown_key(key: str, known: Iterable[str]) -> str:
    """The message for a misspelt key."""
    (nearest,) = difflib.get_close_matches(key.lower(), list(known), 1, 0)
    return f"the key `{key[:80]}` is unknown. The nearest known key is `{nearest}`."


def explained(error: Exception) -> str:
    """Gives the cause and the next step for any error, including those of Python and the system."""
    if isinstance(error, LbsError):
        return str(error)
    if isinstance(error, UnicodeEncodeError):
        return "A name, a flag or a variable holds bytes that are no UTF-8. Rename it, or type it as UTF-8."
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path and its permissions."
    return f"lbs itself failed with {type(error).__name__}: {error}. Please report that."
