"""`lbs.History`, the Python API of the store."""

import os
import warnings
from pathlib import Path

import polars as pl

from lbs.errors import FileError
from lbs.history import queries, store
from lbs.history.options import DEFAULT_FOLDER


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
    def tests(self) -> pl.LazyFrame:
        """One row per test and run, for the runs that were saved with a test runner's results."""
        rows, skipped = store.scan_tests(self._folder, self._contents)
        self._report(skipped)
        return rows

    @property
    def test_trends(self) -> pl.LazyFrame:
        """One row per test, as `lbs history tests` gives it: whether it has faults always, at times or never."""
        rows, skipped = store.scan_tests(self._folder, self._contents)
        self._report(skipped)
        return queries.test_trends(self._contents, rows)

    @property
    def templates(self) -> pl.LazyFrame:
        """How often each template came in each run and test. A run without `template_count` has no rows."""
        rows, _, skipped = store.scan_templates(self._folder, self._contents.runs)
        self._report(skipped)
        return rows

    @property
    def records(self) -> pl.LazyFrame:
        """The log records of the runs that were saved with --save-records."""
        rows, skipped = store.scan_records(self._folder, self._contents)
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
