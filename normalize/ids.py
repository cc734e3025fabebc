"""Finds the ids that tie records to a request, a trace or a task."""

import polars as pl

from lbs.frames import with_fields
from lbs.rules.model import Rules, to_polars_regex


def with_ids(records: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Adds `request_id`, `trace_id` and `task_id`."""
    text = with_fields(pl.col("text").str.head(2000).str.extract(r"^.*", 0))

    def found(role: str) -> pl.Expr:
        ids = (text.str.extract(to_polars_regex(each)) for each in rules.hints(role))
        return pl.coalesce(*ids, pl.lit(None, pl.String))

    return records.with_columns(
        request_id=found("request-id"), trace_id=found("trace-id"), task_id=found("task-id")
    )
