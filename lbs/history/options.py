"""The history flags of a command. This module imports little, so that the CLI starts quickly."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_FOLDER = "reports/history"


@dataclass(frozen=True, kw_only=True)
class HistoryOptions:
    folder: Path | None = None
    save: bool = False
    # The command saves by default, so a store that cannot be written is only a warning.
    best_effort: bool = False
    records: bool = False
    run_id: str | None = None
    suite_id: str | None = None
    # The runs may predate the commit that is checked out.
    old_runs: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    baseline: str | None = None
    only_new_fails: bool = False
    # `--fail-on any` was given, which also sets aside the baseline that a run was made with.
    any_fails: bool = False
