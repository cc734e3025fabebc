"""Tells an event as a short chain of records, from what the user saw down to the cause."""

import polars as pl

from lbs.classify.consequences import quotable, searched_text
from lbs.results import Step

MAX_STEPS = 6
_PROXY = "(?i)nginx|proxy|caddy|traefik|envoy|apache|httpd|ingress|gateway"
_source, _service, _has_traceback = pl.col("source"), pl.col("service_name"), pl.col("has_traceback")
_is_answer = pl.col("http_status").is_not_null() & ~_has_traceback


def chains(hits: pl.DataFrame) -> dict[int, list[Step]]:
    """Takes the hits of some events, each event's leading hit first. An event of one step gets no chain."""
    hits = hits.filter(pl.len().over("event") > 1, pl.col("breach").is_null())
    if hits.is_empty():
        return {}
    is_lead = pl.col("event").is_first_distinct()
    is_elsewhere = _service != _service.first().over("event")
    is_quoted = searched_text.first().over("event").str.contains(quotable, literal=True)
    is_copy = pl.col("content_hash") == pl.col("content_hash").first().over("event")
    layer = (
        pl.when(is_lead & ~_is_answer).then(10)
        .when("is_reaction").then(0)
        .when(_source == "console").then(1)
        .when(_source == "network").then(2)
        .when(_source == "frontend").then(3)
        .when(_is_answer & _service.str.contains(_PROXY)).then(3)
        .when(_is_answer & is_elsewhere).then(4)
        .when(pl.col("kind") == "upstream_failure").then(5)
        .when("is_remote_failure").then(6)
        .when(_is_answer).then(7)
        .when(is_elsewhere & ~_has_traceback & is_quoted).then(11)
        .when(~_has_traceback).then(8)
        .otherwise(9)
    )  # fmt: skip
    exception = pl.concat_str(
        "exception_type", pl.col("exception_message").str.extract(r"^.*", 0), separator=": "
    )
    request = pl.concat_str(
        pl.lit("HTTP"), "http_status", "http_method", "route", separator=" ", ignore_nulls=True
    )
    text = pl.coalesce(
        pl.when(_is_answer & pl.col("route").is_not_null()).then(request), exception, "first_line"
    )
    steps = (
        hits.with_columns(layer=layer, text=text)
        .filter(is_lead | ~is_copy | _is_answer)
        .unique(["event", "layer", "service_name"], keep="first", maintain_order=True)
        .sort("event", "layer", "service_name")
        .filter(pl.len().over("event") > 1)
        # A long chain loses its middle.
        .filter(
            (pl.int_range(pl.len(), 0, -1) < MAX_STEPS).over("event") | pl.col("event").is_first_distinct()
        )
    )
    found: dict[int, list[Step]] = {}
    for event, *step in steps.select("event", "source", "path", "line", "text", "service_name").iter_rows():
        found.setdefault(event, []).append(Step(*step))
    return found
