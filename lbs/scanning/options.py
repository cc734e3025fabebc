"""The options of a scan, as its caller gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

from lbs.results import Source
from lbs.scanning.spans import Span

if TYPE_CHECKING:
    from lbs.workspace.assets import Case


@dataclass(frozen=True, kw_only=True)
class ScanOptions:
    logs: Mapping[Source, Sequence[str]] = field(default_factory=dict)
    evidence_dir: Path | None = None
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
    # By fingerprint, how many events of the window a set-up case has declared as its own.
    excused_in_setup: Mapping[str, int] = field(default_factory=dict)

    def within(self, span: Span) -> "ScanOptions":
        """Returns these options with the unknown parts of their span taken from `span`."""
        return replace(self, span=self.span.filled_from(span))

    def is_named_by_criterion(self, path: str) -> bool:
        criteria = self.case.criteria if self.case else []
        patterns = (name for each in criteria for name in (each.file, each.json, each.log) if name)
        return any(fnmatch(path, f"*/{pattern}") for pattern in patterns)
