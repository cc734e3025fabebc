"""Lists the parquet files of one table, checks them, and reads those that are intact."""

import os
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

# Polars panics on some damaged files, and a panic is no Exception.
UNREADABLE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
_CHECKSUM = re.compile(r"\.crc([0-9a-f]{8})(?=\.parquet$)")


def list_files(table: Path) -> tuple[list[str], list[str]]:
    """The table's files, and a message for each folder that cannot be listed."""
    errors: list[OSError] = []
    found = [
        os.path.join(parent, name)
        for parent, _, names in os.walk(table.absolute(), onerror=errors.append, followlinks=True)
        for name in names
        if name.endswith(".parquet") and not name.startswith(".")
    ]
    real = (error for error in errors if not isinstance(error, FileNotFoundError | NotADirectoryError))
    return sorted(found), [
        f"{each.filename} cannot be listed, and is skipped: {each.strerror}." for each in real
    ]


def with_checksum(path: Path, checksum: int) -> Path:
    """Puts a file's CRC-32 into its name, because parquet does not notice a flipped bit in a value."""
    return path.with_suffix(f".crc{checksum:08x}.parquet")


def save_name(path: str) -> str:
    """The file's name without its checksum, which is the same for all files of one save."""
    return _CHECKSUM.sub("", os.path.basename(path))


def checksum(path: str | Path) -> int:
    value = 0
    with open(path, "rb", buffering=0) as file:
        while block := file.read(2**16):
            value = zlib.crc32(block, value)
    return value


def is_intact(path: str) -> bool:
    """Whether the file matches its checksum. A file from another tool has none, and passes."""
    try:
        return not (wanted := _CHECKSUM.search(path)) or checksum(path) == int(wanted[1], 16)
    except OSError:
        return False


def load(paths: Sequence[str], schema: pl.Schema) -> tuple[pl.DataFrame, list[str]]:
    """The rows, each with its `file`, and the files that are damaged."""
    broken = {path for path in paths if not is_intact(path)}
    rows, unreadable = _load([path for path in paths if path not in broken], schema)
    return rows, sorted(broken.union(unreadable))


def scan(paths: Sequence[str], schema: pl.Schema, file_column: str | None = None) -> pl.LazyFrame:
    if not paths:
        return pl.LazyFrame(schema={**schema, **({file_column: pl.String} if file_column else {})})
    return pl.scan_parquet(
        list(paths),
        schema=schema,
        glob=False,
        hive_partitioning=False,
        missing_columns="insert",
        extra_columns="ignore",
        include_file_paths=file_column,
    )


def _load(paths: Sequence[str], schema: pl.Schema) -> tuple[pl.DataFrame, list[str]]:
    """Reads all files in one call. If that fails, halves them until the unreadable ones are found."""
    with suppress(*UNREADABLE):
        return scan(paths, schema, "file").collect(), []
    if len(paths) <= 1:
        return scan([], schema, "file").collect(), list(paths)
    halves = [_load(half, schema) for half in (paths[: len(paths) // 2], paths[len(paths) // 2 :])]
    return pl.concat([rows for rows, _ in halves]), [path for _, broken in halves for path in broken]
