"""Questions to the history: which incidents are new, what changed between two runs, and the trend."""

from collections import Counter
from datetime import datetime
from functools import cache
from pathlib import Path

import msgspec
import polars as pl
from msgspec.structs import replace

from lbs.history.store import Contents, scan_tests
from lbs.history.stored_fingerprints import completed, matched_to
from lbs.history_results import BASELINE, Change, CriterionChange, Diff, SavedRun, Snapshot, Trend
from lbs.results import FAILING, Incident, Past

RECENT_RUNS = 20
_LOGS_NOT_READ = ("inconclusive", "not_run")
MAX_BUCKETS = 24
RECENT_VERDICTS = 20
_TEST = ("title", "file", "project")
# What a run says of a test, and what all runs do. Both are worst first.
_STATES = pl.Enum(["certain", "possible", "clean", "unknown"])
_LABELS = pl.Enum(["always", "intermittent", "suspect", "never", "unknown"])


def is_run(run: SavedRun) -> pl.Expr:
    return (pl.col("run_id") == run.run_id) & pl.col("case_id").eq_missing(run.case_id)


def earlier_runs(contents: Contents, run: SavedRun) -> pl.DataFrame:
    started, finished = pl.col("started_at"), pl.col("finished_at")
    before = (started < run.started_at) | ((started == run.started_at) & (finished <= run.finished_at))
    return contents.runs.filter(before & ~is_run(run))


def mark_new_and_known(incidents: list[Incident], run: SavedRun, contents: Contents, folder: Path) -> None:
    """Sets each incident's `history` from the runs before this one, if there are any."""
    started = pl.col("started_at")
    earlier = contents.with_runs(earlier_runs(contents, run))
    if earlier.runs.is_empty():
        return
    same_case = pl.col("case_id").eq_missing(run.case_id)
    # A run whose logs were not read says nothing of what was absent.
    recent = earlier.runs.filter(same_case & ~pl.col("guard_status").is_in(_LOGS_NOT_READ)).tail(RECENT_RUNS)
    save_ids, latest = recent["save_id"].to_list(), recent["started_at"].max()
    current = [each.fingerprint for each in incidents]
    renamed = {
        alias: each.fingerprint for each in incidents for alias in each.aliases if alias not in current
    }
    past = (
        matched_to(earlier.incidents, current)
        .with_columns(pl.col("fingerprint").replace(renamed))
        .filter(pl.col("fingerprint").is_in(current))
        .sort("started_at")
        .group_by("fingerprint")
        .agg(
            first_seen=started.first(),
            first_run=pl.col("run_id").first(),
            seen_in=pl.col("save_id").filter(pl.col("save_id").is_in(save_ids)).n_unique(),
            in_last=pl.col("save_id").is_in(save_ids[-1:]).any(),
            saves=pl.col("save_id").unique(),
            last_in_case=started.filter(same_case).max(),
        )
        .rows_by_key("fingerprint", named=True, unique=True)
    )

    @cache
    def tests_run() -> dict[str, set[str]]:
        tests = scan_tests(folder, earlier.with_runs(recent))[0].group_by("save_id")
        titles = tests.agg(pl.col("title").filter(pl.col("result") != "skipped")).collect()
        return {save_id: set(each) for save_id, each in titles.iter_rows()}

    for incident in incidents:
        if (row := past.get(incident.fingerprint)) is None:
            incident.history = Past("new", None, None, 0, recent.height)
            continue
        had_gone = save_ids and row["last_in_case"] and row["last_in_case"] <= latest and not row["in_last"]
        if had_gone and incident.tests:
            without = recent.filter(started >= row["last_in_case"], ~pl.col("save_id").is_in(row["saves"]))
            had_gone = _was_tried(incident, without["save_id"].to_list(), tests_run())

        zone = datetime.fromisoformat(incident.first_seen).tzinfo if incident.first_seen else None
        first_seen = row["first_seen"].astimezone(zone).isoformat()
        incident.history = Past(
            "returned" if had_gone else "known", first_seen, row["first_run"], row["seen_in"], recent.height
        )


def _was_tried(incident: Incident, save_ids: list[str], tests_run: dict[str, set[str]]) -> bool:
    """Whether one of these runs could have had the incident. A run of other tests cannot show that it was gone."""
    blamed = incident.tests[: incident.certain_count] or incident.tests
    # A test that is new in this run was not left out of the earlier ones.
    old = [title for title in blamed if any(title in each for each in tests_run.values())]
    enough = any if incident.certain_count else all
    return not old or any(
        id not in tests_run or enough(title in tests_run[id] for title in old) for id in save_ids
    )


