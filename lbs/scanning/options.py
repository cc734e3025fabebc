"""What a caller asks the guard to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from lbs.results import Checkpoint, Source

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
    # When the run began and ended. They stand in for absent bounds, and never cut the evidence folder's logs.
    started_at: str | None = None
    finished_at: str | None = None
    # Where each log ended when the run began. Unless a window is given, only what follows is read.
    marks: Sequence[Checkpoint] | None = None
    # Where each log ended when the run did.
    end_marks: Sequence[Checkpoint] | None = None
    # We captured the backend ourselves, so its silence is no reason for doubt.
    captured: bool = False
    # What is known to be missing from the logs, each as a sentence.
    losses: Sequence[str] = ()
    tz: str | None = None
    encoding: str | None = None
    rules: Sequence[str] = ()
    case: "Case | None" = None
    success_patterns: Sequence[str] = ()
    failure_patterns: Sequence[str] = ()
    expected_failures: Sequence[str] = ()
    # By fingerprint, how many events of the window a set-up case has declared as its own.
    excused_in_setup: Mapping[str, int] = field(default_factory=dict)
