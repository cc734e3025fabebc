"""Reads the results of test runners."""

from collections.abc import Sequence

from lbs.runner_results import RunnerResults


def read_results(paths: Sequence[str]) -> RunnerResults:
    """Reads and merges results files and folders. Raises FileError on one that cannot be used."""
    raise NotImplementedError
