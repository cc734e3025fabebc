"""Everything that one scan looks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lbs.rules.model import Detection, KnownIssue, Rules, SequenceRule
from lbs.runner_results import RunnerResults


@dataclass(frozen=True)
class Declaration:
    """An expected failure or an allowance, which excuses the events that `match` names."""

    match: str
    origin: str
    reason: str = ""
    max_count: int | None = None
    expired: bool = False
    service: str | None = None
    logger: str | None = None
    # The numbers of the tests that declare it. It then excuses only what one of them may have caused.
    tests: frozenset[int] | None = None


@dataclass(frozen=True)
class LogName:
    """What a log's service is called, whatever its lines say."""

    given: str | None
    # The file's name without its suffixes, rotation number and date.
    stem: str


@dataclass(frozen=True)
class Policy:
    """The rules, together with what the case and the project add to them."""

    rules: Rules
    # The troubleshooting entries that the case lists.
    listed_issues: Sequence[str] = ()
    success_patterns: Sequence[str] = ()
    failure_patterns: Sequence[str] = ()
    declarations: Sequence[Declaration] = ()
    app_paths: Sequence[str] = ()
    sequences: Sequence[SequenceRule] = ()
    # The case asked for these, so they must meet a record.
    asked_sequences: Sequence[str] = ()
    # By path, for the logs that have been read.
    log_names: Mapping[str, LogName] = field(default_factory=dict)
    runner_results: RunnerResults | None = None
    # The names of the logs that were made of the tests' own pages.
    page_logs: Sequence[str] = ()
    # For how long after its end a test may still cause a fault.
    quiet_seconds: float = 0

    @cached_property
    def detections(self) -> dict[str, Detection]:
        return {rule.id: rule for rule in self.rules.detections}

    @cached_property
    def known_issues(self) -> dict[str, KnownIssue]:
        return {entry.id: entry for entry in self.rules.troubleshooting}
