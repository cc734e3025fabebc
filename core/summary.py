"""The parts of the guard's result that tell of the scan itself: what was read, sought and missing."""

from datetime import datetime

from lbs.classify.context import SIGNALS_PER_PATTERN
from lbs.classify.incidents import iso
from lbs.doubts import warnings_of
from lbs.reading import Tally
from lbs.schemas import Finding, ScanSummary, Signal, SourceSummary
from lbs.settings import Settings, missing_message


def first_signals(signals: list[Signal], settings: Settings) -> list[Signal]:
    order = {file.name: number for number, file in enumerate(settings.files)}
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


def input_findings(settings: Settings) -> list[Finding]:
    return [
        _finding("log-scan-options", "missing_input", "invalid_log_scan_option", problem)
        for problem in settings.bad_options
    ] + [
        _finding(each.path, "missing_input", "missing_log_file", missing_message(each), each.source)
        for each in settings.absent
        if each.status == "missing"
    ]


def missing_signals(settings: Settings) -> list[Finding]:
    sought = " | ".join(settings.lookout.success_patterns)
    excerpt = f"No success pattern occurs: {sought}"
    missing = _finding("case-success-patterns", "warning", "missing_success_signal", sought, excerpt=excerpt)
    return [missing] if settings.lookout.success_patterns else []


def of_source(tally: Tally, settings: Settings) -> SourceSummary:
    first, last = (iso(moment, settings.zone) for moment in tally.span or (None, None))
    return SourceSummary(
        source=tally.file.source,
        path=tally.file.name,
        status="unreadable" if tally.problem else "scanned",
        line_count=tally.lines,
        total_line_count=tally.total_lines,
        start_line=tally.start_line,
        end_line=tally.end_line,
        timestamped_line_count=tally.stamped,
        auto_detected=tally.file.auto_detected or None,
        record_count=tally.records,
        levels=dict(sorted(tally.levels.items())),
        first_seen=first,
        last_seen=last,
        undecodable_count=tally.undecodable or None,
    )


def of_scan(settings: Settings, tallies: list[Tally]) -> ScanSummary:
    request, window = settings.request, settings.window
    parts = {"since": window.since, "until": window.until, "tail-lines": settings.tail_lines}

    def milliseconds(moment: datetime | None) -> int | None:
        return round(moment.timestamp() * 1000) if moment else None

    assumptions = {
        each.replace("{basis}", settings.zone_basis) for tally in tallies for each in tally.assumptions
    }
    return ScanSummary(
        mode="+".join(name for name, value in parts.items() if value) or "whole-file",
        since=(request.since if settings.explicit.since else request.started_at) if window.since else None,
        since_epoch_ms=milliseconds(window.since),
        until=(request.until if settings.explicit.until else request.finished_at) if window.until else None,
        until_epoch_ms=milliseconds(window.until),
        tail_lines=settings.tail_lines,
        warnings=settings.bad_options + warnings_of(tallies, settings),
        assumptions=sorted(assumptions),
        skipped=settings.skipped,
        zone=str(settings.zone),
        success_patterns=list(settings.lookout.success_patterns),
        failure_patterns=list(settings.lookout.failure_patterns),
    )