def diff(before: Snapshot, after: Snapshot) -> Diff:
    current = {each.fingerprint for each in before.incidents + after.incidents}
    before, after = _comparable(before, current), _comparable(after, current)
    was, now = _counts(before), _counts(after)
    incidents = {each.fingerprint: each for each in reversed(after.incidents + before.incidents)}
    changes = [
        Change(id, incidents[id].severity, incidents[id].title, was[id], now[id]) for id in {**now, **was}
    ]
    earlier, later = ({each.name: each.status for each in side.run.criteria} for side in (before, after))
    return Diff(
        before=before.run,
        after=after.run,
        new=[each for each in changes if not each.before],
        gone=[each for each in changes if not each.after],
        more=[each for each in changes if 0 < each.before < each.after],
        less=[each for each in changes if 0 < each.after < each.before],
        unchanged=[each for each in changes if each.before == each.after],
        criteria=[CriterionChange(name, earlier.get(name), later.get(name)) for name in later | earlier],
        warnings=[
            f"Not all of {run.run_id} is known (guard: {run.guard_status}, {run.incidents_left_out:,} incidents "
            "left out), so what it seems to lack may have been there."
            for run in (before.run, after.run)
            if run.guard_status in _LOGS_NOT_READ or run.incidents_left_out
        ],
        skipped=before.skipped or after.skipped,
    )


def _comparable(snapshot: Snapshot, current: set[str]) -> Snapshot:
    """Completes the fingerprints that an earlier release stored, where that gives one of `current`."""
    pairs = zip(snapshot.incidents, completed(snapshot.incidents), strict=True)
    incidents = [replace(each, fingerprint=today) if today in current else each for each, today in pairs]
    return replace(snapshot, incidents=incidents)


def _counts(snapshot: Snapshot) -> Counter[str]:
    counts: Counter[str] = Counter()
    for incident in snapshot.incidents:
        counts[incident.fingerprint] += incident.count
    return counts


