"""Writes and reads the store.

A save is one file per table, named by its run and by a `save_id` of its own, so writers never share a file.
The file in `runs` is written last, and a save without it is ignored.
Of a run's saves, the one with the highest id counts.
"""

import hashlib
import io
import os
import re
import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec
import polars as pl

from lbs.errors import FileError
from lbs.files import encodable, replacing
from lbs.history import parquet_files
from lbs.history.schema import FORMAT_VERSION, INCIDENTS, KEYS, RUNS, TEMPLATES, TESTS, SaveKey, to_frames
from lbs.history_results import SavedRun, Snapshot
from lbs.tables import RECORDS

_TABLES = ("runs", "incidents", "tests", "templates", "records")
_READ_ATTEMPTS = 5
_SAVE_ID = re.compile(r"-([0-9a-f]{24})[^/]*$")


@dataclass(frozen=True)
class Contents:
    """The complete runs of a store, oldest first, and a message for each file that was skipped."""

    runs: pl.DataFrame
    incidents: pl.DataFrame
    skipped: list[str]

    def with_runs(self, runs: pl.DataFrame) -> "Contents":
        incidents = self.incidents.join(runs, on="save_id", how="semi", maintain_order="left")
        return Contents(runs, incidents, self.skipped)

    def matching(
        self, case_id: str | None, suite_id: str | None, labels: Mapping[str, str], last: int | None
    ) -> "Contents":
        runs = self.runs
        for column, wanted in (("case_id", case_id), ("suite_id", suite_id)):
            runs = runs.filter(pl.col(column) == wanted) if wanted else runs
        label = pl.element().struct
        for key, value in labels.items():
            same = (label.field("key") == key) & (label.field("value") == value)
            runs = runs.filter(pl.col("labels").list.eval(same).list.any())
        return self.with_runs(runs.tail(min(last or runs.height, runs.height)))

    def adding(self, runs: pl.DataFrame, incidents: pl.DataFrame) -> "Contents":
        everything = Contents(
            pl.concat([self.runs, runs]), pl.concat([self.incidents, incidents]), self.skipped
        )
        return everything.with_runs(_latest(everything.runs))


