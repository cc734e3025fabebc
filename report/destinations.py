"""Where the reports of one run go, and in which format each. The commands and the pytest plugin share it."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lbs.errors import FileError, LbsError
from lbs.files import is_stream, write_text
from lbs.report import Format, format_of


class Destination(NamedTuple):
    path: Path
    format: Format


def destinations(paths: Sequence[Path], format: Format | None = None) -> list[Destination]:
    """Refuses what could not be written as asked. Call it before the run, which may be long."""
    if format and len(paths) > 1:
        raise LbsError(
            "With several outputs, each file's extension chooses its format: .json, .md, .html or .xml. "
            "Leave out --format and --json."
        )
    seen = set()
    for path in paths:
        if os.path.isdir(path):
            raise FileError(path, None, "cannot be written: it is a folder. Name a file.")
        if any(map(os.path.isfile, path.parents)):
            raise FileError(
                path, None, "cannot be written: a part of its path is a file. Choose another path."
            )
        if (real := os.path.realpath(path)) in seen and not is_stream(path):
            raise LbsError(f"Two outputs are the same file, {path}. Give each report a file of its own.")
        seen.add(real)
    return [Destination(path, format or format_of(path)) for path in paths]


def write_all(
    files: Iterable[Destination],
    render: Callable[[Format, Path], str],
    logs: Iterable[Path | int],
    written: Callable[[Path], None] = lambda _: None,
) -> None:
    """`render` is given the format and the file's folder. A file that fails does not cost the others."""
    problems = []
    for path, format in files:
        try:
            write_text(path, render(format, path.parent), logs)
        except FileError as error:
            problems.append(str(error))
        else:
            written(path)
    if problems:
        raise LbsError(" ".join(problems))
