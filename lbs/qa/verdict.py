"""Combines a run's own result and the scan of its logs into one verdict."""

from lbs.ingest.discovery import CAPTURED
from lbs.qa.evidence import missing_evidence
from lbs.results import ScanReport, Verdict, VerdictStatus
from lbs.workspace.assets import Case
from lbs.workspace.run_folder import RunResult, is_result

_NAMED_TESTS = 3
_SET_ASIDE: tuple[VerdictStatus, ...] = ("blocked", "env_issue", "flaky")


def decide(case: Case | None, result: RunResult, guard: ScanReport) -> Verdict:
    """The first rule that holds decides."""
    own = [_own_reason(result)] if result.status in ("loaded", "invalid") else []
    logs = guard.reasons or [f"The guard's status is {guard.status}."]
    if failures := _runner_failures(guard):
        return Verdict("fail", (logs if guard.status in ("fail", "env_issue") else []) + failures + own)
    if result.failed_in_setup and result.result == "fail" and guard.status == "env_issue":
        return Verdict("env_issue", logs + own)
    if result.status == "invalid" or result.result == "fail":
        return Verdict("fail", own + (logs if guard.status in ("fail", "env_issue") else []))
    # A set-up that was blocked leaves no log and meets no criterion, which is no second failure.
    blocked = result.failed_in_setup and result.result in _SET_ASIDE
    if guard.status == "fail" and not (blocked and _only_lacks_files(guard)):
        return Verdict("fail", logs + own)
    for status in _SET_ASIDE:
        if result.result == status:
            return Verdict(status, own + (logs if guard.status == "env_issue" else []))
    if guard.status == "env_issue":
        return Verdict("env_issue", logs + own)
    unsure = guard.status in ("inconclusive", "not_run")
    if gaps := _gaps(case, result, guard):
        return Verdict("inconclusive", gaps + (logs if unsure else []))
    if not unsure:
        return Verdict("pass", own + (guard.reasons or ["The logs show no unexpected fault."]))
    if result.result == "pass" and _is_idle_probe(case, guard):
        return Verdict("pass", [*own, "The backend's log did not change, which is fine for a probe."])
    if result.result == "pass" and _has_no_log(guard):
        return Verdict(
            "pass", [*own, "No backend record was read, and the case asks for none.", *guard.reasons]
        )
    return Verdict("inconclusive", logs + own)


def _runner_failures(guard: ScanReport) -> list[str]:
    titles = [each.title for each in guard.tests if each.result == "failed"]
    more = f" and {len(titles) - _NAMED_TESTS:,} more" if len(titles) > _NAMED_TESTS else ""
    failed = [f"The runner failed these tests: {', '.join(titles[:_NAMED_TESTS])}{more}."] if titles else []
    return failed + [
        f"The runner failed outside any test: {each}" for each in guard.runner_errors[:_NAMED_TESTS]
    ]


def _own_reason(result: RunResult) -> str:
    if result.status == "invalid":
        return f"The run's result cannot be used. {result.problem}"
    reason = result.text("reason")
    return f"The run's own result is {result.result}" + (f": {reason}" if reason else ".")


def _gaps(case: Case | None, result: RunResult, guard: ScanReport) -> list[str]:
    if case is None:
        return []
    gaps = []
    if result.status != "loaded":
        gaps.append(f"{case.id} has no result. Record one with `lbs test result`, and give --evidence-dir.")
    elif missing := missing_evidence(case, result, guard):
        gaps.append(
            f"{case.id} lacks this evidence: {', '.join(missing)}. Save logs and screenshots in the "
            "evidence folder, and name the other kinds in the result's `evidence_collected`."
        )
    backend = [each for each in guard.sources if each.source == "backend" and not is_result(each.path)]
    if any(each.record_count for each in backend):
        # Captured output begins with a line of our own.
        wrote = any((each.record_count or 0) > each.path.endswith(CAPTURED) for each in backend)
        if not wrote and case.mode != "probe":
            gaps.append(f"The backend wrote nothing during {case.id}, so its output proves nothing.")
    elif "backend_log" in case.evidence_required and not (case.mode == "probe" and "idle" in _doubts(guard)):
        gaps.append(f"{case.id} needs the backend's log, and no record of it was read. Check --backend-log.")
    return gaps


def _only_lacks_files(guard: ScanReport) -> bool:
    problems = {each.kind for each in guard.findings if each.severity == "missing_input"}
    return problems <= {"missing_log_file"} and all(each.severity != "fail" for each in guard.incidents)


def _is_idle_probe(case: Case | None, guard: ScanReport) -> bool:
    """A probe need not send a request. A browser case always does, so silence means the wrong log."""
    return bool(case and case.mode == "probe") and _doubts(guard) == {"idle"}


def _doubts(guard: ScanReport) -> set[str]:
    return {gap.kind for gap in guard.doubts}


def _has_no_log(guard: ScanReport) -> bool:
    explained = guard.status == "not_run" or bool(guard.doubts)
    # An empty browser log says no more and no less than an absent one.
    read = [source for source in guard.sources if source.status != "auto_not_found"]
    blank = all(source.source in ("console", "network") and not source.total_line_count for source in read)
    return explained and blank and all(gap.kind in ("idle", "silent") for gap in guard.doubts)
