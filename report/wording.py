"""Describes the parts of a result in plain, unescaped text, for the pages and for JUnit."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from lbs.report.document import Banner, Fact
from lbs.report.escape import counted
from lbs.results import (
    FAILING,
    SEVERITIES,
    Advice,
    Difference,
    Excerpt,
    Incident,
    Report,
    ScanReport,
    Signal,
    SourceSummary,
)
from lbs.workspace import langbot

_MAX_BROKEN = 6
_MAX_ADVICE = 3
_MAX_SKIPPED = 10
_CODE_FACTS = ("Root cause", "Raised in", "Log", "Fingerprint")
_IDENTIFIER_FACTS = ("Kind", "Evidence", "Run", "Environment")
_HEADLINE = re.compile(r"([\d,]+|Every|The) tests? passed\b")
_LEVELS = ("critical", "error", "warning", "info", "debug")


def report_and_scan(result: ScanReport | Report) -> tuple[Report | None, ScanReport]:
    return (None, result) if isinstance(result, ScanReport) else (result, result.log_guard)


def banner(result: ScanReport | Report) -> Banner:
    """Gathers the reasons of the verdict and of the scan, and states each of them once."""
    report, scan = report_and_scan(result)
    status, subject, reasons = str(scan.status), scan.subject, scan.reasons
    if report:
        status, reasons = report.verdict.status, report.verdict.reasons
        subject = str((report.case or {}).get("id") or "test report")
        reasons = reasons + [each for each in scan.reasons if not any(each in given for given in reasons)]
    unread = [
        (each.path, each.excerpt or each.kind) for each in scan.findings if each.severity == "missing_input"
    ]
    more = [
        f"{path}: {why}" if path else why for path, why in unread if not any(why in each for each in reasons)
    ]
    more += [gap.reason for gap in scan.doubts if not any(gap.reason in each for each in reasons)]
    headline = next(filter(_HEADLINE.match, scan.reasons), "") if scan.tests else ""
    reasons = [each for each in dict.fromkeys(reasons + more) if each != headline]
    return Banner(status, subject, reasons, _totals(scan), headline)


def more_in_json(number: int, noun: str) -> str:
    return f"{counted(number, f'more {noun}')} left out here. --json lists them."


def suite_summary(suite: Mapping[str, Any]) -> str:
    return f"The suite's status is {suite['status']}. Each case's evidence is under {suite['evidence_root']}."


def _time(stamp: str | None) -> str:
    """Writes an ISO 8601 time without its fractions."""
    return re.sub(r"\.\d+", "", stamp or "").replace("T", " ")


def _relative(path: str) -> str:
    """Makes a path relative if it is beneath the working folder."""
    return path.removeprefix(os.getcwd() + os.sep)


def place(*excerpts: Excerpt | Signal | Difference) -> str:
    """Writes `path:line` for the excerpts, and names each path once."""
    lines: dict[str, list[str]] = {}
    for each in excerpts:
        lines.setdefault(_relative(each.path), []).append(str(each.line))
    return "; ".join(f"{path}:{', '.join(numbers)}" for path, numbers in lines.items())


def _totals(scan: ScanReport) -> str:
    counts = Counter(incident.severity for incident in scan.incidents)
    names = {"fail": "failing", "env_issue": "of the environment", "ignored_expected_issue": "expected"}
    parts = [f"{n} {names[kind]}" if kind in names else counted(n, kind) for kind, n in counts.items()]
    total = len(scan.incidents) + scan.left_out.get("incidents", 0)
    records = sum(source.record_count or 0 for source in scan.sources)
    logs = sum(source.status == "scanned" for source in scan.sources)
    detail = f" ({', '.join(parts)})" if parts else ""
    return f"{counted(total, 'incident')}{detail} in {counted(records, 'record')} of {counted(logs, 'log')}"


def novelty(incident: Incident) -> str | None:
    """Returns `new`, `known` or `returned`. A baseline, which the user chose, outranks the history."""
    if incident.in_baseline is not None:
        return "known" if incident.in_baseline else "new"
    return incident.history.state if incident.history else None


def leading_order(incidents: Iterable[Incident]) -> list[Incident]:
    """Puts failing incidents first, then warnings, then expected ones. Within each, known ones come last."""

    def rank(incident: Incident) -> tuple[int, bool]:
        weight = 0 if incident.severity in FAILING else SEVERITIES.index(incident.severity)
        return weight, novelty(incident) == "known"

    return sorted(incidents, key=rank)


def _history(incident: Incident) -> str:
    parts = []
    if incident.in_baseline is not None:
        parts.append("in the baseline" if incident.in_baseline else "not in the baseline")
    if history := incident.history:
        recent = f"in {history.seen_in} of {counted(history.recent_runs, 'recent run')}"
        if history.state == "new":
            parts.append("new: in no saved run")
        else:
            parts.append(f"{history.state}: first seen {_time(history.first_seen)}")
            parts[-1] += f", {recent}" if history.recent_runs else ", in another case"
    return "; ".join(parts)


def seen(incident: Incident) -> str:
    times = " to ".join(dict.fromkeys(filter(None, map(_time, (incident.first_seen, incident.last_seen)))))
    return ", ".join(filter(None, ("once" if incident.count == 1 else f"{incident.count:,} times", times)))


def incident_facts(incident: Incident) -> list[Fact]:
    cause = incident.root_cause
    return _present(
        ("Root cause", None if cause and cause in incident.title else cause),
        ("Raised in", incident.location),
        ("Seen", seen(incident)),
        ("Broke", _broken(incident)),
        ("Services", ", ".join(incident.services) if len(incident.services) > 1 else None),
        ("Log", place(*incident.samples)),
        ("History", _history(incident)),
        ("Excused by", incident.excused_by),
        ("Kind", ", ".join(incident.kinds)),
        ("Fingerprint", incident.fingerprint),
    )


def _broken(incident: Incident) -> str:
    named = [f"{each.what[:80]} ({each.service}, ×{each.count:,})" for each in incident.broke[:_MAX_BROKEN]]
    return ", ".join(named) + " and more" * (len(incident.broke) > _MAX_BROKEN)


def advice_for(scan: ScanReport, incident: Incident) -> list[Advice]:
    return [advice for advice in scan.troubleshooting if advice.id in incident.troubleshooting][:_MAX_ADVICE]


def advice_facts(advice: Advice) -> list[Fact]:
    return _present(
        *(("Likely cause", cause) for cause in advice.likely_causes[:5]),
        *(("Fix", step) for step in advice.fix_steps[:8]),
        ("Verify", advice.verification),
    )


def declaration(incident: Incident) -> tuple[str, str] | None:
    """Returns the case's line and the flag that would excuse the incident."""
    text = incident.declare_with
    if not text or incident.excused_by:
        return None
    flag = shlex.quote(re.sub(r"[,|]", r"\\\g<0>", text))
    return f"expected_failures: [{json.dumps(text, ensure_ascii=False)}]", f"--expected-failure {flag}"


