"""Puts the parts of an event together, once the declarations have been applied to each part.

Parts are what `correlate.LOOSE_LINKERS` join, such as a crash and another error line of its request. A declaration
of one part must not excuse the others, so an excused part stays an event of its own.
"""

import polars as pl

from lbs.classify.events import leads_first

_event, _excused_by, _whole = pl.col("event"), pl.col("excused_by"), pl.col("whole")


def assembled(events: pl.DataFrame, hits: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Takes events that are parts, with their hits. Returns the whole events with `includes`, and their hits."""
    if hits["whole"].equals(hits["event"]):
        return events.with_columns(includes=pl.lit([], pl.List(pl.String))), hits
    leads = hits.filter(_event.is_first_distinct()).with_columns(part="event", event="whole")
    parts = (
        leads_first(leads, among_parts=True)
        .select("whole", "is_cause", event="part")
        .join(events, "event", maintain_order="left")
    )
    # A database's error is the very fault that the exception quotes.
    parts = parts.with_columns(
        excused_by=pl.coalesce(_excused_by, pl.when("is_cause").then(_excused_by.first().over("whole")))
    )
    parts = parts.with_columns(lead=_event.first().over(_whole, _excused_by.is_null()))
    own = pl.col("fingerprint")
    wholes = parts.with_columns(
        pl.col("rank").min().over("lead"),
        pl.col("sides").max().over("lead"),
        includes=own.filter(own != own.first()).unique().sort().over("lead", mapping_strategy="join"),
    ).filter(_event == pl.col("lead"))
    hits = hits.with_columns(is_lead_part=_event.is_in(wholes["event"].implode()))
    hits = hits.with_columns(_event.replace(parts["event"], parts["lead"]))
    return (
        wholes.drop("whole", "is_cause", "lead").sort("timestamp", "event", nulls_last=True),
        hits.sort("event", ~pl.col("is_lead_part"), maintain_order=True).drop("is_lead_part"),
    )
