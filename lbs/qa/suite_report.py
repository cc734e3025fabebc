"""Builds a suite's report: each case's result, guard status and verdict, and the decision."""

from collections import Counter
from collections.abc import Container
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from lbs.qa import guidance
from lbs.qa.evidence import missing_evidence
from lbs.qa.expectations import against_expectation
from lbs.qa.records import RunRecord
from lbs.qa.reports import build_report, own_result, result_of
from lbs.qa.results import evidence_state
from lbs.qa.runs import EVIDENCE, Run
from lbs.qa.suites import MANIFEST, suite_members
from lbs.results import SCHEMA_VERSION, Report
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import result_span, with_run_window
from lbs.scanning.spans import Boundary, Span
from lbs.scanning.stored_scan import stored_scan
from lbs.times import local, now, parse_aware, utc
from lbs.workspace.assets import Case, Suite
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import FINAL, RECORD, RunResult, read_run_result

_WORST_FIRST = ("fail", "incomplete", "blocked", "env_issue", "flaky", "inconclusive", "pass")


def find_run(suite: Suite, run_id: str | None, folder: Path | None) -> Run:
    """Returns the run that is named, or else the suite's latest."""
    if run_id:
        return Run.new(suite.id, run_id, folder)
    if folder:
        return Run(_manifest(folder).text("run_id") or folder.resolve().name, folder)
    manifests = {path.parent: _manifest(path.parent) for path in EVIDENCE.glob(f"*/{MANIFEST}")}
    own = [
        (manifest.text("started_at"), folder)
        for folder, manifest in manifests.items()
        if isinstance(named := manifest.data.get("suite"), dict) and named.get("id") == suite.id
    ]
    return find_run(suite, None, max(own)[1]) if own else Run.new(suite.id)


def report_suite(
    workspace: Workspace,
    suite: Suite,
    run: Run,
    options: ScanOptions,
    *,
    check_run_id: bool = True,
    executions: list[dict[str, Any]] | None = None,
) -> dict[str, Any]:
    """`executions` are those of a `suite run` that has just ended."""
    unrun = {each["id"]: each["reason"] for each in executions or () if "exit_status" not in each}
    rows: list[dict[str, Any]] = []
    members = suite_members(workspace, suite)
    asked = case_options(options, run, [case for case, _ in members])
    for case, member in members:
        own = run.member(case.id)
        # `test result` takes the folder's name as the run id unless it is told one.
        run_ids = (own.id, case.id) if check_run_id else ()
        result = own_result(read_run_result(own.folder, (FINAL,)), case, run_ids)
        row: dict[str, Any] = member | {"evidence_dir": str(own.folder), "result": _result(case, result)}
        if case.expect_verdict:
            row |= {"expect_verdict": case.expect_verdict, "expectation_met": False}
        if case.id in unrun or not any(own.folder.glob("*")):
            verdict = {"status": "inconclusive", "reasons": [unrun.get(case.id) or "It has not been run."]}
            rows.append(row | {"guard_status": "not_run", "verdict": verdict, "outcome": "incomplete"})
            continue
        # A case that has just run need not be scanned again.
        guard = stored_scan(own.folder) if executions else None
        report = build_report(workspace, asked[case.id], guard=guard, run_ids=run_ids)
        rows.append(row | _verdict_fields(case, own.folder, row["result"], report))
    expecting = [row for row in rows if "expect_verdict" in row]
    met = {row["id"] for row in expecting if row["expectation_met"]}
    # The script of a negative control may fail, as it is meant to.
    statuses = {each["status"] for each in executions or () if each["id"] not in met}
    execution = "fail" if "nonzero" in statuses else "incomplete" if "skipped" in statuses else "ok"
    status = suite_status({row["outcome"] for row in rows})
    return {
        "schema_version": SCHEMA_VERSION,
        "generated_at": utc(now()),
        "run_id": run.id,
        "suite": suite.summary(),
        "evidence_root": str(run.folder),
        "status": status,
        "decision": "GO" if status == "pass" else "NO-GO",
        "counts": dict(Counter(row["result"]["status"] for row in rows)),
        "expectations": {"met": len(met), "total": len(expecting)},
        "cases": rows,
        "execution_status": execution,
        "decision_policy": guidance.DECISION_POLICY,
    }


def suite_status(outcomes: Container[str]) -> str:
    return next((each for each in _WORST_FIRST if each in outcomes), "not_run")


def case_options(options: ScanOptions, run: Run, cases: list[Case]) -> dict[str, ScanOptions]:
    """Returns the options that scan each case of a suite's run, by the case's id."""
    start = _manifest(run.folder).text("started_at_local")
    ends = [_end(run.member(case.id).folder) for case in cases]

    def of(case: Case, folder: Path) -> ScanOptions:
        asked = replace(options, case=case, evidence_dir=folder)
        if (folder / RECORD).exists():
            return asked
        return replace(asked, span=_after_previous(with_run_window(asked).span, start, ends))

    return {case.id: of(case, run.member(case.id).folder) for case in cases}


def outcome_of(case: Case, folder: Path, report: Report) -> str:
    """Returns how a case counts in its suite."""
    described = _result(case, own_result(read_run_result(folder, (FINAL,)), case))
    return str(_verdict_fields(case, folder, described, report)["outcome"])


def _after_previous(span: Span, suite_start: str, ends: list[str | None]) -> Span:
    """A case that was run by hand and names no start of its own began when the case before it ended."""
    if span.start.time not in (None, suite_start):
        return span
    own_end = parse_aware(span.end.time)
    earlier = [end for end in map(parse_aware, ends) if end and own_end and end < own_end]
    start = local(max(earlier) + timedelta(milliseconds=1)) if earlier else suite_start
    return replace(span, start=Boundary(start or None))


def _end(folder: Path) -> str | None:
    record = RunRecord.load(folder)
    return (record.span if record else result_span(folder)).end.time


def _manifest(folder: Path) -> RunResult:
    return read_run_result(folder, (MANIFEST,))


def _result(case: Case, result: RunResult) -> dict[str, Any]:
    if result.status != "loaded":
        return {"status": result.status, "path": str(result.path), "reason": result.problem}
    return {
        "status": result.result,
        "path": str(result.path),
        **{key: result.text(key) for key in ("reason", "started_at_local", "finished_at_local", "url")},
        **evidence_state(case, result.data.get("evidence_collected")),
    }


def _verdict_fields(case: Case, folder: Path, described: dict[str, Any], report: Report) -> dict[str, Any]:
    outcome: str = report.verdict.status
    reasons = report.verdict.reasons
    if report.expect_verdict:
        outcome, reasons = against_expectation(case, report)
    result = result_of(folder, case)
    # Of a case that lbs ran, it knows for itself how the script ended and which evidence was there.
    by_hand = result.evidence_absent is None
    missing = missing_evidence(case, result, report.log_guard)
    if by_hand and not isinstance(result.data.get("evidence_collected"), list):
        missing = case.evidence_required
    if outcome in ("pass", "inconclusive"):
        if by_hand and described["status"] == "missing":
            outcome, reasons = "incomplete", [described["reason"], *reasons]
        elif missing:
            outcome, reasons = "incomplete", [f"It lacks this evidence: {', '.join(missing)}.", *reasons]
    verdict = {"status": report.verdict.status, "reasons": reasons}
    judged = {"guard_status": report.log_guard.status, "verdict": verdict, "outcome": outcome}
    return judged | ({"expectation_met": outcome == "pass"} if report.expect_verdict else {})
