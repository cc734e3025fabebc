"""Works a verdict out from a bundle alone: no workspace, environment, clock or file time has a say."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from lbs.assets import Case, load_asset
from lbs.classify.lookout import Declaration, Lookout
from lbs.errors import FileError
from lbs.files import stays_inside
from lbs.ingest.discovery import describe
from lbs.ingest.files import LogFile, find_encoding
from lbs.ingest.names import family_of
from lbs.pipeline import guard_of
from lbs.qa.bundle.format import CASE, INDEX, RULES, RUN, PackedLog, Scan, rules_digest, semantic_digest
from lbs.qa.reports import result_of
from lbs.qa.verdict import decide
from lbs.request import Request
from lbs.rules.loader import load_rules
from lbs.rules.model import Rules
from lbs.run_error import error_log
from lbs.run_result import FINAL
from lbs.schemas import Guard, Verdict
from lbs.secrets.redactor import Redactor
from lbs.settings import Settings
from lbs.window import Window, parse_zone


@dataclass(frozen=True)
class Replay:
    guard: Guard
    verdict: Verdict
    semantic_digest: str
    rules_digest: str


def replay(folder: Path, scan: Scan) -> Replay:
    settings = settings_of(folder, scan)
    with TemporaryDirectory(prefix="lbs-") as scratch:
        name = f"{RUN}/{FINAL}"
        errors, _ = error_log(folder / RUN, Path(scratch))
        settings.files += [replace(file, name=name, family=name) for file in errors]
        guard = guard_of(settings)
    case = settings.request.case
    result = result_of(folder / RUN, case)
    verdict = decide(case, result, guard)
    meaning = semantic_digest(verdict.status, guard, case.id if case else None, result.result)
    return Replay(guard, verdict, meaning, rules_digest(settings.lookout.rules))


def settings_of(folder: Path, scan: Scan) -> Settings:
    rules = load_rules(configured=[folder / RULES] if (folder / RULES).exists() else [])
    case = load_asset(Case, folder / CASE) if (folder / CASE).exists() else None
    request = Request(
        case=case,
        evidence_dir=folder / RUN,
        losses=scan.losses,
        captured=scan.captured,
        since=_text(scan.since),
        until=_text(scan.until),
        started_at=_text(scan.started_at),
        finished_at=_text(scan.finished_at),
    )
    lookout = _lookout(rules, scan)
    needed = {*scan.sequences, *(each.holds for each in (case.criteria if case else ()) if each.holds)}
    for name in sorted(needed - {rule.id for rule in lookout.sequences}):
        raise FileError(folder / INDEX, None, f"lacks the sequence rule {name!r}. Pack the run again.")
    return Settings(
        request,
        lookout,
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


def _lookout(rules: Rules, scan: Scan) -> Lookout:
    return Lookout(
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
