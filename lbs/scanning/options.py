"""The options of a scan, as its caller gives them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

from lbs.errors import LbsError
from lbs.files import encodable
from lbs.results import Source
from lbs.runner_results import RunnerResults
from lbs.scanning.spans import Span
from lbs.workspace.log_names import check_name

if TYPE_CHECKING:
    from lbs.workspace.assets import Case


@dataclass(frozen=True, kw_only=True)
class ScanOptions:
    logs: Mapping[Source, Sequence[str]] = field(default_factory=dict)
    # The service of each log that was given a name, by its `whole_path`.
    log_names: Mapping[str, str] = field(default_factory=dict)
    evidence_dir: Path | None = None
    # The paths of a test runner's results, which give the window.
    results: Sequence[str] = ()
    # Results that the caller has in hand, in place of those. Its `span` is the window then.
    runner_results: RunnerResults | None = None
    auto_log: bool = True
    since: str | None = None
    until: str | None = None
    tail_lines: int | None = None
    span: Span = field(default_factory=Span)
    # The caller captured the backend's output itself, so an empty log is no coverage gap.
    captured: bool = False
    tz: str | None = None
    encoding: str | None = None
    rules: Sequence[str] = ()
    case: "Case | None" = None
    success_patterns: Sequence[str] = ()
    failure_patterns: Sequence[str] = ()
    expected_failures: Sequence[str] = ()
    counts_templates: bool = False
    # By fingerprint, how many events of the window a set-up case has declared as its own.
    excused_in_setup: Mapping[str, int] = field(default_factory=dict)

    def within(self, span: Span) -> "ScanOptions":
        """Returns these options with the unknown parts of their span taken from `span`."""
        return replace(self, span=self.span.filled_from(span))

    def with_logs(self, named: Iterable[tuple[str | None, str]], base: Path | str = "") -> "ScanOptions":
        """Adds backend logs, each as its service's name, if it has one, and its path from `base`."""
        paths, names = [], dict(self.log_names)
        for name, path in named:
            if name is not None:
                check_name(name)
            if not path:
                raise LbsError(f"The log of {name or 'a service'} has no path. Give a file or a glob.")
            # No shell expands the ~ of NAME=~/app.log for certain.
            paths.append(os.path.join(base, os.path.expanduser(path)))
            if name and (other := names.setdefault(whole_path(path, base), name)) != name:
                raise LbsError(f"{path} is named both {other} and {name}. Give each log one name.")
        backend = [*self.logs.get("backend", ()), *paths]
        return replace(self, logs={**self.logs, "backend": backend}, log_names=names) if paths else self

    def with_stored_names(self, stored: Mapping[str, str]) -> "ScanOptions":
        """The names that are given now come first, and so outrank those of an earlier command."""
        earlier = {path: name for path, name in stored.items() if path not in self.log_names}
        return replace(self, log_names={**self.log_names, **earlier})

    def is_named_by_criterion(self, path: str) -> bool:
        criteria = self.case.criteria if self.case else []
        patterns = (name for each in criteria for name in (each.file, each.json, each.log) if name)
        return any(fnmatch(path, f"*/{pattern}") for pattern in patterns)


def whole_path(path: str, base: Path | str = "") -> str:
    """Returns a log's path or glob in a form that means the same in any current folder."""
    return path if path == "-" else encodable(os.path.abspath(Path(base, os.path.expanduser(path))))
