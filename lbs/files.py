"""Safe file access: reads with a size limit and clear errors, and atomic writes."""

import codecs
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import msgspec
import webencodings

from lbs.errors import FileError, LbsError

MAX_ASSET_BYTES = 8 * 2**20
MAX_REPORT_BYTES = 64 * 2**20
Loaded = TypeVar("Loaded")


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


def find_encoding(name: str | None) -> webencodings.Encoding:
    try:
        found = webencodings.lookup(name or "utf-8") or webencodings.Encoding(name, codecs.lookup(name or ""))
        b"".decode(found.codec_info.name)
    except LookupError as error:
        raise LbsError("The encoding is unknown. Give a name such as gb18030.") from error
    return found


def stays_inside(name: str) -> bool:
    """Whether a relative path names something beneath its folder, on any system."""
    path = PureWindowsPath(name)
    return bool(path.parts) and not (path.anchor or ".." in path.parts or "\0" in name)


@contextmanager
def replacing(path: Path, logs: Iterable[Path | int] = ()) -> Iterator[Path]:
    """Yields a scratch path. Once the block has succeeded, its content is at `path`, or where that links to.

    It refuses to replace one of the `logs`, which are paths or descriptors, under whatever name it is given.
    """
    try:
        with (_passing_to if is_stream(path) else _renaming_to)(path) as scratch:
            yield scratch
            # Only now is every log known: the block may be what reads them.
            _refuse_log(path, logs)
    except OSError as error:
        cause = "a part of its path is a file" if isinstance(error, FileExistsError) else error.strerror
        raise FileError(path, None, f"cannot be written: {cause}. Choose another path.") from error


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device or a link such as /dev/stdout, which must never be replaced."""
    with suppress(OSError):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return not stat.S_ISDIR(status.st_mode)
        return path.is_symlink() and any(os.path.samestat(status, os.fstat(own)) for own in (1, 2))
    return False


def _refuse_log(path: Path, logs: Iterable[Path | int]) -> None:
    for log in tuple(logs) if path.is_file() else ():
        with suppress(OSError):
            if os.path.samefile(path, log):
                raise FileError(path, None, "is one of the logs, which lbs never changes. Name another file.")


@contextmanager
def _renaming_to(path: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{target.name[:50]}.{os.urandom(6).hex()}.tmp"
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield scratch
        # A private file stays private. A loop of links fails here.
        with suppress(FileNotFoundError):
            scratch.chmod(stat.S_IMODE(target.stat().st_mode))
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _passing_to(stream: Path) -> Iterator[Path]:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        yield (scratch := Path(folder, "output"))
        with scratch.open("rb") as source, stream.open("ab") as target:
            shutil.copyfileobj(source, target)


def encodable(text: str) -> str:
    """Escapes surrogates, which stand for the non-UTF-8 bytes of a name or variable and cannot be written."""
    return re.sub("[\ud800-\udfff]", lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


def write_text(path: Path, text: str, logs: Iterable[Path | int] = ()) -> None:
    with replacing(path, logs) as scratch:
        scratch.write_text(text, "utf-8", errors="replace", newline="")


def load_json(
    path: Path, kind: type[Loaded], what: str, next_step: str, limit: int = MAX_ASSET_BYTES
) -> Loaded:
    """Reads a JSON file as `kind`. For the error message, `what` names its content, such as "report"."""
    try:
        return msgspec.json.decode(read_text(path, limit), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(path, None, f"is no {what}: {error}. {next_step}") from error
