"""Checks that the verdict of one packed run follows from its logs."""

from pathlib import Path

from lbs.classify.fingerprints import SHORT_LENGTH
from lbs.classify.policy import Declaration
from lbs.qa.bundle.format import INDEX, REPORT, Index, semantic_digest
from lbs.qa.bundle.replay import Replay, replay, stored_report
from lbs.qa.bundle.summary import Problem, Summary
from lbs.results import FAILING, Report, ScanReport


def verify_run(folder: Path, index: Index) -> tuple[Summary, Replay]:
    report, summary = stored_report(folder), Summary(notes=list(index.notes))
    if index.format_version == 1:
        summary.notes += _migrate(index, report)
    found = replay(folder, index.scan)
    # Today's rules may name more incidents than format 1 knew, so there the stored ones must be among them.
    still_found = index.format_version == 1 and _findings(report.log_guard) <= _findings(found.guard)
    expected = index.semantic_digest if still_found else found.semantic_digest
    stricter_now = (index.verdict, found.verdict.status) == ("pass", "inconclusive")
    if still_found and stricter_now and found.guard.status == report.log_guard.status:
        summary.notes.append(f"Today this run would be inconclusive. {found.verdict.reasons[0]}")
        found.verdict.status = index.verdict
    case_id, result = (report.case or {}).get("id"), report.run_result.get("result")
    reported = semantic_digest(report.verdict.status, report.log_guard, case_id, result)
    for name, verdict, meaning in (
        (INDEX, index.verdict, index.semantic_digest),
        (REPORT, report.verdict.status, reported),
    ):
        if verdict != found.verdict.status:
            summary.problems.append(
                Problem("verdict", f"{name} says {verdict}, and the logs give {found.verdict.status}.")
            )
        elif meaning != expected:
            summary.problems.append(
                Problem("findings", f"{name} tells of other incidents or criteria than the logs give.")
            )
    if found.rules_digest != index.rules_digest:
        summary.notes.append(f"The rules are not those that lbs {index.lbs_version} packed it with.")
    summary.verdict, summary.semantic_digest = found.verdict.status, expected
    return summary, found


def _migrate(index: Index, report: Report) -> list[str]:
    """Declares the ERROR lines that only warned when a bundle of format 1 was packed, and returns notes."""
    warned = [
        each
        for each in report.log_guard.incidents
        if each.severity == "warning" and each.kinds[:1] == ["error_log"]
    ]
    index.scan.declarations += [Declaration(each.fingerprint, "the bundle") for each in warned]
    return [
        f"This only warned when it was packed. A new scan may fail on it: {each.title}" for each in warned[:5]
    ]


def _findings(guard: ScanReport) -> set[tuple[str, str]]:
    faults = {
        (name[:SHORT_LENGTH], each.severity)
        for each in guard.incidents
        if each.severity in FAILING
        for name in (each.fingerprint, *each.aliases)
    }
    return faults | {(each.name, each.status) for each in guard.criteria}
