"""Finds the passing runs that a run is compared with, and what differs from them."""

from pathlib import Path

import polars as pl
from msgspec import structs

from lbs.classify.differences import MAX_DIFFERENCES, find_differences
from lbs.history import queries, store
from lbs.history.store import Contents
from lbs.history_results import SavedRun
from lbs.results import Difference, JudgedTest, ScanReport

PASSING_RUNS = 10
MAX_TESTS = 5
# How far back passing runs are sought.
_RECENT_RUNS = 50
_TEST = ("title", "file", "project")
_test, _save = pl.col("test"), pl.col("save_id")


def differences_from_history(
    report: ScanReport, templates: pl.DataFrame, run: SavedRun, folder: Path, contents: Contents
) -> tuple[list[Difference], list[str]]:
    """Returns the differences of the tests that failed, then those of the whole run, and what was skipped."""
    runs = queries.earlier_runs(contents, run).filter(
        pl.col("case_id").eq_missing(run.case_id), pl.col("template_count").is_not_null()
    )
    runs = runs.filter((pl.col("verdict") == "pass") | (pl.col("test_count") > 0)).tail(_RECENT_RUNS)
    if runs.is_empty():
        return [], []
    rows, runs, skipped = store.scan_templates(folder, runs)
    tests = store.scan_tests(folder, contents.with_runs(runs))[0].collect()
    tests = tests.with_columns(test=pl.int_range(pl.len()).over(_save))
    whole = templates.filter(_test.is_null())
    of_runs = rows.filter(_test.is_null()).collect()

    def by_name(chosen: pl.DataFrame, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
        names = runs.join(chosen, "save_id", how="semi", maintain_order="left").tail(PASSING_RUNS)
        return {name: rows.filter(save_id=id) for name, id in names.select("run_id", "save_id").iter_rows()}

    found: list[Difference] = []
    for number, test in _failed(report):
        same = (pl.col(name).eq_missing(getattr(test, name)) for name in _TEST)
        passed = tests.filter(*same, result="passed", verdict="pass").unique("save_id")
        own = rows.join(passed.lazy(), ["save_id", "test"], how="semi", maintain_order="left").collect()
        usual = of_runs.join(passed, "save_id", how="semi")
        found += [
            structs.replace(each, test=test.title)
            for each in find_differences(templates.filter(test=number), by_name(passed, own))
            if not (each.kind == "new" and _has(usual, each))  # It is from a test that ran at the same time.
        ]
    passing = by_name(_alike(runs, tests, report), of_runs)
    if run.case_id is None and not report.tests:
        passing = {name: each for name, each in passing.items() if _is_same_program(whole, each)}
    found += find_differences(whole, passing)
    return _without_repeats(found, report)[:MAX_DIFFERENCES], skipped


def _failed(report: ScanReport) -> list[tuple[int, JudgedTest]]:
    failed = [each for each in enumerate(report.tests) if each[1].result in ("failed", "flaky")]
    return failed[:MAX_TESTS]


def _has(rows: pl.DataFrame, difference: Difference) -> bool:
    return not rows.filter(
        pl.col("value").eq_missing(difference.value), template=difference.template
    ).is_empty()


def _alike(runs: pl.DataFrame, tests: pl.DataFrame, report: ScanReport) -> pl.DataFrame:
    """Returns the runs that passed with the same tests. Other tests write other lines."""
    wanted = {(each.title, each.file, each.project) for each in report.tests if each.result != "skipped"}
    ran = tests.filter(pl.col("result") != "skipped")

    def is_alike(save_id: str) -> bool:
        own = ran.filter(save_id=save_id)
        return set(own.select(_TEST).iter_rows()) == wanted and (own["result"] == "passed").all()

    passed = runs.filter(verdict="pass")
    return passed.filter(_save.is_in(list(filter(is_alike, passed["save_id"]))))


def _is_same_program(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Runs without a case may be of anything, so a third of the lines of one must have the other's templates."""
    one, other = (each.filter(pl.col("slot").is_null()) for each in (one, other))
    return any(
        3 * ours.join(theirs, "template", how="semi")["count"].sum() >= ours["count"].sum() > 0
        for ours, theirs in ((one, other), (other, one))
    )


def _without_repeats(found: list[Difference], report: ScanReport) -> list[Difference]:
    """Drops the lines that an incident shows, and all but the first difference of a template and value."""
    shown = {
        (each.path, each.line)
        for incident in report.incidents
        for each in (*incident.samples, *incident.chain, *(r for s in incident.samples for r in s.related))
    }
    first: dict[object, Difference] = {}
    for each in found:
        if each.kind != "new" or (each.path, each.line) not in shown:
            first.setdefault((each.template, each.value), each)
    return list(first.values())
