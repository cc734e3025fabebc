"""The results of a scan, a run and a batch. The field names are the JSON keys, so they are public."""

from typing import Any, Literal

from msgspec import UNSET, Struct

SCHEMA_VERSION = 1

Source = Literal["backend", "frontend", "console", "network"]
SOURCES: tuple[Source, ...] = ("backend", "frontend", "console", "network")
Severity = Literal["fail", "env_issue", "warning", "ignored_expected_issue"]
SEVERITIES: tuple[Severity, ...] = ("fail", "env_issue", "warning", "ignored_expected_issue")
FAILING = ("fail", "env_issue")
Status = Literal["not_run", "fail", "env_issue", "inconclusive", "warning", "pass"]
VerdictStatus = Literal["pass", "fail", "blocked", "env_issue", "flaky", "inconclusive"]
STRICT_EXIT = {"pass": 0, "warning": 0, "inconclusive": 3, "not_run": 3} | dict.fromkeys(
    ("fail", "env_issue", "blocked", "flaky"), 1
)


class Checkpoint(Struct):
    """Where a log ended. Digests of its first and last bytes find it again after a rotation."""

    source: Source
    path: str
    inode: int
    offset: int
    modified: float
    head: str
    tail: str
    live: bool


class Excerpt(Struct):
    source: str
    path: str
    line: int
    text: str


class Sample(Excerpt):
    before: list[Excerpt]
    related: list[Excerpt]


class Step(Excerpt):
    """One record in the chain of an event."""

    service: str


class Breakage(Struct):
    """A request or a place in the code that an outage made fail."""

    service: str
    what: str
    count: int


class Past(Struct):
    """When the history first saw an incident, and in how many of the case's recent runs."""

    state: Literal["new", "known", "returned"]
    first_seen: str | None
    first_run: str | None
    seen_in: int
    recent_runs: int


class Incident(Struct, kw_only=True):
    fingerprint: str
    severity: Severity
    title: str
    kinds: list[str]
    count: int
    exception_type: str | None
    root_cause: str | None
    location: str | None
    first_seen: str | None
    last_seen: str | None
    troubleshooting: list[str]
    samples: list[Sample]
    excused_by: str | None = None
    declare_with: str | None = None
    allow_entry: str | None = None
    history: Past | None = None
    in_baseline: bool | None = None
    aliases: list[str] = []
    # The fingerprints that its other parts have alone, such as an error line of the same request.
    includes: list[str] = []
    services: list[str] = []
    chain: list[Step] = []
    broke: list[Breakage] = []
    # The titles of the tests that may have caused it: the certain ones, then those that were running.
    tests: list[str] = []
    # How many of those, from the first on, are certain.
    certain_count: int = 0
    blame: Literal["certain", "possible"] | None = None
    # Where blame is only possible, the shell command that runs the suspects one at a time.
    rerun: str | None = None


class Finding(Struct, kw_only=True, omit_defaults=True):
    source: str
    path: str
    severity: str
    kind: str
    pattern: str
    line: int | None = None
    excerpt: str | None = None
    troubleshooting_id: str | None = None
    troubleshooting_title: str | None = None
    related_to_case: bool | None = None
    incident: str | None
    count: int


class Signal(Struct):
    source: str
    path: str
    kind: str
    pattern: str
    line: int
    excerpt: str


class Advice(Struct):
    """A troubleshooting entry that matched."""

    id: str
    title: str
    category: str
    likely_causes: list[str]
    fix_steps: list[str]
    verification: str


class SourceSummary(Struct, kw_only=True, omit_defaults=True):
    source: str
    # The name that --log or lbs.toml gave it.
    service: str | None = None
    path: str
    status: Literal["scanned", "missing", "auto_not_found", "unreadable"]
    line_count: int
    total_line_count: int | None = None
    start_line: int | None = None
    end_line: int | None = None
    timestamped_line_count: int | None = None
    auto_detected: bool | None = None
    record_count: int | None = None
    levels: dict[str, int] | None = None
    first_seen: str | None = None
    last_seen: str | None = None
    undecodable_count: int | None = None


class Skipped(Struct):
    """A file or folder of the evidence folder that was not judged."""

    path: str
    reason: str


class ScanSummary(Struct, kw_only=True, omit_defaults=True):
    mode: str
    since: str | None = None
    since_epoch_ms: int | None = None
    until: str | None = None
    until_epoch_ms: int | None = None
    tail_lines: int | None = None
    warnings: list[str]
    assumptions: list[str]
    zone: str
    success_patterns: list[str]
    failure_patterns: list[str]
    skipped: list[Skipped] = []