def run_facts(report: Report) -> list[Fact]:
    case, result = report.case or {}, report.run_result
    outcome = result.get("result") if result.get("status") == "loaded" else result.get("status")
    return _present(
        ("Case", ": ".join(str(case[key]) for key in ("id", "title") if case.get(key))),
        ("Run", report.run_id),
        ("URL", result.get("url") or report.environment.get(langbot.FRONTEND_URL)),
        (
            "Browser result",
            ": ".join(filter(None, (str(outcome or "").replace("_", " "), result.get("reason")))),
        ),
        ("Expected verdict", report.expect_verdict),
        ("Log guard", report.log_guard.status),
        ("Evidence", report.evidence_dir),
        ("Environment", ", ".join(f"{name}={value}" for name, value in report.environment.items() if value)),
    )


def source_row(source: SourceSummary) -> tuple[str, ...]:
    levels = sorted((source.levels or {}).items(), key=lambda item: (*_LEVELS, item[0]).index(item[0]))
    read = {"auto_not_found": "not found"}.get(source.status, source.status)
    if source.status == "scanned":
        read = f"{counted(source.record_count or 0, 'record')}, {counted(source.line_count, 'line')}"
    by_level = ", ".join(f"{count:,} {level.replace('none', 'unmarked')}" for level, count in levels if count)
    return (
        source.service or source.source,
        _relative(source.path),
        read,
        by_level,
        _time(source.first_seen),
        _time(source.last_seen),
    )


