"""Checks whether a run got the verdict that its case expects, and for the reason that the case names."""

from lbs.results import FAILING, Incident, Report, ScanReport
from lbs.workspace.assets import Case, Criterion

NO_REASON = (
    "`expect_verdict: fail` cannot be met, because the case names no reason to fail. "
    "Add `must_fail_with`, `failure_patterns`, `criteria`, `sequences` or `troubleshooting`."
)


def names_a_reason(case: Case) -> bool:
    return any(
        (case.must_fail_with, case.failure_patterns, case.criteria, case.sequences, case.troubleshooting)
    )


def against_expectation(case: Case, report: Report) -> tuple[str, list[str]]:
    """Returns the case's outcome in its suite, and why."""
    status, reasons, own = report.verdict.status, report.verdict.reasons, report.run_result
    if status != case.expect_verdict:
        # A run that could not be judged keeps its own word, and its exit code.
        outcome = "fail" if status == "pass" else status
        return outcome, [f"The case expects {case.expect_verdict}, and the verdict is {status}.", *reasons]
    findings = report.log_guard.findings
    if any(each.kind == "secret_leak" and each.severity == "fail" for each in findings):
        return "fail", ["A secret is in the logs, and no expectation excuses that.", *reasons]
    unread = any(each.severity == "missing_input" for each in findings)
    broke_down = own["status"] != "loaded" or own.get("source") in ("runner", "setup_automation")
    if status != "pass" and (broke_down or unread):
        return "incomplete", ["The run itself broke down, so its verdict meets no expectation.", *reasons]
    if status == "fail" and (problem := _wrong_failure(case, report)):
        return "fail", [problem, *reasons]
    return "pass", reasons


def _wrong_failure(case: Case, report: Report) -> str | None:
    if not names_a_reason(case):
        return NO_REASON
    guard = report.log_guard
    incidents = [each for each in guard.incidents if each.severity in FAILING]
    unmet = {each.name for each in guard.criteria if each.status == "fail"}
    criteria = [each for each in case.criteria if each.name in unmet]
    # A script that gave up leaves things missing too, which shows nothing of the guard.
    seen = [
        each for each in criteria if report.run_result.get("result") == "pass" or not _seeks_presence(each)
    ]
    if names := case.must_fail_with:
        for name in names:
            by_criterion = any(name in (each.name, each.holds) for each in seen)
            if not by_criterion and not any(_is_named(each, name, guard) for each in incidents):
                return f"The case must fail with {name}, and the guard did not see that."
        named = [each for each in criteria if each.name in names or each.holds in names]
        expected = [each for each in incidents if any(_is_named(each, name, guard) for name in names)]
    else:
        named, expected = criteria, [each for each in incidents if _is_listed(each, case, guard)]
        if not expected and not seen:
            return "The run failed, but the guard saw none of the failures that the case names."
    others = [
        each.title
        for each in incidents
        if each not in expected and not any(_breaks(each, criterion, guard) for criterion in named)
    ]
    others += [
        f"Criterion not met: {each.name}"
        for each in criteria
        if each not in named and not any(_breaks(incident, each, guard) for incident in expected)
    ]
    if others:
        return f"The run also failed for a reason that the case does not name: {others[0]}"
    if guard.left_out.get("incidents") or any(each.kind in ("lost", "unreadable") for each in guard.doubts):
        return "Part of the logs was not judged, so the run may also have failed for another reason."
    return None


def _seeks_presence(criterion: Criterion) -> bool:
    return bool(criterion.present or criterion.file)


def _is_listed(incident: Incident, case: Case, guard: ScanReport) -> bool:
    return (
        "case_failure_pattern" in incident.kinds
        or not set(incident.troubleshooting).isdisjoint(case.troubleshooting)
        or not _rules_of(incident, guard).isdisjoint(case.sequences)
    )


def _is_named(incident: Incident, name: str, guard: ScanReport) -> bool:
    ids = {
        incident.fingerprint,
        *incident.aliases,
        *incident.kinds,
        *incident.troubleshooting,
        *_rules_of(incident, guard),
    }
    return name in ids or name.lower() in incident.title.lower()


def _breaks(incident: Incident, criterion: Criterion, guard: ScanReport) -> bool:
    texts = [each.text.lower() for sample in incident.samples for each in (sample, *sample.related)]
    forbidden = bool(criterion.absent) and any(criterion.absent.lower() in text for text in texts)
    return forbidden or criterion.holds in _rules_of(incident, guard)


def _rules_of(incident: Incident, guard: ScanReport) -> set[str]:
    return {each.pattern for each in guard.findings if each.incident == incident.fingerprint}
