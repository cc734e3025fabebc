"""Finds the traces that a results file names, and adds them to its attempts."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from lbs.errors import FileError
from lbs.ingest.runners.common import earliest, latest
from lbs.ingest.runners.traces import TraceTooLargeError, read_trace
from lbs.runner_results import Attempt

# A trace that lies further from its attempt is of another run, which used the same folder.
_SLACK_SECONDS = 10
_MAX_DEPTH = 12


class Attachment(Struct):
    name: str | None = None
    path: str | None = None


def is_trace_name(path: str) -> bool:
    return bool(re.search(r"(?:^|[/\\._-])trace(?:-\w+)?\.zip$", path))


def traces_among(attachments: Iterable[Attachment] | None) -> list[str]:
    named = ((each.name, each.path) for each in attachments or () if each.path)
    return [path for name, path in named if is_trace_name(path) or (name == "trace" and path[-4:] == ".zip")]


def joined(attempt: Attempt, traced: Attempt) -> Attempt:
    """A runner's duration leaves out hooks and the start of the browser. The trace's times have them."""
    return replace(
        attempt,
        start=earliest([attempt.start, traced.start]),
        end=latest([attempt.end, traced.end]),
        trace=attempt.trace or traced.trace,
        ids=tuple(dict.fromkeys([*attempt.ids, *traced.ids])),
        credentials=tuple(dict.fromkeys([*attempt.credentials, *traced.credentials])),
        console=(*attempt.console, *traced.console),
        network=(*attempt.network, *traced.network),
    )


@dataclass
class TraceFinder:
    results: Path
    losses: list[str] = field(default_factory=list)

    def add(self, attempt: Attempt, names: Iterable[str]) -> Attempt:
        traces = [self._read(name, attempt) for name in dict.fromkeys(names)]
        for traced in filter(None, traces):
            attempt = joined(attempt, traced)
        return attempt

    def _read(self, name: str, attempt: Attempt) -> Attempt | None:
        loss = None
        for path in filter(os.path.isfile, self._places(name)):
            try:
                traced = read_trace(path)
            except TraceTooLargeError:
                raise
            except FileError as error:
                loss = str(error)
                break
            if not _lies_apart(attempt, traced):
                return traced
            loss = f"{path}: is the trace of another run. Keep each run's traces beside its results."
        missing = f"{self.results}: the trace {name[-300:]} is missing. Keep test-results beside this file."
        self.losses.append(loss or missing)
        return None

    def _places(self, name: str) -> Iterator[Path]:
        """The path may be another machine's. A copy that was moved with the results comes first."""
        written, folder = PureWindowsPath(name), self.results.parent
        parts = written.parts[bool(written.anchor) :]
        if not written.anchor:
            yield folder.joinpath(*parts)
        # Only the test's folder tells one trace.zip from another, so it always stays.
        tails = [parts[-count:] for count in range(min(len(parts), _MAX_DEPTH), 1, -1)]
        tails = [tail for tail in tails if ".." not in tail]
        yield from (folder.joinpath(*tail) for tail in tails)
        yield Path(name)
        yield from (folder.absolute().parent.joinpath(*tail) for tail in tails)


def _lies_apart(attempt: Attempt, traced: Attempt) -> bool:
    if attempt.start is None or attempt.end is None or traced.start is None or traced.end is None:
        return False
    return traced.start > attempt.end + _SLACK_SECONDS or traced.end < attempt.start - _SLACK_SECONDS
