"""Works a verdict out from a bundle alone: no workspace, environment, clock or file time has a say."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from lbs.classify.policy import Declaration, Policy
from lbs.errors import FileError
from lbs.files import find_encoding, stays_inside
from lbs.ingest.discovery import describe
from lbs.ingest.files import LogFile
from lbs.ingest.names import family_of
from lbs.qa.bundle.format import CASE, INDEX, RULES, RUN, PackedLog, Scan, rules_digest, semantic_digest
from lbs.qa.reports import result_of
from lbs.qa.verdict import decide
from lbs.results import ScanReport, Verdict
from lbs.rules.loader import load_rules
from lbs.rules.model import Rules
from lbs.scanning.engine import guard_of
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import ScanPlan
from lbs.scanning.run_error import error_log
from lbs.secrets.redactor import Redactor
from lbs.times import Window, parse_zone
from lbs.workspace.assets import Case, load_asset
from lbs.workspace.run_folder import FINAL


@dataclass(frozen=True)
class Replay:
    guard: ScanReport
    verdict: Verdict
    semantic_digest: str
    rules_digest: str


def replay(folder: Path, scan: Scan) -> Replay:
    plan = plan_of(folder, scan)
    with TemporaryDirectory(prefix="lbs-") as scratch:
        name = f"{RUN}/{FINAL}"
        errors, _ = error_log(folder / RUN, Path(scratch))
        plan.files += [replace(file, name=name, family=name) for file in errors]
        guard = guard_of(plan)
    case = plan.request.case
    result = result_of(folder / RUN, case)
    verdict = decide(case, result, guard)
    meaning = semantic_digest(verdict.status, guard, case.id if case else None, result.result)
    return Replay(guard, verdict, meaning, rules_digest(plan.policy.rules))


def plan_of(folder: Path, scan: Scan) -> ScanPlan:
    rules = load_rules(configured=[folder / RULES] if (folder / RULES).exists() else [])
    case = load_asset(Case, folder / CASE) if (folder / CASE).exists() else None
    request = ScanOptions(
        case=case,
        evidence_dir=folder / RUN,
        losses=scan.losses,
        captured=scan.captured,
        since=_text(scan.since),
        until=_text(scan.until),
        started_at=_text(scan.started_at),
        finished_at=_text(scan.finished_at),
    )
    policy = _policy(rules, scan)
    needed = {*scan.sequences, *(each.holds for each in (case.criteria if case else ()) if each.holds)}
    for name in sorted(needed - {rule.id for rule in policy.sequences}):
        raise FileError(folder / INDEX, None, f"lacks the sequence rule {name!r}. Pack the run again.")
    return ScanPlan(
        request,
        policy,
        Redactor(rule for rule in rules.secrets if rule.origin),
        find_encoding("utf-8"),
        scan.backend_url,
        zone=parse_zone(scan.zone),
        zone_basis="the zone of the packed run",
        files=[_file(folder, log) for log in scan.logs],
        absent=scan.absent,
        explicit=Window(scan.since, scan.until),
        window=Window(scan.since or scan.started_at, scan.until or scan.finished_at),
    )


def _policy(rules: Rules, scan: Scan) -> Policy:
    return Policy(
        rules,
        listed_troubles=scan.listed_troubles,
        success_patterns=scan.success_patterns,
        failure_patterns=scan.failure_patterns,
        declarations=[Declaration(**msgspec.structs.asdict(each)) for each in scan.declarations],
        app_paths=scan.app_paths,
        sequences=[rule for rule in rules.sequences if rule.id in scan.sequences],
        asked_sequences=scan.asked_sequences,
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
    return moment.isoformat(timespec="milliseconds") if moment else None
