"""The columns of store format 1, derived from the structs. A column may be added, but none may change."""

from collections.abc import Sequence
from datetime import datetime
from types import UnionType
from typing import Any, get_args, get_origin

import msgspec
import polars as pl

from lbs import tables
from lbs.history_results import SavedIncident, SavedRun, SavedTest, Snapshot

FORMAT_VERSION = 1
_SCALARS: dict[type, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    datetime: pl.Datetime("us", "UTC"),
}


class SaveKey(msgspec.Struct):
    """The first columns of every table, which say to which save a row belongs."""

    run_id: str
    case_id: str | None
    save_id: str
    schema_version: int = FORMAT_VERSION


def _columns(struct: type[msgspec.Struct]) -> dict[str, pl.DataType]:
    return {field.encode_name: _column_type(field.type) for field in msgspec.structs.fields(struct)}


def _column_type(annotation: Any) -> pl.DataType:
    if get_origin(annotation) is UnionType:  # `X | None`. Any column may hold nulls.
        return _column_type(get_args(annotation)[0])
    if get_origin(annotation) is list:
        return pl.List(_column_type(get_args(annotation)[0]))
    return _SCALARS[annotation] if annotation in _SCALARS else pl.Struct(_columns(annotation))


KEYS = pl.Schema(_columns(SaveKey))
RUNS = pl.Schema({**KEYS, **_columns(SavedRun)})
INCIDENTS = pl.Schema({**KEYS, "started_at": RUNS["started_at"], **_columns(SavedIncident)})
TESTS = pl.Schema({**KEYS, "started_at": RUNS["started_at"], **_columns(SavedTest)})
TEMPLATES = pl.Schema({**KEYS, **tables.TEMPLATES})


def to_frames(snapshot: Snapshot, key: SaveKey) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The rows of one run in `runs`, `incidents` and `tests`."""
    shared = msgspec.structs.asdict(key) | {"started_at": snapshot.run.started_at}

    def frame(items: Sequence[msgspec.Struct], schema: pl.Schema) -> pl.DataFrame:
        rows = msgspec.to_builtins(items, builtin_types=[datetime])
        return pl.DataFrame([row | shared for row in rows], schema)

    return frame([snapshot.run], RUNS), frame(snapshot.incidents, INCIDENTS), frame(snapshot.tests, TESTS)
