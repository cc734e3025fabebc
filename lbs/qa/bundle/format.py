"""What `bundle.json` holds, and its digests. docs/bundles.md describes the format."""

import hashlib
import json
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from lbs.classify.policy import Declaration, Policy
from lbs.errors import FileError
from lbs.files import load_json
from lbs.results import ScanReport, Source, SourceSummary, VerdictStatus
from lbs.rules.model import Rules

# The two kinds of bundle share one series of versions, so an lbs that knows no suites asks to be upgraded.
FORMAT_VERSION = 2
SUITE_FORMAT_VERSION = 3
INDEX = "bundle.json"
CASE = "case.yaml"
RULES = "rules.yaml"
RUN = "run"
REPORT = "report.json"
CASES = "cases"
_AMISS = ("broken", "unresolved")
# These are stored as they are. The rules have a file of their own, sequence rules are stored by id,
# each log has its own name, and a bundle holds no runner's results.
_STORED_OTHERWISE = ("rules", "sequences", "log_names", "runner_results", "page_logs", "quiet_seconds")
POLICY_FIELDS = [each.name for each in fields(Policy) if each.name not in _STORED_OTHERWISE]

Moment = Annotated[datetime, Meta(tz=True)]


class PackedLog(Struct, kw_only=True):
    source: Source
    path: str
    # As reports and criteria know it. A HAR or a .gz is packed as text, under another suffix.
    name: str
    first_line: int | None
    # It stands in for the file's modification time, which a copy of the bundle would not keep.
    written_at: Moment
    # The run's folder or the runner's offsets say that it is the run's, so the run's times do not cut it.
    own: bool
    remembered: bool
    # The name that it was given, and its zone if that is not the scan's.
    service: str | None = None
    zone: str | None = None


class StoredPlan(Struct, kw_only=True):
    """The plan of the packed scan: all that the flags, lbs.toml, the environment and the date had decided."""

    logs: list[PackedLog]
    absent: list[SourceSummary]
    losses: list[str]
    captured: bool
    zone: str
    since: Moment | None
    until: Moment | None
    started_at: Moment | None
    finished_at: Moment | None
    backend_url: str | None
    listed_issues: list[str] = msgspec.field(name="listed_troubles")
    success_patterns: list[str]
    failure_patterns: list[str]
    declarations: list[Declaration]
    app_paths: list[str]
    sequences: list[str]
    asked_sequences: list[str]


class Index(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    lbs_version: str
    verdict: VerdictStatus
    semantic_digest: str
    rules_digest: str
    notes: list[str]
    scan: StoredPlan


class SuiteIndex(Struct, kw_only=True):
    format_version: int = SUITE_FORMAT_VERSION
    lbs_version: str
    notes: list[str]


class _Versioned(Struct):
    format_version: int


def load_index(folder: Path) -> Index | SuiteIndex:
    path, on_error = folder / INDEX, ("bundle's index", "Pack the run again.")
    version = load_json(path, _Versioned, *on_error).format_version
    if version == SUITE_FORMAT_VERSION:
        return load_json(path, SuiteIndex, *on_error)
    if not 1 <= version <= FORMAT_VERSION:
        raise FileError(path, None, f"has format {version}, which this lbs does not know. Upgrade lbs.")
    return load_json(path, Index, *on_error)


def semantic_digest(
    verdict: VerdictStatus, guard: ScanReport, case_id: str | None, result: str | None
) -> str:
    """Hashes what was found, and not when or where. A change to this needs a new FORMAT_VERSION."""
    return _digest({
        "case": case_id,
        "verdict": verdict,
        "result": result,
        "guard": guard.status,
        "incidents": sorted([each.fingerprint, each.severity, each.count] for each in guard.incidents),
        "criteria": sorted([each.name, each.status] for each in guard.criteria),
        # A rule that a later version turns on for every run must not change an older bundle's meaning.
        "sequences": sorted([each.id, each.status] for each in guard.sequences if each.status in _AMISS),
    })  # fmt: skip


def suite_digest(matrix: object, semantic_digests: list[str | None]) -> str:
    """Hashes a suite's matrix, and what was found in each of its cases."""
    return _digest([msgspec.to_builtins(matrix), semantic_digests])


def rules_digest(rules: Rules) -> str:
    sections = msgspec.to_builtins(rules)
    return _digest({name: [effective_fields(each) for each in entries] for name, entries in sections.items()})


def effective_fields(entry: dict[str, Any]) -> dict[str, Any]:
    """Returns a rule without the fields that have no effect on a scan."""
    return {
        key: value for key, value in entry.items() if key not in ("examples", "counterexamples", "origin")
    }


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
