"""One run with its incidents: from a result, from a JSON report, or from the store."""

import difflib
import hashlib
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from lbs.errors import FileError, LbsError
from lbs.files import read_text
from lbs.history.fingerprints import completed
from lbs.history.store import Contents
from lbs.history_results import Criterion, SavedIncident, SavedRun, Snapshot
from lbs.results import SCHEMA_VERSION, Incident, Report, ScanReport
from lbs.times import parse_utc

MAX_REPORT_BYTES = 64 * 2**20
_VERDICT_OF_GUARD = {"warning": "pass", "not_run": "inconclusive"}


def guard_of(result: ScanReport | Report) -> ScanReport:
    return result if isinstance(result, ScanReport) else result.log_guard


def of_result(
    result: ScanReport | Report,
    *,
    run_id: str | None = None,
    case_id: str | None = None,
    started_at: str | None = None,
    finished_at: str | None = None,
) -> Snapshot:
    guard = guard_of(result)
    verdict, reasons, evidence_dir = _VERDICT_OF_GUARD.get(guard.status, guard.status), guard.reasons, None
    if isinstance(result, Report):
        verdict, reasons, evidence_dir = result.verdict.status, result.verdict.reasons, result.evidence_dir
        run_id, case_id = run_id or result.run_id, (result.case or {}).get("id")
    stamps = [
        time
        for each in guard.sources
        for text in (each.first_seen, each.last_seen)
        if (time := parse_utc(text))
    ]
    end = parse_utc(finished_at) or max(stamps, default=None)
    start = parse_utc(started_at) or min(stamps, default=None) or end or datetime.now(UTC)
    run = SavedRun(
        run_id=run_id or _name_by_logs(guard, start),
        case_id=case_id,
        started_at=start,
        finished_at=max(start, end or start),
        verdict=verdict,
        guard_status=guard.status,
        reasons=reasons,
        criteria=[Criterion(each.name, each.status) for each in guard.criteria],
        evidence_dir=evidence_dir,
        incident_count=len(guard.incidents),
        incidents_left_out=guard.left_out.get("incidents", 0),
    )
    return Snapshot(run=run, incidents=[_saved(incident) for incident in guard.incidents])


def of_file(path: Path) -> Snapshot:
    advice = "Write one with `lbs test report --output report.json`, or `lbs log scan --output report.json`."
    try:
        data = msgspec.json.decode(read_text(path, MAX_REPORT_BYTES), type=dict[str, Any])
        if data.get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
            raise FileError(path, None, "has a schema_version that this lbs does not know. Upgrade lbs.")
        result = msgspec.convert(data, Report) if "log_guard" in data else msgspec.convert(data, ScanReport)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FileError(path, None, f"is no JSON report of lbs: {error}. {advice}") from error
    snapshot = of_result(result, run_id=str(path))
    for saved, incident in zip(list(snapshot.incidents), guard_of(result).incidents, strict=True):
        snapshot.incidents += _split_off(saved, incident)
    return snapshot


def _split_off(saved: SavedIncident, incident: Incident) -> list[SavedIncident]:
    """A short fingerprint may stand for several keys or statements. The further samples show which."""
    if len(incident.samples) < 2 or not incident.location:
        return []
    samples = [msgspec.structs.replace(saved, text=each.text, line=each.line) for each in incident.samples]
    first, *further = completed(samples)
    others = {today: each for today, each in zip(further, samples[1:], strict=True) if today != first}
    others.pop(saved.fingerprint, None)
    saved.count -= len(others)
    return [msgspec.structs.replace(each, fingerprint=today, count=1) for today, each in others.items()]


def names_file(reference: str) -> bool:
    return reference.lower().endswith(".json") or os.path.isfile(reference)


def named(contents: Contents, run_id: str) -> list[Snapshot]:
    """The saved runs of this id, one per case. A suite's run id names its members."""
    member = pl.col("run_id") == pl.lit(f"{run_id}-") + pl.col("case_id")
    runs = contents.runs.filter(pl.col("run_id") == run_id)
    runs = runs if runs.height else contents.runs.filter(member)
    if runs.is_empty():
        near = difflib.get_close_matches(run_id, contents.runs["run_id"].tail(2000))
        hint = f"Did you mean {', '.join(near)}?" if near else "`lbs history list` shows the saved runs."
        raise LbsError(" ".join([f"There is no saved run {run_id!r}. {hint}", *contents.skipped[:3]]))
    return [
        Snapshot(
            run=run,
            incidents=msgspec.convert(contents.incidents.filter(save_id=id).to_dicts(), list[SavedIncident]),
            skipped=contents.skipped,
        )
        for run, id in zip(saved_runs(runs), runs["save_id"], strict=True)
    ]


def find(contents: Contents, run_id: str) -> Snapshot:
    first, *others = found = named(contents, run_id)
    if others:
        cases = ", ".join(sorted(each.run.case_id or "(no case)" for each in found)[:10])
        raise LbsError(f"The run {run_id!r} is saved for several cases: {cases}. Pick one with --case.")
    return first


def saved_runs(runs: pl.DataFrame) -> list[SavedRun]:
    return msgspec.convert(runs.to_dicts(), list[SavedRun])


def _name_by_logs(guard: ScanReport, start: datetime) -> str:
    """The same lines of the same logs are the same run."""
    read = [
        (Path(each.path).absolute(), each.line_count, each.first_seen, each.last_seen)
        for each in guard.sources
    ]
    found = sorted((each.fingerprint, each.count) for each in guard.incidents)
    digest = hashlib.sha256(msgspec.json.encode([start, read, found], enc_hook=str)).hexdigest()
    return f"scan-{start:%Y%m%d-%H%M%S}-{digest[:6]}"


def _saved(incident: Incident) -> SavedIncident:
    sample = msgspec.structs.asdict(incident.samples[0]) if incident.samples else {}
    times = {"first_seen": parse_utc(incident.first_seen), "last_seen": parse_utc(incident.last_seen)}
    place = {name: sample.get(name) for name in ("source", "path", "line", "text")}
    return msgspec.convert(msgspec.structs.asdict(incident) | times | place, SavedIncident)
