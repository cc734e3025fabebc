"""Builds a run's report from its result and a scan of its logs."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from lbs.errors import FileError, LbsError
from lbs.history_results import BASELINE
from lbs.qa import guidance
from lbs.qa.plans import listed_troubleshooting
from lbs.qa.readiness import environment
from lbs.qa.records import CaptureRecord, RunRecord
from lbs.qa.sessions import Session
from lbs.qa.verdict import decide
from lbs.results import Report, ScanReport
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import result_folder, with_run_window, with_stored_losses
from lbs.scanning.stored_scan import best_scan
from lbs.times import now, utc
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import AUTOMATION, RECORD, RESULTS, RunResult, read_run_result

if TYPE_CHECKING:
    from lbs.history.writer import HistoryWriter

_TEXTS = (
    *("source", "reason", "started_at", "started_at_local", "finished_at", "finished_at_local"),
    *("url", "prompt", "expected_text"),
)
_FIGURES = ("duration_ms", "metrics_summary", "thresholds_summary", "artifacts")
_MAX_REASON = 1000
_CASE_LISTS = ("steps", "checks", "diagnostics", "evidence_required")
_PATTERNS = ("success_patterns", "failure_patterns", "expected_failures")


def build_report(
    workspace: Workspace,
    options: ScanOptions,
    *,
    guard: ScanReport | None = None,
    run_ids: tuple[str, ...] = (),
    history: "HistoryWriter | None" = None,
) -> Report:
    """`guard` is an earlier scan to use again. Given `run_ids`, a result of any other run is refused."""
    folder = result_folder(options)
    record = RunRecord.load(folder)
    result = _effective_result(folder, record)
    case, notes = (options.case, []) if options.case else _named_case(workspace, folder, result, record)
    result = own_result(result, case, run_ids)
    own_baseline = not (history and history.has_baseline)
    excused = record.excused_by_baseline if record and own_baseline else []
    if guard is None:
        from lbs.scanning.engine import run_scan

        asked = recorded_options(workspace, replace(options, case=case), own_baseline=own_baseline)
        guard = history.scan(workspace, asked) if history else best_scan(run_scan(workspace, asked), asked)
        options = replace(asked, expected_failures=options.expected_failures)
    _name_the_baseline(guard, excused)
    verdict = decide(case, result, guard)
    verdict.reasons += notes
    automation = read_run_result(folder, (AUTOMATION,))
    if automation.status == "missing" and result.status != "missing":
        automation = RunResult("not_provided")
    fields: dict[str, Any] = {
        "run_id": result.text("run_id") or (record.run_id if record else None),
        "evidence_dir": str(folder) if folder else None,
        "case": case.summary() if case else None,
        "automation_result": _result_fields(automation),
        "run_result": _result_fields(result),
        "manual_evidence": guidance.manual_evidence(case) if case else {},
        "environment": environment(workspace, case) if case else {},
        "required_skills": case.skills if case else [],
        **{name: getattr(case, name, []) for name in _CASE_LISTS},
        **{name: [*getattr(case, name, []), *getattr(options, name)] for name in _PATTERNS},
        "troubleshooting": listed_troubleshooting(workspace, case) if case else [],
    }
    redactor = workspace.redactor
    redactor.texts(result.data)  # A secret in any part of the result may stand bare in a log.
    fields = redactor.data(fields)
    verdict.reasons = [reason[:_MAX_REASON] for reason in redactor.texts(verdict.reasons)]
    report = Report(
        verdict=verdict,
        expect_verdict=case.expect_verdict if case else None,
        generated_at=utc(now()),
        result_options=list(RESULTS),
        log_guard=(guard := redactor.hide_known(guard)),
        tests=guard.tests,
        differences=guard.differences,
        **fields,
    )
    if history:
        history.record(workspace, options, report)
    return report


def recorded_options(workspace: Workspace, options: ScanOptions, *, own_baseline: bool = True) -> ScanOptions:
    """Completes the options with the run's case, logs, span, flags and baseline."""
    folder = result_folder(options)
    record = RunRecord.load(folder)
    case = options.case or _named_case(workspace, folder, _effective_result(folder, record), record)[0]
    if record and case and record.env_issues_in_setup:
        listed = dict.fromkeys([*case.troubleshooting, *record.env_issues_in_setup])
        case = msgspec.structs.replace(case, troubleshooting=list(listed))
    if record and own_baseline:
        options = replace(
            options, expected_failures=[*options.expected_failures, *record.excused_by_baseline]
        )
    return with_stored_losses(_as_recorded(workspace, replace(options, case=case), record))


