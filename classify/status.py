"""Decides the status of a scan, and gives the reasons."""

from lbs.results import CoverageGap, CriterionResult, Finding, Incident, Status

_NAMED = 3
_NO_LOG = (
    "No log was read. Name your server's log file with --backend-log FILE, or in lbs.toml. "
    "If the server only prints to its console, run it with: lbs log run -- COMMAND"
)


def decide(
    incidents: list[Incident],
    findings: list[Finding],
    gaps: list[CoverageGap],
    criteria: list[CriterionResult],
    anything_read: bool,
) -> tuple[Status, list[str]]:
    problems = [finding.pattern for finding in findings if finding.severity == "missing_input"]
    gap_reasons = [gap.reason for gap in gaps]
    failed, environmental, warned = (_titles(incidents, each) for each in ("fail", "env_issue", "warning"))
    warned += [finding.excerpt or "" for finding in findings if finding.kind == "missing_success_signal"]
    failed += [
        f"Criterion not met: {each.name}. {each.evidence}" for each in criteria if each.status == "fail"
    ]
    if not anything_read and not problems and not failed and not gaps:
        return "not_run", [_NO_LOG]
    if problems or failed:
        return "fail", problems + failed + environmental + gap_reasons
    if environmental:
        return "env_issue", environmental + gap_reasons
    if gaps:
        return "inconclusive", gap_reasons
    if warned:
        return "warning", warned
    excused = sum(incident.count for incident in incidents)
    exception = f" but {excused} that {'was' if excused == 1 else 'were'} declared" if excused else ""
    return "pass", [f"The logs hold no fault{exception}."]


def open_criteria(criteria: list[CriterionResult]) -> list[CoverageGap]:
    undecided = (each for each in criteria if each.status == "inconclusive")
    return [
        CoverageGap("unresolved", f"Criterion not decided: {each.name}. {each.evidence}")
        for each in undecided
    ]


def _titles(incidents: list[Incident], severity: str) -> list[str]:
    titles = [
        each.title + (f" ({each.count} times)" if each.count > 1 else "")
        for each in incidents
        if each.severity == severity
    ]
    more = len(titles) - _NAMED
    return titles[:_NAMED] + [f"And {more} more of severity {severity}."] * (more > 0)
