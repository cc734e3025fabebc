"""Builds the parts of a scan's report that describe the scan itself: what was read, sought and missing."""

from datetime import datetime

from lbs.classify.context import SIGNALS_PER_PATTERN
from lbs.results import Finding, ScanSummary, Signal, SourceSummary
from lbs.scanning.coverage import warnings_of
from lbs.scanning.file_reader import FileStats
from lbs.scanning.plan import ScanPlan, missing_message
from lbs.times import iso
from lbs.workspace.run_folder import read_run_result


def first_signals(signals: list[Signal], plan: ScanPlan) -> list[Signal]:
    order = {file.name: number for number, file in enumerate(plan.files)}
    kept: dict[tuple[str, str], list[Signal]] = {}
    for signal in sorted(signals, key=lambda each: (order.get(each.path, 0), each.line)):
        kept.setdefault((signal.source, signal.pattern), []).append(signal)
    return [signal for each in kept.values() for signal in each[:SIGNALS_PER_PATTERN]]


def _finding(
    path: str, severity: str, kind: str, pattern: str, source: str = "backend", excerpt: str | None = None
) -> Finding:
    return Finding(
        source=source,
        path=path,
        severity=severity,
        kind=kind,
        pattern=pattern,
        excerpt=excerpt,
        incident=None,
        count=1,
    )


def input_findings(plan: ScanPlan) -> list[Finding]:
    return [
        _finding("log-scan-options", "missing_input", "invalid_log_scan_option", problem)
        for problem in plan.bad_options
    ] + [
        _finding(each.path, "missing_input", "missing_log_file", missing_message(each), each.source)
        for each in plan.absent
        if each.status == "missing"
    ]


def missing_signals(plan: ScanPlan) -> list[Finding]:
    sought = " | ".join(plan.policy.success_patterns)
    excerpt = f"No success pattern occurs: {sought}"
    # A probe may cause no line in any log. Its own word is still no proof from a log, so the warning stays.
    reason = read_run_result(plan.options.evidence_dir).text("reason").lower() if sought else ""
    if stated := [each for each in plan.policy.success_patterns if each.lower() in reason]:
        excerpt = f"Only the reason of the run's result has a success pattern, and no log: {stated[0]}"
    missing = _finding("case-success-patterns", "warning", "missing_success_signal", sought, excerpt=excerpt)
    return [missing] if plan.policy.success_patterns else []


def of_source(stats: FileStats, plan: ScanPlan) -> SourceSummary:
    first, last = (iso(moment, plan.zone) for moment in stats.span or (None, None))
    return SourceSummary(
        source=stats.file.source,
        service=plan.naming.service_of(stats.file.name),
        path=stats.file.name,
        status="unreadable" if stats.problem else "scanned",
        line_count=stats.lines,
        total_line_count=stats.total_lines,
        start_line=stats.start_line,
        end_line=stats.end_line,
        timestamped_line_count=stats.stamped,
        auto_detected=stats.file.auto_detected or None,
        record_count=stats.records,
        levels=dict(sorted(stats.levels.items())),
        first_seen=first,
        last_seen=last,
        undecodable_count=stats.undecodable or None,
    )


def of_scan(plan: ScanPlan, file_stats: list[FileStats]) -> ScanSummary:
    options, window = plan.options, plan.window
    parts = {"since": window.since, "until": window.until, "tail-lines": plan.tail_lines}

    def milliseconds(moment: datetime | None) -> int | None:
        return round(moment.timestamp() * 1000) if moment else None

    assumptions = {
        each.replace("{basis}", plan.zone_basis_of(stats.file))
        for stats in file_stats
        for each in stats.assumptions
    }
    return ScanSummary(
        mode="+".join(name for name, value in parts.items() if value) or "whole-file",
        since=(options.since if plan.explicit.since else options.span.start.time) if window.since else None,
        since_epoch_ms=milliseconds(window.since),
        until=(options.until if plan.explicit.until else options.span.end.time) if window.until else None,
        until_epoch_ms=milliseconds(window.until),
        tail_lines=plan.tail_lines,
        warnings=[*plan.bad_options, *warnings_of(file_stats, plan)],
        assumptions=sorted(assumptions),
        skipped=list(plan.skipped),
        zone=str(plan.zone),
        success_patterns=list(plan.policy.success_patterns),
        failure_patterns=list(plan.policy.failure_patterns),
    )