def _name_the_baseline(guard: ScanReport, fingerprints: list[str]) -> None:
    guard.declarations = [each for each in guard.declarations if each.match not in fingerprints]
    for incident in guard.incidents:
        if incident.excused_by in fingerprints:
            incident.excused_by, incident.in_baseline = BASELINE, True


def result_of(folder: Path, case: Case | None) -> RunResult:
    """Returns the result that a report on this folder goes by."""
    return own_result(_effective_result(folder, RunRecord.load(folder)), case)


def own_result(result: RunResult, case: Case | None, run_ids: tuple[str, ...] = ()) -> RunResult:
    """Refuses a result that names another case or run."""
    for key, allowed in (("case_id", (case.id,) if case else ()), ("run_id", run_ids)):
        if result.status == "loaded" and allowed and result.data.get(key) not in (None, "", *allowed):
            return result.refused(f"The {key} in {result.path} is {result.data[key]}, not {allowed[0]}.")
    return result


def _effective_result(folder: Path | None, record: RunRecord | None) -> RunResult:
    """Returns the result file, unless the way its script ended contradicts it. `test result` always wins."""
    result = read_run_result(folder)
    if folder is None or record is None or result.status == "invalid" or result.text("source") == "final":
        return result
    result = replace(result, evidence_absent=record.evidence_absent, failed_in_setup=record.failed_in_setup)
    # A script that ended by itself may give its own reason for not passing.
    explained = result.result == "fail" or (result.result != "pass" and record.exit_status is not None)
    if result.status == "loaded" and (record.status == "pass" or explained):
        return result
    seen = {"case_id": record.case_id, "run_id": record.run_id}
    overruling = {"source": "runner", "status": record.status, "reason": record.reason}
    return replace(
        result, status="loaded", path=folder / RECORD, data=seen | result.data | overruling, problem=""
    )


def _named_case(
    workspace: Workspace, folder: Path | None, result: RunResult, record: RunRecord | None
) -> tuple[Case | None, list[str]]:
    """Finds the run's case, which a result need not name if lbs ran or started the run."""
    ours = record or Session.of_run(folder)
    if not (id := (ours and ours.case_id) or result.text("case_id")):
        return None, []
    try:
        return workspace.case(id), []
    except FileError:
        raise
    except LbsError as error:
        return None, [f"The patterns of the result's case were not applied. {error}"]


def _as_recorded(workspace: Workspace, options: ScanOptions, record: RunRecord | None) -> ScanOptions:
    """Restores how a recorded run read its logs. A newly named backend log is cut by the result's times."""
    if record is None:
        if session := Session.of_run(options.evidence_dir):
            return session.resume(workspace, options)
        capture = CaptureRecord.load(options.evidence_dir)
        return with_run_window(capture.applied(options) if capture else options)
    if list(map(os.path.abspath, options.logs.get("backend", ()))) not in ([], record.logs.get("backend")):
        options = with_run_window(options)
    return record.applied(workspace, options)


def _result_fields(result: RunResult) -> dict[str, Any]:
    described = {
        "status": result.status,
        "path": str(result.path.absolute()) if result.path else None,
        "result": result.result,
        **{key: result.text(key) for key in _TEXTS},
        **{key: result.data.get(key) for key in _FIGURES},
        **({"reason": result.problem} if result.problem else {}),
    }
    return {key: value for key, value in described.items() if value not in (None, "")}
