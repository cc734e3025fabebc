"""The columns of store format 1. Columns may be added; none may change."""

from collections.abc import Sequence

import msgspec
import polars as pl

from lbs.history_results import Snapshot

FORMAT_VERSION = 1
IDENTITY = ("run_id", "case_id")
ORDER = ("started_at", "finished_at", "save_id")

_TEXT, _NUMBER, _TIME, _TEXTS = pl.String(), pl.Int64(), pl.Datetime("us", "UTC"), pl.List(pl.String)
KEYS = pl.Schema({"run_id": _TEXT, "case_id": _TEXT, "save_id": _TEXT, "schema_version": _NUMBER})
RUNS = pl.Schema(
    {
        **KEYS,
        "suite_id": _TEXT,
        "started_at": _TIME,
        "finished_at": _TIME,
        "verdict": _TEXT,
        "guard_status": _TEXT,
        "reasons": _TEXTS,
        "git_commit": _TEXT,
        "labels": pl.List(pl.Struct({"key": _TEXT, "value": _TEXT})),
        "criteria": pl.List(pl.Struct({"name": _TEXT, "status": _TEXT})),
        "evidence_dir": _TEXT,
        "incident_count": _NUMBER,
        "incidents_left_out": _NUMBER,
    }
)
INCIDENTS = pl.Schema(
    {
        **KEYS,
        "started_at": _TIME,
        "fingerprint": _TEXT,
        "severity": _TEXT,
        "title": _TEXT,
        "kinds": _TEXTS,
        "count": _NUMBER,
        "exception_type": _TEXT,
        "root_cause": _TEXT,
        "location": _TEXT,
        "first_seen": _TIME,
        "last_seen": _TIME,
        "troubleshooting": _TEXTS,
        "excused_by": _TEXT,
        "source": _TEXT,
        "path": _TEXT,
        "line": _NUMBER,
        "text": _TEXT,
    }
)


def keys(snapshot: Snapshot, save_id: str) -> dict[str, object]:
    run = snapshot.run
    return {
        "run_id": run.run_id,
        "case_id": run.case_id,
        "save_id": save_id,
        "schema_version": FORMAT_VERSION,
    }


def frames(snapshot: Snapshot, save_id: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of one run in `runs` and in `incidents`."""
    started_at = snapshot.run.started_at
    shared = keys(snapshot, save_id) | {"started_at": started_at}

    def frame(items: Sequence[msgspec.Struct], schema: pl.Schema) -> pl.DataFrame:
        rows = msgspec.to_builtins(items, builtin_types=[type(started_at)])
        return pl.DataFrame([row | shared for row in rows], schema)

    return frame([snapshot.run], RUNS), frame(snapshot.incidents, INCIDENTS)
