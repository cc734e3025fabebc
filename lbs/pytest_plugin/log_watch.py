"""Follows where the logs end while tests run, without reading them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import sleep  # A test may patch time.sleep.

from msgspec import Struct

from lbs.errors import LbsError
from lbs.ingest.discovery import expand
from lbs.pytest_plugin.traffic import clock
from lbs.results import Checkpoint, Source
from lbs.scanning.checkpoints import cut_to_span, forgive_emptied, merged, take_checkpoints
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Span
from lbs.workspace.project import Workspace

Logs = Mapping[Source, Sequence[str]]
_WRITE_SECONDS = 0.02


class Size(Struct, array_like=True):
    """A file's size at one moment. The inode follows it through a rotation."""

    time: float
    inode: int
    size: int
    # The file was emptied, so earlier sizes are of other bytes.
    emptied: bool = False


class Watched(Struct):
    """The logs of a process, and where they ended when it began to watch."""

    logs: dict[Source, list[str]] = {}
    names: dict[str, str] = {}
    start: list[Checkpoint] = []


class LogWatch:
    def __init__(self, workspace: Workspace) -> None:
        self.watched = Watched()
        self.latest: list[Checkpoint] = []
        self.sizes: list[Size] = []
        self.losses: list[str] = []
        self._workspace = workspace
        self._workers_logs: set[str] = set()
        self._looked = clock()

    def options(self, logs: Logs | None = None) -> ScanOptions:
        logs = self.watched.logs if logs is None else logs
        return ScanOptions(logs=logs, log_names=self.watched.names, auto_log=False)

    def watch(self, logs: Logs, names: Mapping[str, str]) -> None:
        """Marks the end of each log that is new."""
        new = take_checkpoints(self._workspace, self.options(self._unknown(logs)))
        listed = {source: list(paths) for source, paths in logs.items() if paths}
        self.watched = Watched(listed, dict(names), merged(self.watched.start, new))
        self._looked = clock()
        self.sizes += (Size(self._looked, each.inode, each.offset) for each in new if each.live)
        self.latest = merged(self.latest, new)

    def join(self, worker: Watched) -> None:
        """A conftest.py may give each xdist worker a log of its own."""
        new = self._unknown(worker.logs)
        self._workers_logs.update(path for paths in worker.logs.values() for path in paths)
        self.watched.names |= worker.names
        for source, paths in new.items():
            self.watched.logs.setdefault(source, []).extend(paths)
        if new:
            found = {each.path for each in take_checkpoints(self._workspace, self.options(new))}
            first = (each for each in worker.start if each.path in found or each.inode < 0)
            self.watched.start = merged(self.watched.start, first)
            self.latest = merged(self.latest, self.watched.start)

    def drop_unused(self) -> None:
        """Where each worker has its own log, the controller's name for it stands for no file."""
        for source, paths in self.watched.logs.items() if self._workers_logs else ():
            paths[:] = [
                each for each in paths if each in self._workers_logs or expand(source, each, None, Path())
            ]

    def forgive_emptied(self) -> None:
        """A server may begin its log anew when it starts, and a conftest.py may delete the old one."""
        with suppress(LbsError):  # The next look reports it.
            self.watched.start = forgive_emptied(self._workspace, self.options(), self.watched.start)
        self.look()
        self.losses.clear()

    def look(self) -> list[Checkpoint]:
        """Notes the sizes, and losses: the scan at the end cannot tell that a log grew and was then emptied."""
        if not self.watched.logs:
            return []
        earlier = {each.inode: each.offset for each in self.latest}
        try:
            latest, now = take_checkpoints(self._workspace, self.options()), clock()
            if latest != self.latest and self._lost():
                # A write changes a file's time before its size, and in between it looks rewritten.
                sleep(_WRITE_SECONDS)
                self.losses += self._lost()
        except LbsError as error:
            self.losses.append(str(error))
            return self.latest
        for each in latest:
            if each.live and each.offset < earlier.get(each.inode, math.inf):
                self.sizes.append(Size(self._looked, each.inode, 0, emptied=each.inode in earlier))
            if each.live or each.offset != earlier.get(each.inode):
                self.sizes.append(Size(now, each.inode, each.offset))
        self.latest, self._looked = latest, now
        return latest

    def sizes_by_path(self) -> dict[str, list[tuple[float, int]]]:
        """Returns `RunnerResults.log_sizes`, for the files as they are named now."""
        series: dict[int, list[tuple[float, int]]] = defaultdict(list)
        for each in sorted(self.sizes, key=lambda each: each.time):
            known = series[each.inode]
            if each.emptied:
                known.clear()
            # Two workers may note their sizes in one order and their times in the other.
            known.append((each.time, max(each.size, known[-1][1] if known else 0)))
        return {each.path: series[each.inode] for each in self.latest if series[each.inode]}

    def _lost(self) -> list[str]:
        files, absent = locate(self._workspace, self.options())
        return cut_to_span(files, absent, Span.of_checkpoints(self.latest))[2]

    def _unknown(self, logs: Logs) -> Logs:
        new = {
            source: [path for path in paths if path not in self.watched.logs.get(source, ())]
            for source, paths in logs.items()
        }
        return {source: paths for source, paths in new.items() if paths}
