"""What `test run` and `log run` store in a run's folder, so that a later report reads the logs as they did."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from lbs.errors import FileError
from lbs.files import read_text
from lbs.ingest.names import family_of
from lbs.qa.runs import write_json
from lbs.results import SCHEMA_VERSION, Checkpoint, Source
from lbs.scanning.checkpoints import merged
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Boundary, Span
from lbs.secrets.redactor import Redactor
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import CAPTURE, RECORD


class Versioned(Protocol):
    schema_version: int


Stored = TypeVar("Stored", bound=Versioned)


class Excused(msgspec.Struct):
    """An incident that a set-up case declared, and the log that holds it."""

    fingerprint: str
    count: int
    path: str


class ReadingFlags(msgspec.Struct, kw_only=True):
    """How a run was told to read its logs. A later report reads them so too, unless it is told otherwise."""

    tz: str | None = None
    encoding: str | None = None
    rules: list[str] = []
    log_names: dict[str, str] = {}

    @classmethod
    def of(cls, options: ScanOptions) -> "ReadingFlags":
        rules = list(map(os.path.abspath, options.rules))
        return cls(tz=options.tz, encoding=options.encoding, rules=rules, log_names=dict(options.log_names))

    def applied(self, options: ScanOptions) -> ScanOptions:
        return replace(
            options.with_stored_names(self.log_names),
            tz=options.tz or self.tz,
            encoding=options.encoding or self.encoding,
            rules=options.rules or self.rules,
        )


class RunRecord(msgspec.Struct, kw_only=True):
    """What the runner saw for itself. A later report needs it to reach the same verdict."""

    schema_version: int = SCHEMA_VERSION
    case_id: str
    run_id: str
    started_at_local: str
    finished_at_local: str | None = None
    logs: dict[Source, list[str]] = {}
    auto_log: bool = True
    flags: ReadingFlags = msgspec.field(default_factory=ReadingFlags)
    checkpoints: list[Checkpoint] | None = msgspec.field(default=None, name="marks")
    end_checkpoints: list[Checkpoint] | None = msgspec.field(default=None, name="end_marks")
    # What is missing from the services' captured output.
    losses: list[str] = []
    excused_in_setup: list[Excused] = []
    # The fingerprints that --fail-on new let pass.
    excused_by_baseline: list[str] = []
    # Null in a record from before evidence was checked.
    evidence_absent: list[str] | None = None
    failed_in_setup: bool = False
    # The troubleshooting entries by which a set-up case found a fault of the environment.
    env_issues_in_setup: list[str] = []
    # How the scripts ended, as a result. These defaults stay on disk if the runner itself is killed.
    status: str = "fail"
    reason: str = "The run has not finished."
    # Null unless the last script ended by itself.
    exit_status: int | None = None
    # Null unless a criterion asked for it.
    left_running: list[str] | None = None

    @property
    def span(self) -> Span:
        start = Boundary(self.started_at_local, self.checkpoints)
        return Span(start, Boundary(self.finished_at_local, self.end_checkpoints), self.losses)

    def applied(self, workspace: Workspace, options: ScanOptions) -> ScanOptions:
        """Completes the options with the run's flags, logs and span, and with what its set-up excused."""
        options = replace(
            self.flags.applied(options).within(self.span),
            auto_log=options.auto_log and self.auto_log,
            logs={**(self.logs if options.auto_log else {}), **options.logs},
        )
        # The span covers the set-up cases, whose declared faults must not fail the case. A scan that does
        # not read those very events gets no allowance for them, because that would excuse the case's own.
        if not self.excused_in_setup or options.since or options.until or options.tail_lines:
            return options
        read = {file.family for file in locate(workspace, options)[0]}
        counts: Counter[str] = Counter()
        for each in self.excused_in_setup:
            if family_of(Path(each.path)) in read:
                counts[each.fingerprint] += each.count
        return replace(options, excused_in_setup=counts)

    def save(self, folder: Path) -> None:
        write_json(folder / RECORD, self)

    @classmethod
    def load(cls, folder: Path | None) -> "RunRecord | None":
        if folder is None or not (path := folder / RECORD).exists():
            return None
        return read_json(path, cls, "is damaged", "Run the case again.")


class CaptureRecord(msgspec.Struct, kw_only=True):
    """What `log run` knew of its logs."""

    schema_version: int = SCHEMA_VERSION
    # The logs that were named beside the captured output.
    logs: dict[Source, list[str]] = {}
    checkpoints: list[Checkpoint] = msgspec.field(default_factory=list, name="marks")
    end_checkpoints: list[Checkpoint] = msgspec.field(default_factory=list, name="end_marks")
    losses: list[str] = []
    flags: ReadingFlags = msgspec.field(default_factory=ReadingFlags)
    failure_patterns: list[str] = []
    expected_failures: list[str] = []

    @classmethod
    def load(cls, folder: Path | None) -> "CaptureRecord | None":
        if folder is None or not (folder / CAPTURE).exists():
            return None
        return read_json(folder / CAPTURE, cls, "is damaged", "Run the command again in a new folder.")

    def add(self, options: ScanOptions, redactor: Redactor) -> None:
        """A folder keeps the output of earlier commands, and so it keeps their losses and first checkpoints too."""
        for source, names in options.logs.items():
            self.logs[source] = list(
                dict.fromkeys([*self.logs.get(source, ()), *map(os.path.abspath, names)])
            )
        span = options.span
        self.checkpoints = merged(self.checkpoints, span.start.checkpoints or ())
        ends = (*self.end_checkpoints, *(span.end.checkpoints or ()))
        self.end_checkpoints = list({each.path: each for each in ends}.values())
        self.losses += map(redactor.text, span.losses)
        self.flags = ReadingFlags.of(options.with_stored_names(self.flags.log_names))
        self.failure_patterns = list(map(redactor.text, options.failure_patterns))
        self.expected_failures = list(map(redactor.text, options.expected_failures))

    def save(self, folder: Path) -> None:
        write_json(folder / CAPTURE, self)

    def applied(self, options: ScanOptions) -> ScanOptions:
        options = replace(
            self.flags.applied(options),
            failure_patterns=[*options.failure_patterns, *self.failure_patterns],
            expected_failures=[*options.expected_failures, *self.expected_failures],
        )
        if options.logs or not options.auto_log:
            return options
        # `log run` reads no log that it was not given.
        span = Span.of_checkpoints(self.checkpoints, self.end_checkpoints)
        return replace(options.within(span), logs=self.logs, auto_log=False)


def read_json(path: Path, kind: type[Stored], problem: str, next_step: str) -> Stored:
    try:
        stored = msgspec.json.decode(read_text(path), type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(path, None, f"{problem}: {error}. {next_step}") from error
    if stored.schema_version > SCHEMA_VERSION:
        raise FileError(path, None, "was written by a newer lbs. Upgrade to read it.")
    return stored
