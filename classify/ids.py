"""Links the hits that carry the same request, trace or task id, and keeps apart those whose ids differ."""

import polars as pl

from lbs.classify.severity import Rank
from lbs.frames import nth_of
from lbs.rules.model import Rules
from lbs.tables import NO_LINKS

IDS = ("request_id", "trace_id", "task_id")
_WHOLE_ID_DIGITS = 32
_OF_A_REQUEST = (
    *(*IDS, "event", "moment", "kind", "rank", "source", "service_name"),
    *("background", "has_traceback", "http_status", "is_remote_failure"),
)
_event, _has_traceback, _nth = pl.col("event"), pl.col("has_traceback"), pl.col("nth")
_fails = pl.col("rank") <= Rank.FAILS
# What a server or a browser logs about a request's outcome.
_is_answer = ~_has_traceback & (
    (pl.col("http_status") >= 400).fill_null(False) | (pl.col("source") == "network")
)


def with_short_ids_completed(hits: pl.DataFrame) -> pl.DataFrame:
    """Gives a request id that a log's header shortens to its first digits the whole id, if another log has it."""
    id = pl.col("request_id")
    if hits["request_id"].null_count() == hits.height:
        return hits
    ids = hits.select(id.filter(id.str.contains("^[0-9a-f]{8,32}$")).unique())
    whole = ids.filter(id.str.len_bytes() == _WHOLE_ID_DIGITS)["request_id"]
    for length in ids.select(id.str.len_bytes().unique()).to_series() if whole.len() else ():
        if length < _WHOLE_ID_DIGITS:
            plain = whole.filter(whole.str.head(length).is_unique())
            hits = hits.with_columns(id.replace(plain.str.head(length), plain))
    return hits


def kept_apart(links: pl.DataFrame, hits: pl.DataFrame) -> pl.DataFrame:
    """Splits what the links would join, so that no event gets two ids of one sort."""
    for name in IDS:
        if links.is_empty() or hits[name].null_count() == hits.height:
            continue
        ids = hits.select("event", id=name).drop_nulls().unique("event", keep="first")
        leads = links.select(event="lead", lead="lead").unique(maintain_order=True)
        links = (
            pl.concat([leads, links])
            .join(ids, "event", how="left", maintain_order="left")
            .with_columns(pl.col("id").fill_null(pl.col("id").drop_nulls().first().over("lead")))
            .select("event", lead=_event.first().over("lead", "id"))
            .filter(_event != pl.col("lead"))
        )
    return links


def copies(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links the copies of a record that has an id, in whatever order the files hold them."""
    same, channel = ("source", "content_hash", "location"), ("file", "layout_hash", "trace", "logger")
    if (rows := _with_id(hits.select("event", "kind", *IDS, *same, *channel), pl.coalesce(IDS))) is None:
        return NO_LINKS
    rows = rows.with_columns(nth=nth_of("id", *same, *channel))
    return rows.select("event", lead=_event.min().over("id", *same, "nth"))


def tries_of_a_task(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links what a queue logs about each try at a task, and the task's own records of those failures."""
    if (rows := _with_id(hits, pl.col("task_id"))) is None:
        return NO_LINKS
    # A task's own records have the id in their header, and may be about separate items.
    first_line = pl.col("first_line")
    is_try = first_line.str.contains(pl.col("id"), literal=True) | first_line.str.contains(
        rules.any_hint("retry")
    )
    rows = rows.with_columns(is_try=is_try)
    same_failure = pl.col("root_cause").is_not_null() & pl.col("is_try").any().over("id", "root_cause")
    return rows.filter(pl.col("is_try") | same_failure).select("event", lead=_event.min().over("id"))


def same_request(hits: pl.DataFrame, rules: Rules, name: str) -> pl.DataFrame:
    """Links an exception with the answers that each service and the browser logged for its request.

    Two exceptions are two faults, and the last is the one that ended the request. If one only says that
    another service failed, each service's answer goes with its own exception.
    """
    if hits[name].null_count() == hits.height:
        return NO_LINKS
    hits = hits.select(*_OF_A_REQUEST, "file", "service", "format", "logger")
    if (rows := _with_id(hits.filter(~pl.col("background").any().over("event")), pl.col(name))) is None:
        return NO_LINKS
    rows = rows.filter(_is_answer | (_has_traceback & _fails)).sort("moment", "event")
    service = pl.col("service_name")
    caller = service.filter(pl.col("is_remote_failure")).last().over("id")
    side = (
        pl.when(caller.is_not_null() & _has_traceback.any().over("id", service))
        .then(service)
        .otherwise(caller)
    )
    writer = pl.struct("file", "service", "format", "logger").hash().cast(pl.String)
    rows = rows.with_columns(side=side).with_columns(
        id=pl.concat_str("id", "side", separator=" ", ignore_nulls=True),
        layer=pl.when(_is_answer).then(writer).otherwise(pl.lit("")),
    )
    return _numbered_from_the_end(rows).select("event", lead=_event.min().over("id", "nth"))


def lines_of_a_request(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links what else has the id of a failure: error lines, and the exceptions of the services that called."""
    if hits.select(pl.coalesce(IDS).null_count()).item() == hits.height:
        return NO_LINKS
    hits = hits.select(*_OF_A_REQUEST, "masked_line")
    hits = hits.filter(_fails, ~pl.col("background").any().over("event") | pl.col("task_id").is_not_null())
    hits = hits.with_columns(
        pl.col(IDS).drop_nulls().first().over("event"),
        is_remote_failure=pl.col("is_remote_failure").any().over("event"),
        is_line=~(_has_traceback | _is_answer).any().over("event"),
    )
    if (rows := _with_id(hits, pl.coalesce("task_id", "request_id", "trace_id"))) is None:
        return NO_LINKS
    layer = (
        pl.when("is_line").then(pl.concat_str("service_name", "masked_line"))
        .when("is_remote_failure").then("service_name")
        .otherwise(pl.lit(""))
    )  # fmt: skip
    rows = _numbered_from_the_end(
        rows.unique("event", keep="first", maintain_order=True).with_columns(layer=layer)
    )
    group = ("id", "nth")
    is_one_fault = ~pl.col("is_line").all() | (pl.col("service_name").n_unique() > 1)
    rows = rows.filter(is_one_fault.over(group)).sort("is_line", "event")
    return rows.select("event", lead=_event.first().over(group))


def _with_id(hits: pl.DataFrame, id: pl.Expr) -> pl.DataFrame | None:
    rows = hits.filter(id.is_not_null(), pl.col("kind") != "secret_leak")
    return rows.with_columns(id=id) if rows.height else None


def _numbered_from_the_end(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `nth`. Where a layer logs an id again, that is another failure: a client may reuse its id."""
    return (
        rows.select("event", "id", "layer", "moment", "service_name", pl.col("^is_line$"))
        .unique(["event", "layer"], keep="first", maintain_order=True)
        .sort("moment", "event", descending=True)
        .with_columns(nth=nth_of("id", "layer"))
        .with_columns(_nth.max().over("event"))
    )
