"""Keeps a declaration from excusing the other faults in a chain or group of exceptions."""

import polars as pl

from lbs.classify.matches import Match, MatchType
from lbs.classify.policy import Policy
from lbs.frames import holds_any
from lbs.rules.model import union
from lbs.tables import BRANCH_END, HANDLED

_branch = pl.col("branch")


def partly_declared(branches: pl.Series, policy: Policy) -> dict[Match, pl.Expr]:
    """Finds the declarations that name one fault of a record while another of its faults is undeclared.

    An exception that was being handled needs no declaration, since it did not end the operation.
    """
    active = {index: each.match for index, each in enumerate(policy.declarations) if not each.expired}
    if not active or branches.null_count() == branches.len():
        return {}
    faults = (
        branches.drop_nulls()
        .unique()
        .to_frame("branches")
        .with_columns(branch=pl.col("branches").str.split(BRANCH_END))
        .explode("branch")
        .filter(_branch.str.contains("[A-Za-z]"))
    )
    named = faults.select(_is_named(match, policy).alias(str(index)) for index, match in active.items())
    left_over = ~named.select(pl.any_horizontal(pl.all())).to_series() & ~faults["branch"].str.contains(
        HANDLED
    )
    in_part = faults["branches"].is_in(faults["branches"].filter(left_over).implode())
    return {
        Match(MatchType.PARTLY_DECLARED, number=int(column.name)): pl.col("branches").is_in(
            faults["branches"].filter(column & in_part).implode()
        )
        for column in named
        if column.any()
    }


def _is_named(match: str, policy: Policy) -> pl.Expr:
    """Tells whether a declaration's text, kind or troubleshooting id fits the branch."""
    name = match.lower()
    if name == "python_traceback":
        return _branch.is_not_null()
    patterns = [rule.pattern for rule in policy.rules.detections if rule.kind == name and rule.pattern]
    pieces = [match]
    if entry := policy.known_issues.get(name):
        patterns += [entry.pattern] if entry.pattern else []
        pieces += entry.patterns
    return holds_any(_branch, pieces) | _branch.str.strip_chars().str.contains(union(patterns))
