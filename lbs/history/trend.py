"""How the cases and their incidents fare over many runs."""

import msgspec
import polars as pl

from lbs.history.fingerprints import matched_to
from lbs.history.store import Contents
from lbs.history_results import BASELINE, Trend
from lbs.results import FAILING

MAX_BUCKETS = 24
RECENT_VERDICTS = 20


def trend(contents: Contents, top: int) -> Trend:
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
    incidents = _incidents(incidents.join(runs.select("save_id", "bucket"), on="save_id"), buckets)
    unexplained = incidents.filter((pl.col("troubleshooting").list.len() == 0) & ~pl.col("declared"))
    ranked = {"incidents": incidents, "unexplained": unexplained, "flaky": flaky}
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


def _incidents(incidents: pl.DataFrame, buckets: int) -> pl.DataFrame:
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
