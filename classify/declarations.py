"""Applies expected failures and allowances to whole events."""

import polars as pl

from lbs.classify.grading import Claim
from lbs.classify.lookout import Lookout
from lbs.schemas import DeclarationUse


def excused(
    events: pl.DataFrame, hits: pl.DataFrame, claims: dict[str, list[Claim]], lookout: Lookout
) -> tuple[pl.DataFrame, list[DeclarationUse]]:
    """Adds `excused_by`."""
    events = events.with_columns(excused_by=pl.lit(None, pl.String))
    counts = []
    for index, declaration in enumerate(lookout.declarations):
        name = declaration.match.lower()
        marks = [
            marks
            for marks, found in claims.items()
            if f"declared:{index} " in marks or any(name in (claim.kind, claim.trouble) for claim in found)
        ]
        named = pl.col("event").is_in(hits.filter(pl.col("marks").is_in(marks))["event"].implode())
        covered = (named | (pl.col("fingerprint") == name)) & (pl.col("kind") != "secret_leak")
        counts.append(events.select(covered.sum()).item())
        if declaration.max_count is not None:
            covered &= covered.cum_sum() <= declaration.max_count
        if not declaration.expired:
            events = events.with_columns(
                excused_by=pl.coalesce("excused_by", pl.when(covered).then(pl.lit(declaration.match)))
            )
    return events, uses(lookout, counts)


def uses(lookout: Lookout, counts: list[int]) -> list[DeclarationUse]:
    return [
        DeclarationUse(
            each.match,
            each.origin,
            each.reason,
            "expired"
            if each.expired
            else "unused"
            if not count
            else "exceeded"
            if each.max_count is not None and count > each.max_count
            else "used",
            count,
        )
        for each, count in zip(lookout.declarations, counts, strict=True)
    ]
