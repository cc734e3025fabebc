"""Tells the results that a command wrote from those that an earlier run left."""

import glob
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

# Each file's inode, size and time of last modification.
_Listing = dict[Path, tuple[int, int, int]]


class NamedResults:
    """The files, folders and globs of --results. Create it before the command starts."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._before = {
            path: state for name in names for top in _matches(name) for path, state in _listing(top).items()
        }

    def written(self) -> tuple[list[str], list[str]]:
        """Returns the paths to read, and a loss for each name under which nothing was written."""
        paths, losses = [], []
        for name in self._names:
            matches = _matches(name)
            fresh = [str(path) for top in matches for path in self._fresh(top)]
            paths += fresh
            if not fresh:
                stale = " What is there is from an earlier run, and was not read." if matches else ""
                losses.append(f"The command wrote no results to {name}.{stale} Check --results.")
        return list(dict.fromkeys(paths)), losses

    def _fresh(self, top: Path) -> list[Path]:
        """A folder that also holds old files is not read whole."""
        listing = _listing(top)
        fresh = [path for path, state in listing.items() if self._before.get(path) != state]
        if fresh and len(fresh) == len(listing):
            return [top]
        return sorted(path for path in fresh if path.suffix in (".json", ".xml") and path.name[0] != ".")


def _matches(name: str) -> list[Path]:
    name = os.path.expanduser(name)
    return [Path(name)] if os.path.exists(name) else sorted(map(Path, glob.glob(name, recursive=True)))


def _listing(top: Path) -> _Listing:
    listing = {}
    for path in top.rglob("*") if top.is_dir() else [top]:
        with suppress(OSError):
            if path.is_file():
                status = path.stat()
                listing[path] = status.st_ino, status.st_size, status.st_mtime_ns
    return listing