def scan_facts(scan: ScanReport) -> list[Fact]:
    summary = scan.scan
    bounds = _present(
        ("from", _bound(summary.since, summary.since_epoch_ms)),
        ("to", _bound(summary.until, summary.until_epoch_ms)),
    )
    window = " ".join(f"{word} {time}" for word, time, _ in bounds) or "the whole of each log"
    found = {signal.pattern: signal for signal in reversed(scan.success_signals)}
    return _present(
        ("Window", window + (f", last {summary.tail_lines:,} lines" if summary.tail_lines else "")),
        ("Zone", summary.zone),
        *(("Warning", warning) for warning in summary.warnings),
        *_skipped(scan),
        *(("Assumed", assumption) for assumption in summary.assumptions),
        *(("Success signal", f'"{text}" at {place(hit)}') for text, hit in found.items()),
        *(
            ("Success signal", f'"{text}" not found')
            for text in summary.success_patterns
            if text not in found
        ),
        ("Failure patterns", ", ".join(f'"{text}"' for text in summary.failure_patterns)),
        *(
            (f"Declaration {each.state}", f'"{each.match}" from {each.origin}. {each.reason}')
            for each in scan.declarations
        ),
        ("Console errors", _browser_errors(scan, "console")),
        ("Network errors", _browser_errors(scan, "network")),
        ("Troubleshooting", ", ".join(advice.id for advice in scan.troubleshooting)),
        ("Saved as", scan.saved_as),
    )


def _skipped(scan: ScanReport) -> list[tuple[str, str]]:
    paths: dict[str, list[str]] = {}
    for each in scan.scan.skipped:
        paths.setdefault(each.reason, []).append(_relative(each.path))
    facts = []
    for reason, names in paths.items():
        more = f" and {len(names) - _MAX_SKIPPED:,} more, which --json lists" * (len(names) > _MAX_SKIPPED)
        facts.append(("Not judged", f"{', '.join(names[:_MAX_SKIPPED])}{more}. {reason}"))
    return facts


def left_out(scan: ScanReport, incidents_shown: int) -> list[str]:
    notes = []
    if (hidden := len(scan.incidents) - incidents_shown) > 0:
        notes.append(more_in_json(hidden, "incident"))
    if dropped := [f"{n:,} {name.replace('_', ' ')}" for name, n in scan.left_out.items() if n]:
        notes.append(f"Left out by the scan: {', '.join(dropped)}. A narrower window shows them.")
    return notes


def _bound(given: str | None, epoch_ms: int | None) -> str | None:
    """Shows an ISO time as it was given, and a relative one such as `10m` with the time that it meant."""
    if not given or epoch_ms is None or re.match(r"\d{4}-\d\d-\d\dT", given):
        return given and given.replace("T", " ", 1 if epoch_ms else 0)
    return f"{datetime.fromtimestamp(epoch_ms // 1000, UTC)} ({given})"


def _browser_errors(scan: ScanReport, source: str) -> str:
    if not any(each.source == source and each.status == "scanned" for each in scan.sources):
        return ""
    numbers = [
        str(number)
        for number, incident in enumerate(scan.incidents, 1)
        if any(each.source == source for sample in incident.samples for each in (sample, *sample.related))
    ]
    return f"see incident {', '.join(numbers)}" if numbers else "none"


def _present(*facts: tuple[str, object]) -> list[Fact]:
    """Keeps the facts that have a value."""
    return [
        Fact(
            name,
            str(value).strip(),
            "code" if name in _CODE_FACTS else "identifier" if name in _IDENTIFIER_FACTS else "prose",
        )
        for name, value in facts
        if value
    ]