def save(
    folder: Path,
    snapshot: Snapshot,
    templates: pl.DataFrame | None,
    records: Iterable[pl.DataFrame] | None = None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Adds the run, or replaces it. Returns the rows that it wrote to `runs` and `incidents`."""
    run = snapshot.run
    run.template_count = None if templates is None else templates.height
    key = _run_hash(run)
    # A copied store may come from a clock that is ahead of ours.
    after = max((int(id[:16], 16) + 1 for id in _saves(folder / "runs", key).values()), default=0)
    save_id = f"{max(time.time_ns(), after):016x}{os.urandom(4).hex()}"
    name = f"date={run.started_at:%Y-%m-%d}/{key}-{save_id}.parquet"
    save_key = SaveKey(run.run_id, run.case_id, save_id)
    runs, incidents, tests = to_frames(snapshot, save_key)
    if records is not None:
        _write_records(folder / "records" / name, records, save_key)
    counts = pl.DataFrame() if templates is None else templates.with_columns(_key_columns(save_key))
    for table, frame in (("templates", counts), ("tests", tests), ("incidents", incidents), ("runs", runs)):
        if table in ("templates", "tests") and frame.is_empty():
            continue
        frame.write_parquet(file := io.BytesIO(), statistics=False)
        with replacing(
            parquet_files.with_checksum(folder / table / name, zlib.crc32(file.getvalue()))
        ) as scratch:
            scratch.write_bytes(file.getvalue())
    newest = max(_saves(folder / "runs", key).values(), default=save_id)
    for table in _TABLES:
        for path, id in _saves(folder / table, key).items():
            if id < newest:
                with suppress(OSError):  # Readers pass over a replaced save, and the next save tries again.
                    os.unlink(path)
    return runs, incidents


def saved_since(folder: Path, run: SavedRun, contents: Contents) -> bool:
    """Whether another process has saved a run of this name after `contents` was read."""
    return any(id not in contents.runs["save_id"] for id in _saves(folder / "runs", _run_hash(run)).values())


def _run_hash(run: SavedRun) -> str:
    return hashlib.sha256(f"{run.case_id or ''}\0{run.run_id}".encode()).hexdigest()[:20]


def read(folder: Path) -> Contents:
    if folder.is_dir() and encodable(name := str(folder.absolute())) != name:
        raise FileError(folder, None, "has a path that is no UTF-8, which polars cannot read. Move it.")
    for _ in range(_READ_ATTEMPTS):
        # Runs first: the incidents of a listed run are there by then.
        (runs, unlisted), (incidents, more) = (
            parquet_files.list_files(folder / name) for name in ("runs", "incidents")
        )
        contents = _read(runs, incidents, unlisted + more)
        # What looks like damage may be a run that was replaced while we read.
        if not contents.skipped or all(map(os.path.lexists, runs + incidents)):
            break
    return contents


def scan_records(folder: Path, contents: Contents) -> tuple[pl.LazyFrame, list[str]]:
    """The records of these runs, and a message for each file that was skipped."""
    paths, skipped = parquet_files.list_files(folder / "records")
    wanted, schema = set(contents.runs["save_id"]), pl.Schema({**KEYS, **RECORDS})
    usable: dict[str, str] = {}
    for path in paths:
        with suppress(*parquet_files.UNREADABLE):
            if parquet_files.is_intact(path):
                first = parquet_files.scan([path], schema).head(1).collect()
                usable |= dict.fromkeys(wanted.intersection(first["save_id"]), path)
                continue
        skipped.append(f"{path} is damaged, and is skipped. Save its run again, or delete the file.")
    return parquet_files.scan(list(usable.values()), schema), skipped


def scan_tests(folder: Path, contents: Contents) -> tuple[pl.LazyFrame, list[str]]:
    """The tests of these runs, oldest run first, and a message for each run whose tests cannot be read.

    They are no part of `Contents`, because every scan reads that, and a run may have thousands of tests.
    """
    rows, _, skipped = _scan_counted(folder, "tests", TESTS, contents.runs, "test_count")
    return rows, skipped


def scan_templates(folder: Path, runs: pl.DataFrame) -> tuple[pl.LazyFrame, pl.DataFrame, list[str]]:
    """The templates of these runs, the runs whose templates are whole, and a message for each of the others."""
    rows, lacking, skipped = _scan_counted(folder, "templates", TEMPLATES, runs, "template_count")
    return rows, runs.filter(~pl.col("save_id").is_in(lacking)), skipped


def _scan_counted(
    folder: Path, table: str, schema: pl.Schema, runs: pl.DataFrame, count: str
) -> tuple[pl.LazyFrame, list[str], list[str]]:
    """Reads a table of which a run has `count` rows. Also returns the saves that lack some, and messages."""
    runs = runs.filter(pl.col(count) > 0)
    if runs.is_empty():
        return pl.LazyFrame(schema=schema), [], []
    paths, skipped = parquet_files.list_files(folder / table)
    saves = set(runs["save_id"])
    # A file from another tool may have any name.
    paths = [path for path in paths if not (hit := _SAVE_ID.search(path)) or hit[1] in saves]
    rows, _ = parquet_files.load(
        paths, pl.Schema({name: schema[name] for name in ("save_id", "schema_version")})
    )
    files = rows.filter(schema_version=FORMAT_VERSION).group_by("save_id", "file").len(count)
    whole = files.join(runs, on=["save_id", count], how="semi").unique("save_id")
    runs = runs.join(whole.select("save_id", "file"), on="save_id", how="left", maintain_order="left")
    lacking = runs.filter(pl.col("file").is_null())
    for run_id, save_id in lacking.select("run_id", "save_id").iter_rows():
        path = next((each for each in paths if save_id in each), None)
        why = f"{path} is damaged" if path else f"its file in {table}/ is missing"
        skipped.append(f"The {table} of the run {run_id} are skipped: {why}. Save that run again.")
    rows_of_whole = parquet_files.scan(runs["file"].drop_nulls().to_list(), schema)
    return rows_of_whole, lacking["save_id"].to_list(), skipped


def _damaged(path: str) -> str:
    return f"{path} is damaged, and its run is skipped. Save that run again, or delete its files."


def _read(run_files: list[str], incident_files: list[str], unlisted: list[str]) -> Contents:
    runs, skipped = _table(run_files, RUNS)
    incidents, skipped_incidents = _table(incident_files, INCIDENTS)
    # Two copies of one file, as after a merge that kept both, are one save.
    incidents = incidents.filter(pl.col("file") == pl.col("file").first().over("save_id"))
    found = incidents.group_by("save_id").len("found")
    runs = _latest(runs).join(found, on="save_id", how="left", maintain_order="left")
    named = set(map(parquet_files.save_name, skipped_incidents))
    whole = pl.col("found").fill_null(0) == pl.col("incident_count")
    for path in runs.filter(~whole)["file"]:
        if parquet_files.save_name(path) not in named:
            skipped[path] = f"{path} is skipped: its file in incidents/ is missing. Copy that too."
    messages = [*unlisted, *skipped.values(), *skipped_incidents.values()]
    everything = Contents(runs, incidents.drop("file").sort("started_at", maintain_order=True), messages)
    return everything.with_runs(runs.filter(whole).drop("file", "found"))


def _table(paths: Sequence[str], schema: pl.Schema) -> tuple[pl.DataFrame, dict[str, str]]:
    rows, broken = parquet_files.load(paths, schema)
    skipped = {path: _damaged(path) for path in broken}
    own = ("verdict", "guard_status", "incident_count") if schema is RUNS else ("fingerprint", "count")
    lacking = pl.any_horizontal(pl.col("run_id", "save_id", "started_at", *own).is_null())
    unusable = rows.filter(lacking | pl.col("schema_version").ne_missing(FORMAT_VERSION))
    for path, version in unusable.select("file", "schema_version").iter_rows():
        newer = f"{path} has store format {version}, and is skipped. Upgrade lbs to read it."
        skipped[path] = newer if (version or 0) > FORMAT_VERSION else _damaged(path)
    return rows.join(unusable, on="file", how="anti", maintain_order="left"), skipped


def _latest(runs: pl.DataFrame) -> pl.DataFrame:
    """The last save of each run, oldest run first."""
    latest = runs.sort("save_id").unique(["run_id", "case_id"], keep="last", maintain_order=True)
    return latest.sort("started_at", "finished_at", "save_id")


def _saves(table: Path, key: str) -> dict[str, str]:
    """One run's files in a table, each with its save's id."""
    pattern = re.compile(rf"{key}-([0-9a-f]{{24}})")
    return {
        path: hit[1]
        for path in parquet_files.list_files(table)[0]
        if key in path and (hit := pattern.search(path))
    }


def _key_columns(key: SaveKey) -> list[pl.Expr]:
    return [pl.lit(value, KEYS[name]).alias(name) for name, value in msgspec.structs.asdict(key).items()]


def _write_records(path: Path, blocks: Iterable[pl.DataFrame], key: SaveKey) -> None:
    import pyarrow.parquet as pq

    pieces = (block.with_columns(_key_columns(key)).to_arrow() for block in blocks)
    if (first := next(pieces, None)) is None:
        return
    with replacing(path) as scratch, pq.ParquetWriter(scratch, first.schema, compression="zstd") as writer:
        for piece in chain([first], pieces):
            writer.write_table(piece)
    with suppress(OSError):  # The file is whole, and is read without a checksum too.
        path.rename(parquet_files.with_checksum(path, parquet_files.checksum(path)))
