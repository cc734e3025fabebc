"""What a report says, as plain text. Each format lays this out and escapes it."""

import json
import os
import re
import shlex
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from lbs.results import Advice, Excerpt, Incident, Report, Sample, ScanReport, Signal, SourceSummary
from lbs.workspace import langbot

Facts = list[tuple[str, str]]

SEVERITY_NAMES = {
    "fail": "FAIL",
    "env_issue": "ENV ISSUE",
    "warning": "WARNING",
    "ignored_expected_issue": "EXPECTED",
}
SOURCE_HEADER = ("Source", "Log", "Read", "Records by level", "From", "To")
_MAX_SKIPPED = 10
_LEVELS = ("critical", "error", "warning", "info", "debug")


@dataclass(frozen=True)
class Outline:
    guard: ScanReport
    report: Report | None
    status: str
    subject: str
    reasons: list[str]


def outline(result: ScanReport | Report) -> Outline:
    if isinstance(result, ScanReport):
        report, guard, status, subject, reasons = None, result, str(result.status), "log scan", result.reasons
    else:
        report, guard, status = result, result.log_guard, result.verdict.status
        subject = str((result.case or {}).get("id") or "test report")
        reasons = result.verdict.reasons
        reasons = reasons + [each for each in guard.reasons if not any(each in given for given in reasons)]
    unread = [
        (each.path, each.excerpt or each.kind) for each in guard.findings if each.severity == "missing_input"
    ]
    more = [
        f"{path}: {why}" if path else why for path, why in unread if not any(why in each for each in reasons)
    ]
    more += [doubt.reason for doubt in guard.doubts if not any(doubt.reason in each for each in reasons)]
    return Outline(guard, report, status, subject, list(dict.fromkeys(reasons + more)))


def label(status: str) -> str:
    return SEVERITY_NAMES.get(status) or status.upper().replace("_", " ")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(stamp: str | None) -> str:
    """An ISO 8601 time without its fractions."""
    return re.sub(r"\.\d+", "", stamp or "").replace("T", " ")


def short(path: str) -> str:
    """Relative if it lies beneath the working folder."""
    return path.removeprefix(os.getcwd() + os.sep)


def place(*excerpts: Excerpt | Signal) -> str:
    """`path:line`, each path once."""
    lines: dict[str, list[str]] = {}
    for each in excerpts:
        lines.setdefault(short(each.path), []).append(str(each.line))
    return "; ".join(f"{path}:{', '.join(numbers)}" for path, numbers in lines.items())


def samples(incident: Incident) -> list[Sample]:
    """First the one that most sources saw, as it joins the browser's side to the backend's."""
    return sorted(incident.samples, key=lambda one: -len({each.source for each in (one, *one.related)}))


def related(sample: Sample) -> list[Excerpt]:
    """Other sources first."""
    return sorted(sample.related, key=lambda each: each.source == sample.source)


def fold(text: str, max_lines: int, width: int = 300) -> str:
    """Keeps the head and, as a traceback ends in what matters, more of the tail."""
    lines = [each if len(each) <= width else each[: width - 1] + "…" for each in text.rstrip().split("\n")]
    if len(lines) > max_lines + 1:
        head = max(1, max_lines // 3)
        lines[head : len(lines) - (max_lines - head)] = [f"… {len(lines) - max_lines:,} lines left out …"]
    return "\n".join(lines)


def tally(guard: ScanReport) -> str:
    counts = Counter(incident.severity for incident in guard.incidents)
    names = {"fail": "failing", "env_issue": "of the environment", "ignored_expected_issue": "expected"}
    parts = [f"{n} {names[kind]}" if kind in names else counted(n, kind) for kind, n in counts.items()]
    total = len(guard.incidents) + guard.left_out.get("incidents", 0)
    records = sum(source.record_count or 0 for source in guard.sources)
    logs = sum(source.status == "scanned" for source in guard.sources)
    detail = f" ({', '.join(parts)})" if parts else ""
    return f"{counted(total, 'incident')}{detail} in {counted(records, 'record')} of {counted(logs, 'log')}"


def novelty(incident: Incident) -> str | None:
    """`new`, `known` or `returned`. A baseline, which the user chose, outranks the history."""
    if incident.in_baseline is not None:
        return "known" if incident.in_baseline else "new"
    return incident.history.state if incident.history else None


def past(incident: Incident) -> str:
    parts = []
    if incident.in_baseline is not None:
        parts.append("in the baseline" if incident.in_baseline else "not in the baseline")
    if history := incident.history:
        recent = f"in {history.seen_in} of the case's last {counted(history.recent_runs, 'run')}"
        if history.state == "new":
            parts.append("new: in no saved run")
        else:
            parts.append(f"{history.state}: first seen {moment(history.first_seen)}")
            parts[-1] += f", {recent}" if history.recent_runs else ", in another case"
    return "; ".join(parts)


def seen(incident: Incident) -> str:
    times = " to ".join(dict.fromkeys(filter(None, map(moment, (incident.first_seen, incident.last_seen)))))
    return ", ".join(filter(None, ("once" if incident.count == 1 else f"{incident.count:,} times", times)))


def incident_facts(incident: Incident) -> Facts:
    cause = incident.root_cause
    return _present(
        ("Root cause", None if cause and cause in incident.title else cause),
        ("Raised in", incident.location),
        ("Seen", seen(incident)),
        ("Log", place(*incident.samples)),
        ("History", past(incident)),
        ("Excused by", incident.excused_by),
        ("Kind", ", ".join(incident.kinds)),
        ("Fingerprint", incident.fingerprint),
    )


def advice_for(guard: ScanReport, incident: Incident) -> list[Advice]:
    return [advice for advice in guard.troubleshooting if advice.id in incident.troubleshooting]


def advice_facts(advice: Advice) -> Facts:
    return _present(
        *(("Likely cause", cause) for cause in advice.likely_causes[:5]),
        *(("Fix", step) for step in advice.fix_steps[:8]),
        ("Verify", advice.verification),
    )


def declaration(incident: Incident) -> tuple[str, str] | None:
    """The case's line and the flag that would excuse the incident."""
    text = incident.declare_with
    if not text or incident.excused_by:
        return None
    flag = shlex.quote(re.sub(r"[,|]", r"\\\g<0>", text))
    return f"expected_failures: [{json.dumps(text, ensure_ascii=False)}]", f"--expected-failure {flag}"


def run_facts(report: Report) -> Facts:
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
        source.source,
        short(source.path),
        read,
        by_level,
        moment(source.first_seen),
        moment(source.last_seen),
    )


