"""Adds the tests to a scan's report: each one's verdict, each incident's suspects, and the headline."""

import shlex
from collections import Counter, defaultdict
from typing import Literal

import polars as pl

from lbs.classify.blame import is_timed
from lbs.classify.incidents import Outcome
from lbs.ingest.discovery import CAPTURED
from lbs.results import FAILING, JudgedTest, ScanReport
from lbs.runner_results import RunnerResults, RunnerTest
from lbs.scanning.options import ScanOptions, whole_path

MAX_RERUN_TESTS = 30
MAX_INCIDENTS_OF_A_TEST = 100
_NO_TIMES = (
    "The results give no start time for any test, so blame is not possible. "
    "Give Playwright's JSON report or CTRF, or run the tests with `lbs check`."
)
_certain, _fails = pl.col("certain"), pl.col("severity").is_in(FAILING)


def add_tests(report: ScanReport, outcome: Outcome, run: RunnerResults, options: ScanOptions) -> None:
    events = outcome.events.drop_nulls("severity").select("fingerprint", "severity", "suspects")
    events = events.unique(maintain_order=True)
    rows = events.join(outcome.suspects, "suspects", maintain_order="left_right")
    rows = rows.group_by("fingerprint", "severity", "test", maintain_order=True).agg(
        _certain.any(), was_running=pl.col("may_declare").any()
    )
    # Short views name only the first suspect, and a test that had already ended is the less likely one.
    likeliest_first = rows.sort(~_certain, ~(_certain | pl.col("was_running")), "test")
    by_incident = likeliest_first.partition_by("fingerprint", "severity", as_dict=True)
    for incident in report.incidents:
        if (own := by_incident.get((incident.fingerprint, incident.severity))) is None:
            continue
        incident.tests = list(dict.fromkeys(run.tests[number].title for number in own["test"]))
        incident.certain_count = len({run.tests[number].title for number in own.filter(_certain)["test"]})
        incident.blame = "certain" if own["certain"].all() else "possible"
        if incident.blame == "possible" and incident.severity in FAILING:
            in_order = own.sort(~_certain, "test")["test"]
            incident.rerun = _rerun([run.tests[number] for number in in_order], run, options)

    fingerprints: dict[int, list[str]] = defaultdict(list)
    for number, fingerprint in (
        rows.sort(~_fails, maintain_order=True).select("test", "fingerprint").iter_rows()
    ):
        fingerprints[number].append(fingerprint)
    guilty, suspected = (set(rows.filter(_fails, *more)["test"]) for more in ([_certain], []))
    # Where the logs were not really seen, or a fault could be anyone's, no test is shown to be clean.
    is_unproven = (
        bool(report.doubts)
        or report.status == "not_run"
        or any(each.severity == "missing_input" for each in report.findings)
        or (not is_timed(run) and events.filter(_fails, pl.col("suspects").is_null()).height > 0)
    )
    report.tests = [
        JudgedTest(
            title=test.title,
            file=test.file,
            project=test.project,
            result=test.result,
            verdict=_verdict(test, number in guilty, number in suspected, is_unproven),
            incidents=list(dict.fromkeys(fingerprints[number]))[:MAX_INCIDENTS_OF_A_TEST],
            selector=test.selector,
            seconds=_seconds(test),
        )
        for number, test in enumerate(run.tests)
    ]
    report.runner_errors = list(run.errors)
    report.scan.warnings += [*run.notes, *[_NO_TIMES] * (bool(run.tests) and not is_timed(run))]
    report.reasons[:0] = _headline(report)


def _verdict(
    test: RunnerTest, is_guilty: bool, is_suspected: bool, is_unproven: bool
) -> Literal["pass", "fail", "inconclusive", "not_run"]:
    if is_guilty:
        return "fail"
    if test.result == "skipped" and not is_suspected:
        return "not_run"
    return "inconclusive" if is_suspected or is_unproven else "pass"


def _seconds(test: RunnerTest) -> float | None:
    lengths = [each.end - each.start for each in test.attempts if each.start and each.end]
    return round(sum(lengths), 3) if lengths else None


def _headline(report: ScanReport) -> list[str]:
    """Says what the runner's own report cannot show."""
    failing = [
        each for each in report.incidents if each.severity in FAILING and "secret_leak" not in each.kinds
    ]
    ran = [each for each in report.tests if each.result != "skipped"]
    passed = [each for each in ran if each.result != "failed"]
    in_backend = [each for each in failing if any(sample.source == "backend" for sample in each.samples)]
    culprits = {title for each in in_backend for title in each.tests[: each.certain_count]}
    blamed = {title for each in failing for title in each.tests[: each.certain_count]}
    sides = Counter(
        "backend" if each.title in culprits else "page"
        for each in passed
        if each.verdict == "fail" and each.title in blamed
    )
    if failing and sides:
        side = min(sides)
        more = f", and {sides['page']:,} while the page did" * (len(sides) > 1)
        return [f"{sides[side]:,} test{'s' * (sides[side] > 1)} passed while the {side} failed{more}."]
    side = "backend" if in_backend else "page"
    if failing and ran and len(passed) == len(ran):
        return [f"{'Every' if len(ran) > 1 else 'The'} test passed, but the {side} failed."]
    return []


def _rerun(suspects: list[RunnerTest], run: RunnerResults, options: ScanOptions) -> str | None:
    """Each suspect gets a run of its own, because one that has just ended would be a suspect again."""
    # The runner would take any other selector that starts with a dash for a flag.
    given = dict.fromkeys(each.selector for each in suspects if each.selector)
    selectors = [each for each in given if each.startswith("--grep=") or not each.startswith("-")]
    if not (run.command and 0 < len(selectors) <= MAX_RERUN_TESTS):
        return None
    flags = [
        word
        for name in ("tz", "encoding")
        if (value := getattr(options, name))
        for word in (f"--{name}", value)
    ]
    for source, paths in options.logs.items():
        for path in paths:
            if name := options.log_names.get(whole_path(path)):
                flags += ["--log", f"{name}={path}"]
            elif path != "-" and not path.endswith(CAPTURED):
                flags += [f"--{source}-log", path]
    check = shlex.join(["lbs", "check", *flags, "--", *run.command])
    return f'for test in {shlex.join(selectors)}; do {check} "$test"; done'
