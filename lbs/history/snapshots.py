"""Builds one run with its incidents from a result, a JSON report or the store, and names it."""

import difflib
import hashlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from lbs.errors import FileError, LbsError
from lbs.files import MAX_REPORT_BYTES, load_json
from lbs.history.store import Contents
from lbs.history.stored_fingerprints import completed
from lbs.history_results import BASELINE, Criterion, SavedIncident, SavedRun, SavedTest, Snapshot
from lbs.report.runner_tests import incidents_by_test
from lbs.results import FAILING, SCHEMA_VERSION, Incident, Report, ScanReport
from lbs.times import parse_utc

_VERDICT_OF_GUARD = {"warning": "pass", "not_run": "inconclusive"}


def scan_of(result: ScanReport | Report) -> ScanReport:
    return result if isinstance(result, ScanReport) else result.log_guard


def of_result(
    result: ScanReport | Report,
    *,
    run_id: str | None = None,
    case_id: str | None = None,
    started_at: str | None = None,
    finished_at: str | None = None,
) -> Snapshot:
    report = scan_of(result)
    verdict, reasons, evidence_dir = _VERDICT_OF_GUARD.get(report.status, report.status), report.reasons, None
    if isinstance(result, Report):
        verdict, reasons, evidence_dir = result.verdict.status, result.verdict.reasons, result.evidence_dir
        run_id, case_id = run_id or result.run_id, (result.case or {}).get("id")
    elif failures := _failures_outside_logs(report):
        # Clean logs do not make it a passing run, which later runs would be compared with.
        verdict, reasons = "fail" if verdict == "pass" else verdict, [*failures, *reasons]
    stamps = [
        time
        for each in report.sources
        for text in (each.first_seen, each.last_seen)
        if (time := parse_utc(text))
    ]
    first, last = window_of_tests(report)
    end = parse_utc(finished_at) or last or max(stamps, default=None)
    start = parse_utc(started_at) or first or min(stamps, default=None) or end or datetime.now(UTC)
    run = SavedRun(
        run_id=run_id or _name_by_logs(report, start),
        case_id=case_id,
        started_at=start,
        finished_at=max(start, end or start),
        verdict=verdict,
        guard_status=report.status,
        reasons=reasons,
        criteria=[Criterion(each.name, each.status) for each in report.criteria],
        evidence_dir=evidence_dir,
        incident_count=len(report.incidents),
        incidents_left_out=report.left_out.get("incidents", 0),
        test_count=len(report.tests),
    )
    return Snapshot(run=run, incidents=list(map(_saved, report.incidents)), tests=_saved_tests(report))


def _failures_outside_logs(report: ScanReport) -> list[str]:
    errors = [f"The runner failed outside any test: {each}" for each in report.runner_errors[:1]]
    return [*filter(None, [report.command_failure]), *errors]


def window_of_tests(report: ScanReport) -> tuple[datetime | None, datetime | None]:
    """When the runner ran. The logs' own times would miss its quiet start, or the whole of a quiet run."""
    start, end = (
        datetime.fromtimestamp(time / 1000, UTC) if report.tests and time is not None else None
        for time in (report.scan.since_epoch_ms, report.scan.until_epoch_ms)
    )
    return start, end


def of_file(path: Path) -> Snapshot:
    advice = "Write one with `lbs test report --output report.json`, or `lbs log scan --output report.json`."
    data = load_json(path, dict[str, Any], "JSON report of lbs", advice, MAX_REPORT_BYTES)
    if data.get("schema_version", SCHEMA_VERSION) != SCHEMA_VERSION:
        raise FileError(path, None, "has a schema_version that this lbs does not know. Upgrade lbs.")
    try:
        result = msgspec.convert(data, Report) if "log_guard" in data else msgspec.convert(data, ScanReport)
    except msgspec.ValidationError as error:
        raise FileError(path, None, f"is no JSON report of lbs: {error}. {advice}") from error
    snapshot = of_result(result, run_id=str(path))
    for saved, incident in zip(list(snapshot.incidents), scan_of(result).incidents, strict=True):
        snapshot.incidents += _split_off(saved, incident)
    return snapshot


