"""Errors that a user can act on."""

from os import PathLike


class LbsError(Exception):
    """The message gives the cause and the next step."""


class FileError(LbsError):
    """A problem at a known place in one of the user's files."""

    def __init__(self, path: str | PathLike[str], line: int | None, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")


class LbsWarning(UserWarning):
    """Something in a user's file that may be a mistake, and does not stop the command."""


def explained(error: Exception) -> str:
    """The cause and the next step, also for an error that came from beneath us."""
    if isinstance(error, LbsError):
        return str(error)
    if isinstance(error, UnicodeEncodeError):
        return "A name, a flag or a variable holds bytes that are no UTF-8. Rename it, or type it as UTF-8."
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path and its permissions."
    return f"lbs itself failed with {type(error).__name__}: {error}. Please report that."
