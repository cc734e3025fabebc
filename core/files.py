"""Reading the small files that people edit, and writing ours whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

import webencodings

from lbs.errors import FileError

MAX_ASSET_BYTES = 8 * 2**20


def read_text(path: Path, limit: int = MAX_ASSET_BYTES) -> str:
    """The text of a UTF-8 or BOM-marked file, with LF line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise FileError(path, None, f"is over the limit of {limit // 2**20} MiB. Split or shorten it.")
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except OSError as error:
        raise FileError(path, None, f"cannot be read: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, "is not UTF-8. Save the file as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def stays_inside(name: str) -> bool:
    """Whether a relative path names something beneath its folder, on any system."""
    path = PureWindowsPath(name)
    return bool(path.parts) and not (path.anchor or ".." in path.parts or "\0" in name)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` once the block has succeeded."""
    scratch = path.parent / f".{path.name[:100]}.{os.urandom(6).hex()}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        cause = error.strerror or error
        raise FileError(path, None, f"cannot be written: {cause}. Choose another path.") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8", errors="replace", newline="")