def _split_off(saved: SavedIncident, incident: Incident) -> list[SavedIncident]:
    """Splits off the samples of another key or statement, which a short fingerprint had lumped together."""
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


def _name_by_logs(report: ScanReport, start: datetime) -> str:
    """Names a run after what it read, so that the same lines of the same logs get the same name."""
    read = [
        (Path(each.path).absolute(), each.line_count, each.first_seen, each.last_seen)
        for each in report.sources
    ]
    found = sorted((each.fingerprint, each.count) for each in report.incidents)
    # Results without times can be told apart only by what they hold.
    tests = [(each.title, each.project, each.result, each.seconds) for each in report.tests]
    digest = hashlib.sha256(msgspec.json.encode([start, read, found, *tests], enc_hook=str)).hexdigest()
    return f"scan-{start:%Y%m%d-%H%M%S}-{digest[:6]}"


def _saved(incident: Incident) -> SavedIncident:
    sample = msgspec.structs.asdict(incident.samples[0]) if incident.samples else {}
    times = {"first_seen": parse_utc(incident.first_seen), "last_seen": parse_utc(incident.last_seen)}
    place = {name: sample.get(name) for name in ("source", "path", "line", "text")}
    return msgspec.convert(msgspec.structs.asdict(incident) | times | place, SavedIncident)


def _saved_tests(report: ScanReport) -> list[SavedTest]:
    saved = []
    for test, parts in incidents_by_test(report):
        own = [
            each
            for each in parts
            if each.incident.severity in FAILING or each.incident.excused_by == BASELINE
        ]
        faults = list(dict.fromkeys(each.incident.fingerprint for each in own))
        caused = list(dict.fromkeys(each.incident.fingerprint for each in own if each.certain))
        # A fault that the baseline excuses leaves the verdict at `pass`.
        blame = "certain" if caused or test.verdict == "fail" else "possible" if faults else None
        more = {"faults": faults, "caused": caused, "blame": blame}
        saved.append(msgspec.convert(msgspec.structs.asdict(test) | more, SavedTest))
    return saved


def unique_name(snapshot: Snapshot, contents: Contents, *, dated: bool) -> str:
    """The name under which this very run is saved already, else one that no other run of its case has.

    Folders called `logs` or `latest` would otherwise give different runs one name.
    A run that is not `dated` has no time of its own, so its start is only when it was reported.
    """
    run = snapshot.run
    runs = contents.runs.filter(
        pl.col("run_id").str.starts_with(run.run_id), pl.col("case_id").eq_missing(run.case_id)
    )
    found = {each.fingerprint for each in snapshot.incidents}
    for saved, save_id in zip(saved_runs(runs), runs["save_id"], strict=True):
        if re.fullmatch(r"(-[0-9a-f]{8})?", saved.run_id.removeprefix(run.run_id)):
            same_incidents = found == set(contents.incidents.filter(save_id=save_id)["fingerprint"])
            if _is_same(run, saved, dated, same_incidents):
                return saved.run_id
    if run.run_id not in runs["run_id"]:
        return run.run_id
    origin = ascii((os.path.realpath(run.evidence_dir or ""), run.started_at, run.finished_at, sorted(found)))
    return f"{run.run_id}-{hashlib.sha256(origin.encode()).hexdigest()[:8]}"


def _is_same(run: SavedRun, saved: SavedRun, dated: bool, same_incidents: bool) -> bool:
    here, there = run.evidence_dir, saved.evidence_dir
    same_times = (run.started_at, run.finished_at) == (saved.started_at, saved.finished_at)
    if here and there and os.path.realpath(here) == os.path.realpath(there):
        overlap = run.started_at < saved.finished_at and saved.started_at < run.finished_at
        # A runner's window ends with the wait for quiet, in which its next run may begin.
        overlap = overlap and not (run.test_count and saved.test_count)
        return (overlap or run.started_at == saved.started_at) if dated else same_incidents
    if not there:  # A scan may have been saved without its folder.
        return same_times if dated else same_incidents
    # The folder was moved, or copied under an id that does not come from its name.
    own_id = not run.run_id.endswith(os.path.basename(os.path.realpath(here or there)))
    return same_times and (own_id or (same_incidents and not os.path.exists(there)))
