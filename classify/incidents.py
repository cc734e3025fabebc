"""Hits to events, and events to incidents."""

import hashlib
from datetime import timedelta

import polars as pl

EXCEPTION = r"(?m)^[A-Za-z_][\w.]*(?:Error|Exception|Timeout|Exit|Failed|Request)(?::.*)?$"
FRAME = r'[^/\\"\n]+", line \d+, in \S+'
NEARBY = timedelta(seconds=2)
SEVERITIES = pl.Enum(["fail", "warning", "ignored_expected_issue"])


def fingerprint(hits: pl.DataFrame) -> pl.DataFrame:
    message = pl.col("message")
    raised = message.str.extract_all(EXCEPTION)
    frames = message.str.extract_all(FRAME)
    root_cause, last = raised.list.first(), raised.list.last()
    exception_type = last.str.extract(r"^[\w.]+", 0)
    traced = frames.list.len() > 0
    trace = pl.concat_str(
        exception_type,
        root_cause.str.extract(r"^[\w.]+", 0),
        frames.list.join(" ").str.replace_all(r"line \d+", ""),
        ignore_nulls=True,
    )
    masked = pl.col("excerpt").str.replace_all(r"[0-9a-f-]{8,}|\b\d{1,2}\b|\d{4,}", "#")
    hits = hits.with_columns(
        traced=traced,
        exception_type=exception_type,
        gist=last.str.extract(r": (.{8,})"),
        root_cause=root_cause.str.slice(0, 300),
        location=frames.list.last().str.replace(r'", line (\d+),', ":$1"),
        identity=pl.when(traced & (pl.col("kind") != "secret_leak"))
        .then(trace)
        .otherwise(pl.col("kind") + masked),
    )
    digests = {
        text: "v1-" + hashlib.sha256(text.encode()).hexdigest()[:12] for text in hits["identity"].unique()
    }
    return hits.with_columns(incident=pl.col("identity").replace(digests))


def to_events(hits: pl.DataFrame) -> pl.DataFrame:
    """Drops the hits that only repeat another."""
    occurrence = pl.int_range(pl.len()).over("path", "incident", "timestamp")
    hits = hits.with_columns(occurrence=occurrence).unique(
        ["incident", "timestamp", "occurrence"], keep="first", maintain_order=True
    )
    hits = hits.with_row_index("id")
    # A harmless traceback explains nothing, or it would hide a fault beside it.
    causes = hits.filter("traced", pl.col("timestamp").is_not_null(), pl.col("severity") != "warning").select(
        "near", cause="id", cause_incident="incident", cause_gist="gist"
    )
    pairs = (
        hits.filter(pl.col("near").is_not_null(), pl.col("kind") != "secret_leak")
        .sort("near")
        .join_asof(causes.sort("near"), on="near", strategy="nearest", tolerance=NEARBY)
        .filter(pl.col("cause") != pl.col("id"))
    )
    bare_copy = pl.col("timestamp").is_null() & (pl.col("incident") == pl.col("cause_incident"))
    echo = ~pl.col("traced") & pl.col("message").str.contains(pl.col("cause_gist"), literal=True)
    # A traceback explains one 5xx in each source, so that it cannot hide a second failed request.
    response = (pl.col("kind") == "http_5xx") & pl.struct("cause", "source", "kind").is_first_distinct()
    return hits.join(pairs.filter(bare_copy | echo | response), on="id", how="anti", maintain_order="left")


def to_incidents(events: pl.DataFrame) -> pl.DataFrame:
    return (
        events.group_by(pl.col("incident").alias("fingerprint"), "severity", maintain_order=True)
        .agg(
            pl.col("exception_type", "root_cause", "location").first(),
            title=pl.col("excerpt").first(),
            kinds=pl.col("kind").unique(maintain_order=True),
            count=pl.len(),
            samples=pl.struct("source", "path", "line", text=pl.col("message").str.slice(0, 2000)).head(3),
        )
        .sort(pl.col("severity").cast(SEVERITIES), maintain_order=True)
    )
