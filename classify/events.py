"""Builds the `events` table: one row for each event, with the fingerprint of the hit that leads it."""

import polars as pl

from lbs.classify.aliases import aliases, rule_ids
from lbs.classify.fingerprints import SUFFIX_INPUTS, fingerprint, joined, masked, suffixes
from lbs.classify.leaks import leak_suffix
from lbs.classify.matches import ERROR_LEVEL, has
from lbs.classify.severity import Rank
from lbs.frames import map_distinct, update_where


def leads_first(hits: pl.DataFrame, *, among_parts: bool = False) -> pl.DataFrame:
    """Sorts each event's most useful hit first: a traceback, the cause, a known exception, the server's side."""
    side = pl.col("source").replace_strict({"backend": 0, "frontend": 1, "network": 2, "console": 3})
    preferences = [
        pl.when(pl.col("breach").is_not_null()).then(pl.int_range(pl.len())),
        pl.col("rank") > Rank.FAILS,
        pl.col("is_reaction"),
        ~pl.col("has_traceback"),
        pl.col("has_traceback") & pl.col("exception_type").is_null(),
        pl.col("is_remote_failure"),
        ~pl.col("is_cause"),
        # Of two parts, an error line says why, and a 5xx does not. Within a part, the line may be mere noise.
        pl.col("http_status").is_not_null() & among_parts,
        pl.col("kind").is_in(["error_log", "upstream_failure", "troubleshooting_pattern"]),
        pl.col("http_status").is_not_null(),
        side,
        pl.col("format").is_null(),
        pl.col("stack").str.len_bytes(),
    ]
    return hits.sort("event", *preferences, maintain_order=True)


def events_of(hits: pl.DataFrame, matches: pl.DataFrame) -> pl.DataFrame:
    """Takes hits in the order of `leads_first`, and returns the events in the order of time."""
    first = pl.col("event").is_first_distinct()
    events = hits.with_columns(
        pl.col("rank").min().over("event"),
        pl.col("timestamp").fill_null(pl.col("timestamp").min().over("event")),
        sides=pl.col("source").n_unique().over("event").cast(pl.Int8),
    ).filter(first)

    root_type = pl.col("root_cause").str.extract(r"^[^:]+", 0)
    own_event = (pl.col("kind") == "secret_leak") | pl.col("breach").is_not_null()
    has_frames = pl.col("has_traceback") & (pl.col("signature") != "") & ~own_event
    is_request = pl.col("kind").is_in(["http_5xx", "http_4xx"]) & pl.col("http_status").is_not_null()
    by_message = ~(own_event | has_frames | is_request) & pl.col("key").is_null()
    identity = (
        pl.when(pl.col("kind") == "secret_leak").then(joined("kind", "source", "leaks"))
        .when(pl.col("breach").is_not_null()).then(joined("kind", "rule_id"))
        .when(has_frames).then(joined("exception_type", root_type, "signature"))
        .when(is_request)
        .then(joined("http_status", masked(pl.when(pl.col("http_status").is_not_null()).then("route"))))
        .otherwise(joined("rule_id", "exception_type", pl.coalesce(masked(pl.col("key")), "masked_line")))
    )  # fmt: skip
    events = events.with_columns(
        identity=identity,
        rule_ids=rule_ids(by_message, has(matches, ERROR_LEVEL) & ~pl.col("has_traceback") & ~own_event),
        suffix=pl.lit(""),
    )
    events = update_where(
        events,
        has_frames,
        lambda rows: map_distinct(rows, SUFFIX_INPUTS, lambda each: each.select(suffix=suffixes())),
    )
    events = update_where(
        events, pl.col("kind") == "secret_leak", lambda rows: rows.with_columns(suffix=leak_suffix())
    )
    digests = {each: fingerprint(each) for each in events["identity"].unique()}
    events = events.with_columns(fingerprint=pl.col("identity").replace_strict(digests) + pl.col("suffix"))
    return events.select(
        *("event", "rank", "kind", "timestamp", "sides", "logger", "has_traceback"),
        has_text=pl.col("text").is_not_null(),
        fingerprint="fingerprint",
        aliases=aliases(events),
    ).sort("timestamp", "event", nulls_last=True)
