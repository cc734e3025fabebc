"""Saved runs, and the results of queries on them. The field names are columns and JSON keys, so they are public."""

from datetime import datetime

from msgspec import Struct

from lbs.results import SCHEMA_VERSION

BASELINE = "the baseline"  # `excused_by` of an incident that --fail-on new lets pass


class Label(Struct):
    key: str
    value: str


class Criterion(Struct):
    name: str
    status: str


class SavedRun(Struct, kw_only=True):
    run_id: str
    case_id: str | None
    suite_id: str | None = None
    started_at: datetime
    finished_at: datetime
    verdict: str
    guard_status: str
    reasons: list[str]
    git_commit: str | None = None
    labels: list[Label] = []
    criteria: list[Criterion]
    evidence_dir: str | None
    incident_count: int
    incidents_left_out: int
    test_count: int | None = None
    # Its rows in `templates`. None if they were not counted, which is not the same as an empty log.
    template_count: int | None = None


class SavedIncident(Struct, kw_only=True):
    fingerprint: str
    severity: str
    title: str
    kinds: list[str]
    count: int
    exception_type: str | None
    root_cause: str | None
    location: str | None
    first_seen: datetime | None
    last_seen: datetime | None
    troubleshooting: list[str]
    excused_by: str | None
    # The first sample.
    source: str | None
    path: str | None
    line: int | None
    text: str | None
    includes: list[str] | None = None
    tests: list[str] | None = None
    blame: str | None = None


class SavedTest(Struct, kw_only=True):
    title: str
    file: str | None
    project: str | None
    result: str
    verdict: str
    seconds: float | None
    incidents: list[str]
    # Those of `incidents` that failed the run or that only the baseline excused.
    faults: list[str]
    caused: list[str]  # those of `faults` that are its own for certain
    blame: str | None


class Snapshot(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    run: SavedRun
    incidents: list[SavedIncident]
    tests: list[SavedTest] = []
    skipped: list[str] = []


class RunList(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    runs: list[SavedRun]
    total: int
    skipped: list[str]


class CaseTrend(Struct):
    case_id: str | None
    runs: int
    passed: int
    pass_rate: float
    recent: list[str]  # verdicts, oldest first


class IncidentTrend(Struct):
    fingerprint: str
    severity: str
    title: str
    runs: int
    count: int
    first_seen: datetime
    last_seen: datetime
    last_run: str
    troubleshooting: list[str]
    series: list[int]  # the count in each of the trend's buckets


class FlakyCase(Struct):
    case_id: str
    git_commit: str | None
    passed: int
    failed: int


class Fault(Struct):
    fingerprint: str
    title: str | None
    runs: int
    certain: int  # those of `runs` in which the test was more than a suspect


class TestTrend(Struct):
    """One test over the runs that had it. A run that says nothing of it counts only in `runs`."""

    title: str
    file: str | None
    project: str | None
    label: str
    runs: int
    certain: int
    possible: int
    clean: int
    recent: list[str]  # `certain`, `possible`, `clean` or `unknown`, oldest first
    incidents: list[Fault]


class TestList(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    runs: int
    runs_without_tests: int
    tests: list[TestTrend]
    skipped: list[str]


class Bucket(Struct):
    """Consecutive runs that make one point of a series."""

    started_at: datetime
    runs: int
    passed: int


class Trend(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    runs: int
    buckets: list[Bucket]
    cases: list[CaseTrend]
    incidents: list[IncidentTrend]
    flaky: list[FlakyCase]
    unexplained: list[IncidentTrend]
    tests: list[TestTrend] = []
    left_out: dict[str, int]
    skipped: list[str]


class Change(Struct):
    fingerprint: str
    severity: str
    title: str
    before: int
    after: int


class CriterionChange(Struct):
    name: str
    before: str | None
    after: str | None


class Diff(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    before: SavedRun
    after: SavedRun
    new: list[Change]
    gone: list[Change]
    more: list[Change]
    less: list[Change]
    unchanged: list[Change]
    criteria: list[CriterionChange]
    warnings: list[str]
    skipped: list[str]
