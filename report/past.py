"""The history's answers as pages of tables."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil

from lbs.history_results import Diff, IncidentTrend, RunList, SavedRun, Snapshot, Trend
from lbs.report.escape import line
from lbs.report.outline import counted, fold, label
from lbs.report.tables import Section

NO_CASE = "(no case)"
MAX_ROWS = 50
_BARS = "·▁▂▃▄▅▆▇█"
_MARKS = {"pass": "✓", "fail": "✗"}


def sparkline(series: Sequence[int]) -> str:
    """A dot is zero, so that one occurrence never looks like none."""
    peak = max([*series, 1])
    return "".join(_BARS[ceil(value * (len(_BARS) - 1) / peak)] for value in series)


def local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def percent(rate: float) -> str:
    """Rounds down, so that only a case that always passed shows 100%."""
    return f"{int(rate * 100 + 1e-9)}%"


def short_commit(commit: str | None) -> str:
    name, dash, state = (commit or "").partition("-")
    return f"{name[:10]}{dash}{state}"


def run_list(listed: RunList) -> list[Section]:
    header = ("Run", "Case", "Started", "Verdict", "Incidents", "Commit", "Labels")
    rows = [
        (
            *(run.run_id, run.case_id, local(run.started_at), label(run.verdict)),
            *(run.incident_count, short_commit(run.git_commit), _labels(run)),
        )
        for run in listed.runs
    ]
    older = listed.total - len(rows)
    notes = [f"{counted(older, 'older run')} left out. A higher --last shows more."] if older else []
    return [Section(f"{counted(listed.total, 'saved run')}, newest first", notes, header, rows)]


def one_run(snapshot: Snapshot) -> list[Section]:
    run = snapshot.run
    facts = {
        "Case": run.case_id,
        "Suite": run.suite_id,
        "Time": f"{local(run.started_at)} to {local(run.finished_at)}",
        "Log guard": run.guard_status,
        "Commit": run.git_commit,
        "Labels": _labels(run),
        "Evidence": run.evidence_dir,
    }
    notes = [*run.reasons[:10], *(f"{name}: {value}" for name, value in facts.items() if value)]
    criteria = [(each.name, label(each.status)) for each in run.criteria]
    page = [Section(f"{label(run.verdict)}: {run.run_id}", notes, ("Criterion", "Status"), criteria)]
    for incident in snapshot.incidents[:MAX_ROWS]:
        facts = {
            "Root cause": incident.root_cause,
            "Raised in": incident.location,
            "Log": f"{incident.path}:{incident.line}, {counted(incident.count, 'time')}",
            "Troubleshooting": ", ".join(incident.troubleshooting),
            "Excused by": incident.excused_by,
            "Fingerprint": incident.fingerprint,
        }
        notes = [f"{name}: {value}" for name, value in facts.items() if value]
        title = f"{label(incident.severity)}: {incident.title}"
        page.append(Section(title, notes, verbatim=fold(incident.text or "", 18)))
    if more := _more(len(snapshot.incidents)):
        page.append(Section("Left out", more))
    return page


def trend_summary(trend: Trend) -> str:
    if not trend.runs:
        return "No saved run matches."
    passed = sum(case.passed for case in trend.cases)
    return (
        f"{passed:,} of {counted(trend.runs, 'run')} passed ({percent(passed / trend.runs)}) "
        f"since {local(trend.buckets[0].started_at)}. Each series runs from the oldest run to the newest."
    )


def trend_notes(trend: Trend, name: str) -> list[str]:
    if more := trend.left_out.get(name):
        return [f"{more:,} more left out. A higher --top shows them."]
    return [] if getattr(trend, name) else ["None."]


def trends(trend: Trend) -> list[Section]:
    cases = [
        (
            *(case.case_id or NO_CASE, percent(case.pass_rate), f"{case.passed:,} of {case.runs:,}"),
            "".join(_MARKS.get(verdict, "?") for verdict in case.recent),
        )
        for case in trend.cases
    ]
    flaky = [(each.case_id, short_commit(each.git_commit), each.passed, each.failed) for each in trend.flaky]
    header = ("Severity", "Incident", "Runs", "Count", "Trend", "Last seen", "Fingerprint")
    return [
        Section("Trends", [trend_summary(trend)]),
        Section("Pass rate", [], ("Case", "Rate", "Passed", "Latest runs"), cases),
        Section("Top incidents", trend_notes(trend, "incidents"), header, _trend_rows(trend.incidents)),
        Section("Flaky cases", trend_notes(trend, "flaky"), ("Case", "Commit", "Passed", "Failed"), flaky),
        Section(
            "Incidents that no troubleshooting entry explains",
            trend_notes(trend, "unexplained"),
            header,
            _trend_rows(trend.unexplained),
        ),
    ]


def difference(diff: Diff) -> list[Section]:
    groups = {"New": diff.new, "Gone": diff.gone, "More frequent": diff.more, "Less frequent": diff.less}
    counts = [f"{len(changes)} {name.lower()}" for name, changes in groups.items()]
    notes = [f"Incidents: {', '.join(counts)}, {len(diff.unchanged)} unchanged.", *diff.warnings]
    title = " → ".join(f"{run.run_id} ({label(run.verdict)})" for run in (diff.before, diff.after))
    page = [Section(title, notes)]
    if criteria := [(each.name, label(each.before or ""), label(each.after or "")) for each in diff.criteria]:
        changed = [name for name, before, after in criteria if before != after]
        told = f"Changed: {'; '.join(changed) or 'none'}."
        page.append(Section("Criteria", [told], ("Criterion", "Before", "After"), criteria))
    header = ("Severity", "Incident", "Before", "After", "Fingerprint")
    for name, changes in groups.items():
        rows = [
            (label(each.severity), each.title, each.before, each.after, each.fingerprint) for each in changes
        ]
        page += [Section(name, _more(len(rows)), header, rows[:MAX_ROWS])] if rows else []
    return page


def _trend_rows(incidents: list[IncidentTrend]) -> list[tuple[object, ...]]:
    return [
        (
            *(label(each.severity), line(each.title, 120), each.runs, each.count),
            *(sparkline(each.series), local(each.last_seen), each.fingerprint),
        )
        for each in incidents
    ]


def _labels(run: SavedRun) -> str:
    return ", ".join(f"{each.key}={each.value}" for each in run.labels)


def _more(total: int) -> list[str]:
    return [f"{counted(total - MAX_ROWS, 'more incident')} left out. --json lists them."] * (total > MAX_ROWS)