class DeclarationUse(Struct):
    match: str
    origin: str
    reason: str
    state: Literal["used", "unused", "expired", "exceeded"]
    count: int


class CoverageGap(Struct):
    """Why a scan in which nothing failed is no pass. `idle` is a backend log that provably was not written to."""

    kind: Literal["silent", "idle", "unreadable", "lost", "unresolved"]
    reason: str


class SequenceResult(Struct):
    """A sequence rule that was on. `idle` means that it met no record."""

    id: str
    status: Literal["held", "broken", "unresolved", "idle"]
    record_count: int


class CriterionResult(Struct):
    name: str
    status: Literal["pass", "fail", "inconclusive"]
    evidence: str


class JudgedTest(Struct, kw_only=True):
    """A runner's test over all its attempts. `result` is the runner's own, and `verdict` what the logs say."""

    title: str
    file: str | None
    project: str | None = None
    result: str
    verdict: Literal["pass", "fail", "inconclusive", "not_run"]
    # The fingerprints of the incidents that it caused or may have caused, warnings and expected ones too.
    incidents: list[str]
    # The runner's argument for this test alone, which is pytest's node id.
    selector: str | None = None
    seconds: float | None = None


class Difference(Struct, kw_only=True):
    """A kind of line in which a run differs from passing runs. It changes no verdict."""

    kind: Literal["new", "missing", "changed"]
    template: str
    # The word or route that differs, if the template itself is as usual.
    value: str | None = None
    service: str
    level: str | None
    # The test whose lines were compared. None stands for the whole run.
    test: str | None = None
    count: int
    # The least and the greatest count in the passing runs, and how many of those there are.
    usual_min: int
    usual_max: int
    passing_runs: int
    # A real line. For `missing` it is from a passing run, which `from_run` names.
    source: str
    path: str
    line: int
    text: str
    from_run: str | None = None


class LogDiff(Struct, kw_only=True):
    """The result of `lbs log diff`."""

    schema_version: int = SCHEMA_VERSION
    good: list[str]
    bad: str
    differences: list[Difference]


class ScanReport(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    status: Status
    reasons: list[str]
    scan: ScanSummary
    sources: list[SourceSummary]
    success_signals: list[Signal]
    findings: list[Finding]
    incidents: list[Incident]
    troubleshooting: list[Advice]
    declarations: list[DeclarationUse]
    doubts: list[CoverageGap]
    left_out: dict[str, int]
    sequences: list[SequenceResult] = []
    criteria: list[CriterionResult] = []
    tests: list[JudgedTest] = []
    # What the runner says failed outside any test.
    runner_errors: list[str] = []
    # The most telling one comes first.
    differences: list[Difference] = []
    saved_as: str | None = None
    # What the heading calls the run.
    subject: str = "log scan"
    # Why the command of `lbs check` failed. `status` tells only of the logs.
    command_failure: str | None = None
    # A table on its way to the history, which takes it out. It is no JSON key.
    templates: Any = UNSET


class Verdict(Struct):
    status: VerdictStatus
    reasons: list[str]


class Report(Struct, kw_only=True):
    """The result of `lbs test report`: one verdict from the scan and from the run's own result."""

    schema_version: int = SCHEMA_VERSION
    verdict: Verdict
    expect_verdict: VerdictStatus | None = None
    generated_at: str
    run_id: str | None
    evidence_dir: str | None
    case: dict[str, Any] | None
    result_options: list[str]
    automation_result: dict[str, Any]
    run_result: dict[str, Any]
    manual_evidence: dict[str, str]
    environment: dict[str, str]
    required_skills: list[str]
    steps: list[str]
    checks: list[str]
    diagnostics: list[str]
    evidence_required: list[str]
    success_patterns: list[str]
    failure_patterns: list[str]
    expected_failures: list[str]
    troubleshooting: list[dict[str, Any]]
    log_guard: ScanReport
    tests: list[JudgedTest] = []
    differences: list[Difference] = []


class BatchRun(Struct):
    """One folder of a batch, with its report or with the error that kept it from having one."""

    evidence_dir: str
    status: VerdictStatus | Literal["error"]
    error: str | None
    report: Report | None


class Batch(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    folder: str
    counts: dict[str, int]
    runs: list[BatchRun]
