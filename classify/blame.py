"""Ties each event to the tests that may have caused it: by their pages, by an id, or else by time."""

import polars as pl

from lbs.classify.policy import Policy
from lbs.frames import comparable
from lbs.runner_results import RunnerResults
from lbs.tables import SUSPECTS

# A log's header may shorten an id to this many characters.
_SHORT_ID = 8
# A test that was skipped this quickly did nothing.
_SKIPPED_SECONDS = 0.02
_SECOND = 1_000_000
_EVER = 2**62
_test, _suspects = pl.col("test"), pl.col("suspects")


def page_prefix(test: int) -> str:
    """Returns what stands before each line of a test's own page in the logs that are made of them."""
    return f"test{test} | "


def with_blame(events: pl.DataFrame, hits: pl.DataFrame, policy: Policy) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns the events with `suspects`, the name of their rows in the SUSPECTS table, and that table.

    All parts of an event have the same suspects.
    """
    if policy.runner_results is None:
        return events.with_columns(suspects=pl.lit(None, pl.String)), SUSPECTS.to_frame()
    run = policy.runner_results
    by_page = _by_page(hits, policy)
    by_id = _by_id(hits.join(by_page, "whole", how="anti"), run)
    named = pl.concat([by_page, by_id]).with_columns(
        suspects=pl.format("{} {}", "certain", _test.sort().cast(pl.String).str.join(" ")).over("whole"),
        may_declare=True,
    )
    timed, rows = _by_time(hits.join(named, "whole", how="anti"), run, policy.quiet_seconds)
    names = pl.concat([named.select("whole", "suspects").unique(), timed])
    own = hits.select("event", "whole").unique().join(names, "whole").drop("whole")
    suspects = pl.concat([named.select(SUSPECTS.names()).unique(), rows]).sort("suspects", "test")
    return events.join(own, "event", how="left", maintain_order="left"), suspects


def is_timed(run: RunnerResults) -> bool:
    """Without any start time, an event that has no suspect may still be any test's."""
    return any(attempt.start is not None for test in run.tests for attempt in test.attempts)


def _by_page(hits: pl.DataFrame, policy: Policy) -> pl.DataFrame:
    test = pl.col("service").str.extract("^test([0-9]+)").cast(pl.Int64)
    own = hits.filter(pl.col("path").is_in(list(policy.page_logs)))
    return own.select("whole", test=test, certain=True).drop_nulls().unique()


def _by_id(hits: pl.DataFrame, run: RunnerResults) -> pl.DataFrame:
    """An id that several tests sent, such as one fixed in the configuration, proves nothing."""
    id, sent_id = pl.col("id"), pl.col("sent")
    sent = pl.DataFrame(
        [
            (number, each)
            for number, test in enumerate(run.tests)
            for attempt in test.attempts
            for each in attempt.ids
        ],
        {"test": pl.Int64, "sent": pl.String},
        orient="row",
    ).with_columns(sent=comparable(sent_id))
    sent = sent.unique().filter(sent_id.is_unique())
    logged = (
        hits.select("whole", id=pl.concat_list("request_id", "trace_id")).explode("id").drop_nulls().unique()
    )
    is_short = id.str.contains(f"^[0-9a-f]{{{_SHORT_ID},}}$") & sent_id.str.starts_with(id)

    def start(text: pl.Expr) -> pl.Expr:
        return pl.when(text.str.contains("^[0-9a-f]+$")).then(text.str.head(_SHORT_ID)).otherwise(text)

    exact = logged.join(sent, left_on="id", right_on="sent").select("whole", "test")
    # Ids that count up all start alike, and would make this join as large as their product.
    starts = sent.with_columns(start=start(sent_id)).filter(pl.col("start").is_unique())
    shortened = (
        logged.with_columns(start=start(id)).join(starts, "start").filter(is_short).select("whole", "test")
    )
    return pl.concat([exact, shortened]).unique().with_columns(certain=pl.len().over("whole") == 1)


def _by_time(
    hits: pl.DataFrame, run: RunnerResults, quiet_seconds: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns each event's `suspects`, and their rows: every test that ran then, or had only just ended."""
    attempts = _attempts(run, quiet_seconds)
    earliest, latest = pl.col("earliest").fill_null(-_EVER), pl.col("latest").fill_null(_EVER)
    # The most exact of an event's times counts, and of those the first.
    times = hits.select("whole", earliest, latest).sort(latest // 1000 - earliest // 1000, earliest)
    times = times.unique("whole", keep="first")
    starts, ends = attempts["start"].sort(), attempts["end"].sort()
    started = starts.search_sorted(times["latest"], "right")
    # A record without a stamp may be older than the only test that it can belong to.
    is_within = starts.search_sorted(times["earliest"] + _SECOND, "right") >= started
    is_within &= not run.may_lack_tests
    # Events between the same starts and ends have the same suspects.
    quiet = int(quiet_seconds * _SECOND)
    ended = (ends.search_sorted(times["earliest"] + wait, "left") for wait in (0, quiet))
    parts = (*ended, started, is_within)
    times = times.with_columns(suspects=pl.concat_str(map(pl.lit, parts), separator=" "), is_within=is_within)
    rows = (
        times.unique("suspects")
        .join_where(attempts, pl.col("start") <= pl.col("latest"), pl.col("end") >= pl.col("earliest"))
        .group_by("suspects", "test", "is_within")
        .agg(was_running=(pl.col("end") - quiet >= pl.col("earliest")).any())
        .select(
            "suspects",
            "test",
            certain=pl.col("is_within") & (pl.len().over("suspects") == 1),
            may_declare=pl.col("was_running") | ~pl.col("was_running").any().over("suspects"),
        )
    )
    return times.select("whole", "suspects").filter(_suspects.is_in(rows["suspects"].implode())), rows


def _attempts(run: RunnerResults, quiet_seconds: float) -> pl.DataFrame:
    """An attempt whose time is unknown may have run at any time."""
    rows = [
        (
            number,
            -_EVER if attempt.start is None else int(attempt.start * _SECOND),
            _EVER if attempt.end is None else int((attempt.end + quiet_seconds) * _SECOND),
        )
        for number, test in enumerate(run.tests if is_timed(run) else ())
        for attempt in test.attempts
        if test.result != "skipped" or (attempt.end or 0) - (attempt.start or 0) > _SKIPPED_SECONDS
    ]
    return pl.DataFrame(rows, dict.fromkeys(("test", "start", "end"), pl.Int64), orient="row")
