"""Errors that a user can act on."""

from os import PathLike


class LbsError(Exception):
    """The message gives the cause and the next step."""


class FileError(LbsError):
    """A problem at a known place in one of the user's files."""

    def __init__(self, path: str | PathLike[str], line: int | None, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")
