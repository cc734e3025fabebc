"""Works a verdict out from a bundle alone: no workspace, environment, clock or file time has a say."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from lbs.classify.policy import Policy
from lbs.errors import FileError
from lbs.files import MAX_REPORT_BYTES, find_encoding, load_json, stays_inside
from lbs.ingest.discovery import describe
from lbs.ingest.files import LogFile
from lbs.ingest.names import family_of
from lbs.qa.bundle.format import (
    CASE,
    INDEX,
    POLICY_FIELDS,
    REPORT,
    RULES,
    RUN,
    PackedLog,
    StoredPlan,
    rules_digest,
    semantic_digest,
)
from lbs.qa.reports import result_of
from lbs.qa.suite_report import outcome_of
from lbs.qa.verdict import decide
from lbs.results import Report, ScanReport, Verdict
from lbs.rules.loader import load_rules
from lbs.scanning.engine import run_plan
from lbs.scanning.naming import Naming, OwnZone
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import ScanPlan
from lbs.scanning.run_error import error_log
from lbs.scanning.spans import Span
from lbs.secrets.redactor import Redactor
from lbs.times import Window, local, parse_zone
from lbs.workspace.assets import Case, load_asset
from lbs.workspace.run_folder import FINAL

_ZONE_BASIS = "the zone of the packed run"


@dataclass(frozen=True)
class Replay:
    case: Case | None
    guard: ScanReport
    verdict: Verdict
    semantic_digest: str
    rules_digest: str


def replay(folder: Path, scan: StoredPlan) -> Replay:
    plan = plan_of(folder, scan)
    with TemporaryDirectory(prefix="lbs-") as scratch:
        name = f"{RUN}/{FINAL}"
        errors, _ = error_log(folder / RUN, Path(scratch))
        errors = [replace(file, name=name, family=name) for file in errors]
        guard = run_plan(replace(plan, files=[*plan.files, *errors]))
    case = plan.options.case
    result = result_of(folder / RUN, case)
    verdict = decide(case, result, guard)
    meaning = semantic_digest(verdict.status, guard, case.id if case else None, result.result)
    return Replay(case, guard, verdict, meaning, rules_digest(plan.policy.rules))


def stored_report(folder: Path) -> Report:
    return load_json(folder / REPORT, Report, "report", "Pack the run again.", MAX_REPORT_BYTES)


def packed_outcome(folder: Path, found: Replay) -> str:
    """Returns how a packed case counts in its suite. What the logs give replaces what its report states."""
    if not (case := found.case):
        raise FileError(
            folder / CASE, None, "is missing, and each case of a suite has one. Pack the run again."
        )
    result = result_of(folder / RUN, case)
    report = structs.replace(
        stored_report(folder),
        verdict=found.verdict,
        log_guard=found.guard,
        expect_verdict=case.expect_verdict,
        run_result={"status": result.status, "result": result.result, "source": result.text("source")},
    )
    return outcome_of(case, folder / RUN, report)


def plan_of(folder: Path, scan: StoredPlan) -> ScanPlan:
    rules = load_rules(configured=[folder / RULES] if (folder / RULES).exists() else [])
    case = load_asset(Case, folder / CASE) if (folder / CASE).exists() else None
    options = ScanOptions(
        case=case,
        evidence_dir=folder / RUN,
        captured=scan.captured,
        since=_text(scan.since),
        until=_text(scan.until),
        span=Span.of_times(_text(scan.started_at), _text(scan.finished_at)),
    )
    sequences = [rule for rule in rules.sequences if rule.id in scan.sequences]
    needed = {*scan.sequences, *(each.holds for each in (case.criteria if case else ()) if each.holds)}
    for name in sorted(needed - {rule.id for rule in sequences}):
        raise FileError(folder / INDEX, None, f"lacks the sequence rule {name!r}. Pack the run again.")
    return ScanPlan(
        options=options,
        policy=Policy(rules, sequences=sequences, **{name: getattr(scan, name) for name in POLICY_FIELDS}),
        redactor=Redactor(rule for rule in rules.secrets if rule.origin),
        encoding=find_encoding("utf-8"),
        backend_url=scan.backend_url,
        losses=scan.losses,
        zone=parse_zone(scan.zone),
        zone_basis=_ZONE_BASIS,
        naming=Naming(
            [{log.name: log.service for log in scan.logs if log.service}],
            {log.name: OwnZone(parse_zone(log.zone), _ZONE_BASIS) for log in scan.logs if log.zone},
        ),
        files=[_file(folder, log) for log in scan.logs],
        absent=scan.absent,
        explicit=Window(scan.since, scan.until),
        window=Window(scan.since or scan.started_at, scan.until or scan.finished_at),
    )


def _file(folder: Path, log: PackedLog) -> LogFile:
    if not (stays_inside(log.path) and (folder / log.path).is_file()):
        problem = f"names the log {log.path[:200]!r}, which is not in the bundle. Do not trust this bundle."
        raise FileError(folder / INDEX, None, problem)
    return replace(
        describe(log.source, folder / log.path),
        name=log.name,
        family=family_of(Path(log.name)),
        modified=log.written_at.timestamp(),
        own=log.own,
        remembered=log.remembered,
    )


def _text(moment: datetime | None) -> str | None:
    return local(moment) if moment else None