def scan_facts(guard: ScanReport) -> Facts:
    scan = guard.scan
    bounds = _present(
        ("from", _bound(scan.since, scan.since_epoch_ms)), ("to", _bound(scan.until, scan.until_epoch_ms))
    )
    window = " ".join(f"{word} {time}" for word, time in bounds) or "the whole of each log"
    found = {signal.pattern: signal for signal in reversed(guard.success_signals)}
    return _present(
        ("Window", window + (f", last {scan.tail_lines:,} lines" if scan.tail_lines else "")),
        ("Zone", scan.zone),
        *(("Warning", warning) for warning in scan.warnings),
        *_skipped(guard),
        *(("Assumed", assumption) for assumption in scan.assumptions),
        *(("Success signal", f'"{text}" at {place(hit)}') for text, hit in found.items()),
        *(("Success signal", f'"{text}" not found') for text in scan.success_patterns if text not in found),
        ("Failure patterns", ", ".join(f'"{text}"' for text in scan.failure_patterns)),
        *(
            (f"Declaration {each.state}", f'"{each.match}" from {each.origin}. {each.reason}')
            for each in guard.declarations
        ),
        ("Console errors", _browser_errors(guard, "console")),
        ("Network errors", _browser_errors(guard, "network")),
        ("Troubleshooting", ", ".join(advice.id for advice in guard.troubleshooting)),
        ("Saved as", guard.saved_as),
    )


def _skipped(guard: ScanReport) -> Facts:
    paths: dict[str, list[str]] = {}
    for each in guard.scan.skipped:
        paths.setdefault(each.reason, []).append(short(each.path))
    facts = []
    for reason, names in paths.items():
        more = f" and {len(names) - _MAX_SKIPPED:,} more, which --json lists" * (len(names) > _MAX_SKIPPED)
        facts.append(("Not judged", f"{', '.join(names[:_MAX_SKIPPED])}{more}. {reason}"))
    return facts


def left_out(guard: ScanReport, incidents_shown: int) -> list[str]:
    notes = []
    if (hidden := len(guard.incidents) - incidents_shown) > 0:
        notes.append(f"{counted(hidden, 'more incident')} left out here. --json lists them.")
    if dropped := [f"{n:,} {name.replace('_', ' ')}" for name, n in guard.left_out.items() if n]:
        notes.append(f"Left out by the scan: {', '.join(dropped)}. A narrower window shows them.")
    return notes


def _bound(given: str | None, epoch_ms: int | None) -> str | None:
    """An ISO time stands for itself. `10m` is shown with the time that it meant."""
    if not given or epoch_ms is None or re.match(r"\d{4}-\d\d-\d\dT", given):
        return given and given.replace("T", " ", 1 if epoch_ms else 0)
    return f"{datetime.fromtimestamp(epoch_ms // 1000, UTC)} ({given})"


def _browser_errors(guard: ScanReport, source: str) -> str:
    if not any(each.source == source and each.status == "scanned" for each in guard.sources):
        return ""
    numbers = [
        str(number)
        for number, incident in enumerate(guard.incidents, 1)
        if any(each.source == source for sample in incident.samples for each in (sample, *sample.related))
    ]
    return f"see incident {', '.join(numbers)}" if numbers else "none"


def _present(*facts: tuple[str, object]) -> Facts:
    return [(name, str(value).strip()) for name, value in facts if value]
