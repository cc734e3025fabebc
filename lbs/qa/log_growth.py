"""Samples the sizes of logs while a command runs. They date the records that have no stamp."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from lbs.errors import FileError
from lbs.ingest.files import LogFile
from lbs.results import Checkpoint
from lbs.scanning.checkpoints import at_end, find_again, loss, with_relatives
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace

SAMPLE_SECONDS = 0.05


@dataclass
class _Log:
    end: Checkpoint
    sizes: list[tuple[float, int]] = field(default_factory=list)
    # Whether it holds anything from this run.
    written: bool = False


class LogGrowth:
    def __init__(self, workspace: Workspace, options: ScanOptions) -> None:
        self._workspace, self._options = workspace, options
        self._logs: dict[str, _Log] = {}
        # The ends of logs that were written to and then replaced.
        self._replaced: list[Checkpoint] = []
        # When a backend log was seen to have grown.
        self.backend_writes: list[float] = []
        self.changes = 0
        self._sampled = time.time()
        for file in self._files():
            with suppress(FileError):
                self._logs[str(file.path)] = _Log(at_end(file, True), [(self._sampled, file.size)])

    @property
    def sizes(self) -> dict[str, list[tuple[float, int]]]:
        """Each change, with the last sample before it."""
        return {path: list(log.sizes) for path, log in self._logs.items()}

    def sample(self) -> bool:
        """Returns whether any log has changed."""
        before, self._sampled = self._sampled, time.time()
        files = {str(file.path): file for file in self._files()}
        for path in self._logs.keys() - files.keys():
            self._forget(path)
        changed = False
        for path, file in files.items():
            end = self._logs[path].end if path in self._logs else None
            if not end or (end.inode, end.offset, end.modified) != (file.inode, file.size, file.modified):
                with suppress(FileError):  # The scan says that it cannot be read.
                    self._note_change(path, file, before)
                    changed = True
        self.changes += changed
        return changed

    def losses(self) -> list[str]:
        """A log that is begun anew loses nothing, unless this run had written to it and no rotated file has that."""
        found = find_again(self._replaced, with_relatives(*locate(self._workspace, self._options)))
        return [loss(each) for index, each in enumerate(self._replaced) if index not in found]

    def _files(self) -> list[LogFile]:
        return [file for file in locate(self._workspace, self._options)[0] if not file.is_packed]

    def _note_change(self, path: str, file: LogFile, before: float) -> None:
        end, seen = at_end(file, True), time.time()
        log = self._logs.get(path)
        # A file that is only touched, or caught in the middle of a write, has the same bytes under a new time.
        if log and (end.offset, end.head, end.tail) == (log.end.offset, log.end.head, log.end.tail):
            log.end = end
            return
        if not (log and find_again([log.end], [file])):
            self._forget(path)
            log = self._logs[path] = _Log(end, [(before, 0)])
        if log.sizes[-1][0] < before:
            log.sizes.append((before, log.sizes[-1][1]))
        log.sizes.append((seen, file.size))
        log.end, log.written = end, file.size > 0
        if file.source == "backend" and file.size:
            self.backend_writes.append(seen)

    def _forget(self, path: str) -> None:
        if (log := self._logs.pop(path, None)) and log.written:
            self._replaced.append(log.end)
