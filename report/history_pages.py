"""Builds the pages of `lbs history`: the runs, one run, the trend, the tests, and the difference of two runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from math import ceil

from lbs.history_results import (
    Diff,
    IncidentTrend,
    RunList,
    SavedRun,
    SavedTest,
    Snapshot,
    TestList,
    TestTrend,
    Trend,
)
from lbs.report import runner_tests
from lbs.report.document import (
    Bar,
    Block,
    Chart,
    ChartRow,
    Heading,
    Medium,
    Overview,
    Page,
    Paragraph,
    Table,
    Verbatim,
    label,
    titled,
)
from lbs.report.escape import counted, fold, line

NO_CASE = "(no case)"
MAX_ROWS = 50
MAX_SKIPPED = 20
_BARS = "·▁▂▃▄▅▆▇█"
_MARKS = {"pass": "✓", "fail": "✗"}
_TEST_MARKS = {"clean": "✓", "certain": "✗", "possible": "?", "unknown": "·"}
_TEST_LABELS = {
    "always": "always had a fault",
    "intermittent": "had faults that come and go",
    "suspect": "only ever suspected",
    "never": "never had a fault",
    "unknown": "never judged",
}
_TEST_LEGEND = "Latest runs, oldest first: ✗ caused a fault, ? may have, ✓ clean, · not judged."


def list_page(listed: RunList) -> Page:
    header = ("Run", "Case", "Started", "Verdict", "Incidents", "Commit", "Labels")
    rows = [
        (
            *(run.run_id, run.case_id, _local(run.started_at), label(run.verdict)),
            *(run.incident_count, _short_commit(run.git_commit), _labels(run)),
        )
        for run in listed.runs
    ]
    older = listed.total - len(rows)
    notes = [f"{counted(older, 'older run')} left out. A higher --last shows more."] if older else []
    table = Table(header, rows, badges=["Verdict"], wrapping=["Labels"])
    title = f"{counted(listed.total, 'saved run')}, newest first"
    return titled(title, *map(Paragraph, notes), table, *_skipped(listed.skipped[:MAX_SKIPPED]))


def saved_run_page(snapshot: Snapshot) -> Page:
    run = snapshot.run
    facts = {
        "Case": run.case_id,
        "Suite": run.suite_id,
        "Time": f"{_local(run.started_at)} to {_local(run.finished_at)}",
        "Log guard": run.guard_status,
        "Commit": run.git_commit,
        "Labels": _labels(run),
        "Evidence": run.evidence_dir,
    }
    criteria = [(each.name, label(each.status)) for each in run.criteria]
    blocks: list[Block] = [*map(Paragraph, run.reasons[:10]), *_paragraphs(facts)]
    blocks.append(Table(("Criterion", "Status"), criteria, badges=["Status"], wrapping=["Criterion"]))
    blocks += _saved_tests(snapshot.tests)
    for incident in snapshot.incidents[:MAX_ROWS]:
        blamed = "Caused by" if incident.blame == "certain" else "Possibly caused by"
        facts = {
            blamed: runner_tests.some_titles(incident.tests or []),
            "Root cause": incident.root_cause,
            "Raised in": incident.location,
            "Log": f"{incident.path}:{incident.line}, {counted(incident.count, 'time')}",
            "Troubleshooting": ", ".join(incident.troubleshooting),
            "Excused by": incident.excused_by,
            "Fingerprint": incident.fingerprint,
        }
        blocks += [Heading(f"{label(incident.severity)}: {incident.title}"), *_paragraphs(facts)]
        if text := fold(incident.text or "", 18, location=incident.location):
            blocks.append(Verbatim(text))
    if more := _more(len(snapshot.incidents)):
        blocks += [Heading("Left out"), *more]
    return titled(f"{label(run.verdict)}: {run.run_id}", *blocks, *_skipped(snapshot.skipped[:MAX_SKIPPED]))


def _saved_tests(tests: Sequence[SavedTest]) -> list[Block]:
    if not tests:
        return []
    notable = [each for each in tests if each.blame or each.verdict != "pass" or each.result == "failed"]
    notable.sort(key=lambda each: (not each.blame, each.blame))
    rows = [
        (label(each.verdict), each.result, runner_tests.name(each.title, each.project), each.blame)
        for each in notable[:MAX_ROWS]
    ]
    summary = f"{counted(len(tests), 'test')}, of which {len(tests) - len(notable):,} passed without a fault."
    table = Table(("Verdict", "Runner's result", "Test", "Blame"), rows, ["Verdict"], ["Test"])
    return [Heading("Tests"), Paragraph(summary), table, *_more(len(notable), "test")]


def tests_page(listed: TestList) -> Page:
    labels = Counter(each.label for each in listed.tests)
    notes = [", ".join(f"{count:,} {_TEST_LABELS[name]}" for name, count in labels.items()) + "."]
    if not listed.tests:
        notes = ["Save a run with its tests, as by `lbs log scan --results FILE --save`."]
    if listed.runs_without_tests:
        notes.append(f"Not counted: {counted(listed.runs_without_tests, 'run')} without tests.")
    blocks: list[Block] = [*map(Paragraph, notes)]
    if blamed := [each for each in listed.tests if each.incidents or each.certain]:
        blocks += [_test_trends(blamed[:MAX_ROWS]), Paragraph(_TEST_LEGEND), *_more(len(blamed), "test")]
    title = f"{counted(len(listed.tests), 'test')} in {counted(listed.runs, 'run')}"
    return titled(title, *blocks, *_skipped(listed.skipped[:MAX_SKIPPED]))


def _test_trends(tests: Sequence[TestTrend]) -> Table:
    rows = []
    for each in tests:
        name = runner_tests.name(line(each.title, 120), each.project) + (
            f" ({each.file})" if each.file else ""
        )
        faults = [
            "possibly " * (not fault.certain) + line(fault.title or fault.fingerprint, 50)
            for fault in each.incidents[:2]
        ]
        faults += [f"{len(each.incidents) - 2:,} more"] * (len(each.incidents) > 2)
        marks = "".join(_TEST_MARKS[state] for state in each.recent)
        rows.append((each.label, name, each.runs, each.certain, each.possible, marks, "; ".join(faults)))
    header = ("Faults", "Test", "Runs", "Certain", "Suspect", "Latest runs", "Incidents")
    return Table(header, rows, wrapping=["Test", "Incidents"])


def trend_page(trend: Trend, medium: Medium) -> Page:
    """HTML gets a chart where the other media get a table."""
    charts = medium == "html"

    def ranking(title: str, key: str, body: Block) -> list[Block]:
        notes = [] if getattr(trend, key) else [Paragraph("None.", quiet=True)]
        if more := trend.left_out.get(key):
            notes = [Paragraph(f"{more:,} more left out. A higher --top shows them.", quiet=True)]
        return [Heading(title), body, *notes] if charts else [Heading(title), *notes, body]

    blocks = _overview(trend, charts)
    if trend.cases or not charts:
        blocks += [Heading("Pass rate"), _pass_rates(trend, charts)]
    blocks += ranking("Top incidents", "incidents", _incidents(trend, trend.incidents, charts))
    blocks += ranking("Flaky cases", "flaky", _flaky_cases(trend, charts))
    if trend.tests:
        blocks += ranking("Tests with backend faults", "tests", _test_trends(trend.tests))
        blocks.append(Paragraph(_TEST_LEGEND, quiet=True))
    unexplained = _incidents(trend, trend.unexplained, charts)
    blocks += ranking("Incidents that no troubleshooting entry explains", "unexplained", unexplained)
    blocks += _skipped(trend.skipped if charts else trend.skipped[:MAX_SKIPPED])
    return Page("Trends", blocks)


def _overview(trend: Trend, charts: bool) -> list[Block]:
    if not charts:
        return [Heading("Trends", 1), Paragraph(_trend_summary(trend))]
    times = [_local(each.started_at) for each in trend.buckets]
    bars = [
        Bar(each.passed, 100 * each.passed / each.runs, f"{time}: {each.passed} of {each.runs} passed")
        for time, each in zip(times, trend.buckets, strict=True)
    ]
    return [Overview("Trends", _trend_summary(trend), bars, times[:1] + times[-1:])]


def _trend_summary(trend: Trend) -> str:
    if not trend.runs:
        return "No saved run matches."
    passed = sum(case.passed for case in trend.cases)
    return (
        f"{passed:,} of {counted(trend.runs, 'run')} passed ({_percent(passed / trend.runs)}) "
        f"since {_local(trend.buckets[0].started_at)}. Each series runs from the oldest run to the newest."
    )


def _pass_rates(trend: Trend, charts: bool) -> Block:
    if charts:
        return Chart(
            [
                ChartRow(
                    title=case.case_id or NO_CASE,
                    detail=f"{case.passed} of {counted(case.runs, 'run')}",
                    rate=_percent(case.pass_rate),
                    verdicts=case.recent,
                )
                for case in trend.cases
            ]
        )
    rows = [
        (
            *(case.case_id or NO_CASE, _percent(case.pass_rate), f"{case.passed:,} of {case.runs:,}"),
            "".join(_MARKS.get(verdict, "?") for verdict in case.recent),
        )
        for case in trend.cases
    ]
    return Table(("Case", "Rate", "Passed", "Latest runs"), rows)


def _flaky_cases(trend: Trend, charts: bool) -> Block:
    cases = [(each.case_id, _short_commit(each.git_commit), each.passed, each.failed) for each in trend.flaky]
    if not charts:
        return Table(("Case", "Commit", "Passed", "Failed"), cases)
    rows = []
    for case, commit, passed, failed in cases:
        detail = f"passed {counted(passed, 'time')} and failed {counted(failed, 'time')}"
        rows.append(ChartRow(title=case, detail=f"{detail} on" if commit else detail, code=commit))
    return Chart(rows)


def _incidents(trend: Trend, incidents: list[IncidentTrend], charts: bool) -> Block:
    if charts:
        return Chart([_incident_chart(trend, each) for each in incidents])
    header = ("Severity", "Incident", "Runs", "Count", "Trend", "Last seen", "Fingerprint")
    rows = [
        (
            *(label(each.severity), line(each.title, 120), each.runs, each.count),
            *(_sparkline(each.series), _local(each.last_seen), each.fingerprint),
        )
        for each in incidents
    ]
    return Table(header, rows, wrapping=["Incident"])


def _incident_chart(trend: Trend, incident: IncidentTrend) -> ChartRow:
    peak = max([*incident.series, 1])
    period = f"{_local(incident.first_seen)} to {_local(incident.last_seen)}"
    return ChartRow(
        status=incident.severity,
        title=incident.title,
        detail=f"{counted(incident.count, 'time')} in {counted(incident.runs, 'run')}, {period}",
        code=incident.fingerprint,
        note=", ".join(incident.troubleshooting),
        bars=[
            Bar(count, 100 * count / peak, f"{_local(bucket.started_at)}: {count}")
            for count, bucket in zip(incident.series, trend.buckets, strict=False)
        ],
    )


def diff_page(diff: Diff) -> Page:
    groups = {"New": diff.new, "Gone": diff.gone, "More frequent": diff.more, "Less frequent": diff.less}
    counts = [f"{len(changes)} {name.lower()}" for name, changes in groups.items()]
    notes = [f"Incidents: {', '.join(counts)}, {len(diff.unchanged)} unchanged.", *diff.warnings]
    title = " → ".join(f"{run.run_id} ({label(run.verdict)})" for run in (diff.before, diff.after))
    blocks: list[Block] = [*map(Paragraph, notes)]
    if criteria := [(each.name, label(each.before or ""), label(each.after or "")) for each in diff.criteria]:
        changed = [name for name, before, after in criteria if before != after]
        blocks += [Heading("Criteria"), Paragraph(f"Changed: {'; '.join(changed) or 'none'}.")]
        blocks.append(Table(("Criterion", "Before", "After"), criteria, wrapping=["Criterion"]))
    header = ("Severity", "Incident", "Before", "After", "Fingerprint")
    for name, changes in groups.items():
        rows = [
            (label(each.severity), each.title, each.before, each.after, each.fingerprint) for each in changes
        ]
        if rows:
            blocks += [
                Heading(name),
                *_more(len(rows)),
                Table(header, rows[:MAX_ROWS], wrapping=["Incident"]),
            ]
    return titled(title, *blocks, *_skipped(diff.skipped[:MAX_SKIPPED]))


def _sparkline(series: Sequence[int]) -> str:
    """Draws zero as a dot, so that one occurrence never looks like none."""
    peak = max([*series, 1])
    return "".join(_BARS[ceil(value * (len(_BARS) - 1) / peak)] for value in series)


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def _percent(rate: float) -> str:
    """Rounds down, so that only a case that always passed shows 100%."""
    return f"{int(rate * 100 + 1e-9)}%"


def _short_commit(commit: str | None) -> str:
    name, dash, state = (commit or "").partition("-")
    return f"{name[:10]}{dash}{state}"


def _labels(run: SavedRun) -> str:
    return ", ".join(f"{each.key}={each.value}" for each in run.labels)


def _paragraphs(facts: Mapping[str, object]) -> list[Block]:
    return [Paragraph(f"{name}: {value}") for name, value in facts.items() if value]


def _more(total: int, noun: str = "incident") -> list[Block]:
    more = total - MAX_ROWS
    return [Paragraph(f"{counted(more, f'more {noun}')} left out. --json lists them.")] if more > 0 else []


def _skipped(messages: Sequence[str]) -> list[Block]:
    return [Heading("Skipped files"), *map(Paragraph, messages)] if messages else []