def trend(contents: Contents, tests: pl.LazyFrame, top: int) -> Trend:
    buckets = min(MAX_BUCKETS, contents.runs.height)
    runs = contents.runs.with_columns(bucket=pl.int_range(pl.len()) * buckets // pl.len())
    passed = (pl.col("verdict") == "pass").sum()
    cases = (
        runs.group_by("case_id")
        .agg(runs=pl.len(), passed=passed, recent=pl.col("verdict").tail(RECENT_VERDICTS))
        .with_columns(pass_rate=pl.col("passed") / pl.col("runs"))
        .sort("pass_rate", "case_id", nulls_last=True)
    )
    flipped = pl.col("git_commit").is_not_null() & (pl.col("passed") > 0) & (pl.col("failed") > 0)
    flaky = (
        runs.drop_nulls("case_id")
        .group_by("case_id", "git_commit", maintain_order=True)
        .agg(
            passed=passed,
            failed=pl.col("verdict").is_in(["fail", "flaky"]).sum(),
            declared=(pl.col("verdict") == "flaky").any(),
        )
        .filter(flipped | pl.col("declared"))
        .reverse()
    )
    incidents = matched_to(contents.incidents, contents.incidents["fingerprint"].unique().to_list())
    incidents = _incident_trends(incidents.join(runs.select("save_id", "bucket"), on="save_id"), buckets)
    unexplained = incidents.filter((pl.col("troubleshooting").list.len() == 0) & ~pl.col("declared"))
    blamed = test_trends(contents, tests).filter(pl.col("certain") + pl.col("possible") > 0).collect()
    ranked = {"incidents": incidents, "unexplained": unexplained, "flaky": flaky, "tests": blamed}
    points = runs.group_by("bucket", maintain_order=True).agg(
        pl.col("started_at").first(), runs=pl.len(), passed=passed
    )
    return msgspec.convert(
        {
            "runs": runs.height,
            "buckets": points.to_dicts(),
            "cases": cases.to_dicts(),
            **{name: frame.head(top).to_dicts() for name, frame in ranked.items()},
            "left_out": {name: frame.height - top for name, frame in ranked.items() if frame.height > top},
            "skipped": contents.skipped,
        },
        Trend,
    )


def test_trends(contents: Contents, tests: pl.LazyFrame) -> pl.LazyFrame:
    """One row per test, with the columns of `TestTrend`, worst first."""
    runs = contents.runs.lazy().select("save_id", "guard_status").with_row_index("order")
    excused = contents.incidents.filter(pl.col("excused_by") == BASELINE, pl.col("blame").is_null())
    # The baseline leaves a test without times at `pass`, though the fault may be its own.
    may_hide = pl.col("seconds").is_null() & pl.col("save_id").is_in(excused["save_id"].to_list())
    # As for incidents, a run that was not read in full says nothing of what was absent.
    is_clean = (pl.col("verdict") == "pass") & ~pl.col("guard_status").is_in(_LOGS_NOT_READ) & ~may_hide
    state = pl.coalesce("blame", pl.when(is_clean).then(pl.lit("clean")), pl.lit("unknown")).cast(_STATES)
    certain, possible, clean = pl.col("certain"), pl.col("possible"), pl.col("clean")
    label = (
        pl.when(certain > 0, clean == 0, ~pl.col("had_gone"))
        .then(pl.lit("always"))
        .when(certain > 0)
        .then(pl.lit("intermittent"))
        .when(possible > 0)
        .then(pl.lit("suspect"))
        .when(clean > 0)
        .then(pl.lit("never"))
        .otherwise(pl.lit("unknown"))
    )
    counts = {name: (pl.col("state") == name).sum() for name in ("certain", "possible", "clean")}
    # To be a bystander to another test's fault does not show that one's own fault was still there.
    own = pl.when(pl.col("caused").list.len() > 0).then("caused").when(blame="certain").then("faults")
    owned = tests.filter(blame="certain").group_by(_TEST).agg(own=own.explode().unique())
    has_own = pl.col("faults").list.set_intersection("own").list.len() > 0
    had_gone = ((pl.col("state") == "possible") & ~pl.col("has_own")).any()
    return (
        tests.join(runs, on="save_id")
        .join(owned, on=_TEST, how="left", nulls_equal=True)
        .with_columns(state=state, has_own=has_own)
        .group_by(*_TEST, "order")
        .agg(pl.col("state").min(), pl.col("has_own").any())  # A runner may repeat a test within a run.
        .group_by(_TEST)
        .agg(
            runs=pl.len(),
            **counts,
            had_gone=had_gone,
            recent=pl.col("state").sort_by("order").tail(RECENT_VERDICTS),
        )
        .join(_faults_of_tests(contents, tests), on=_TEST, how="left", nulls_equal=True)
        .with_columns(label=label)
        .sort(pl.col("label").cast(_LABELS), -certain.cast(int), -possible.cast(int), *_TEST)
        .select(
            *_TEST,
            "label",
            pl.col("runs", *counts).cast(pl.Int64),
            pl.col("recent").cast(pl.List(pl.String)),
            pl.col("incidents").fill_null([]),
        )
    )


def _faults_of_tests(contents: Contents, tests: pl.LazyFrame) -> pl.LazyFrame:
    titles = contents.incidents.lazy().group_by("fingerprint").agg(incident=pl.col("title").last())
    fault = pl.struct("fingerprint", title="incident", runs="runs", certain="certain")
    return (
        tests.filter(pl.col("faults").list.len() > 0)
        .select(*_TEST, "save_id", "caused", fingerprint="faults")
        .explode("fingerprint")
        .group_by(*_TEST, "fingerprint", "save_id")
        .agg(certain=pl.col("caused").list.contains(pl.col("fingerprint")).any())
        .group_by(*_TEST, "fingerprint")
        .agg(pl.col("certain").sum().cast(pl.Int64), runs=pl.len().cast(pl.Int64))
        .join(titles, on="fingerprint", how="left")
        .group_by(_TEST)
        .agg(incidents=fault.sort_by("certain", "runs", "fingerprint", descending=[True, True, False]))
    )


def _incident_trends(incidents: pl.DataFrame, buckets: int) -> pl.DataFrame:
    """One row per fingerprint: faults before warnings and declared ones, then the most widespread first."""
    severity, count = pl.col("severity"), pl.col("count")
    tolerated = pl.col("excused_by").eq_missing(BASELINE)
    series = [count.filter(pl.col("bucket") == n).sum() for n in range(buckets)] or [count.sum()]
    return (
        incidents.sort("started_at", "save_id")
        .group_by("fingerprint")
        .agg(
            pl.col("severity", "title", "troubleshooting").last(),
            count.sum(),
            *(each.alias(f"bucket_{n}") for n, each in enumerate(series)),
            runs=pl.col("save_id").n_unique(),
            first_seen=pl.col("started_at").first(),
            last_seen=pl.col("started_at").last(),
            last_run=pl.col("run_id").last(),
            fault=(severity.is_in(FAILING) | tolerated).any(),
            declared=((severity == "ignored_expected_issue") & ~tolerated).all(),
        )
        .with_columns(series=pl.concat_list(pl.col(r"^bucket_\d+$")))
        .sort("fault", "runs", "count", "fingerprint", descending=[True, True, True, False])
    )
