"""`lbs.History`."""

import os
import warnings
from pathlib import Path

import polars as pl

from lbs.errors import FileError
from lbs.history import store
from lbs.history.options import DEFAULT_FOLDER
from lbs.history.tables import KEYS
from lbs.tables import RECORDS


class History:
    """The saved runs of a store as they are when it is opened, oldest first.

    A damaged file raises a warning that names it, and is listed in `skipped`.
    """

    def __init__(self, path: str | os.PathLike[str] = DEFAULT_FOLDER) -> None:
        self._folder = Path(path).absolute()
        self._contents = open_store(self._folder)
        self.skipped: list[str] = []
        self._report(self._contents.skipped)

    @property
    def runs(self) -> pl.LazyFrame:
        """One row per run."""
        return self._contents.runs.lazy()

    @property
    def incidents(self) -> pl.LazyFrame:
        """One row per incident and run."""
        return self._contents.incidents.lazy()

    @property
    def records(self) -> pl.LazyFrame:
        """The log records of the runs that were saved with --save-records."""
        rows, skipped = scan_records(self._folder, self._contents)
        self._report(skipped)
        return rows

    def __repr__(self) -> str:
        return f"<lbs.History of {self._contents.runs.height:,} runs in {self._folder}>"

    def _report(self, skipped: list[str]) -> None:
        for message in skipped:
            if message not in self.skipped:
                self.skipped.append(message)
                warnings.warn(message, stacklevel=3)


def open_store(folder: Path) -> store.Contents:
    if not (folder / "runs").is_dir() and not (folder / "incidents").is_dir():
        raise FileError(folder, None, "holds no history. Save a run with --save, or name the store's folder.")
    return store.read(folder)


def scan_records(folder: Path, contents: store.Contents) -> tuple[pl.LazyFrame, list[str]]:
    """The records of these runs, and a message for each file that was skipped."""
    paths, skipped = store.files(folder / "records")
    wanted = set(contents.runs["save_id"])
    schema = pl.Schema({**KEYS, **RECORDS})
    usable: dict[str, str] = {}
    for path in paths:
        try:
            save_ids = store.scan([path]).select("save_id").head(1).collect()["save_id"]
        except store.UNREADABLE:
            skipped.append(f"{path} is damaged, and is skipped. Save its run again, or delete the file.")
        else:
            usable |= {id: path for id in save_ids if id in wanted}
    return store.scan(list(usable.values()), schema) if usable else pl.LazyFrame(schema=schema), skipped
