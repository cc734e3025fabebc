"""Applies expected failures and allowances to whole events."""

import json
from itertools import takewhile
from typing import Literal

import polars as pl

from lbs.classify.fingerprints import SHORT_LENGTH, VERSION
from lbs.classify.leaks import is_accepted, piece_of
from lbs.classify.matches import Match, MatchType, has
from lbs.classify.policy import Declaration, Policy
from lbs.classify.services import is_written_by
from lbs.classify.severity import Labels
from lbs.results import DeclarationUse

_REASON_CHARACTERS = 80


def excused(
    events: pl.DataFrame,
    hits: pl.DataFrame,
    matches: pl.DataFrame,
    labels: Labels,
    policy: Policy,
    suspects: pl.DataFrame,
) -> tuple[pl.DataFrame, list[DeclarationUse]]:
    """Adds `excused_by` to the events, and says how each declaration was used."""
    events = events.with_columns(excused_by=pl.lit(None, pl.String))
    counts = []
    for index, declaration in enumerate(policy.declarations):
        covered = (
            pl.when(pl.col("kind") == "secret_leak")
            .then(_accepts_leak(declaration, hits, policy))
            .otherwise(_covered(index, hits, matches, labels, policy))
        )
        if declaration.tests is not None:
            own = suspects.filter(pl.col("test").is_in(list(declaration.tests)), "may_declare")["suspects"]
            covered &= pl.col("suspects").is_in(own.implode()).fill_null(False)
        counts.append(events.select(covered.sum()).item())
        if declaration.max_count is not None:
            covered &= covered.cum_sum() <= declaration.max_count
        if not declaration.expired:
            events = events.with_columns(
                excused_by=pl.coalesce("excused_by", pl.when(covered).then(pl.lit(declaration.match)))
            )
    return events, uses(policy, counts)


def _covered(
    index: int, hits: pl.DataFrame, matches: pl.DataFrame, labels: Labels, policy: Policy
) -> pl.Expr:
    """Tells whether the declaration with this index names an event."""
    declaration = policy.declarations[index]
    name, scope = declaration.match.lower(), _scope(declaration, hits, policy)
    if name.startswith(f"{VERSION}-") and len(name) >= SHORT_LENGTH:
        named = pl.col("fingerprint").str.starts_with(name) | pl.col("aliases").list.contains(name)
        return named & _has_hit(hits, *scope) if scope else named
    # An ERROR line beside a traceback must not carry the traceback's event with it.
    if name == "error_log":
        return (pl.col("kind") == name) & _has_hit(hits, pl.lit(True), *scope)
    labelled = [
        match_set
        for match_set, own in labels.items()
        if any(name in (label.kind, label.known_issue) for label in own)
    ]
    named = has(matches, Match(MatchType.DECLARED, number=index)) | pl.col("match_set").is_in(labelled)
    in_part = has(matches, Match(MatchType.PARTLY_DECLARED, number=index))
    return _has_hit(hits, named, *scope) & ~_has_hit(hits, in_part)


def _accepts_leak(declaration: Declaration, hits: pl.DataFrame, policy: Policy) -> pl.Expr:
    """Tells whether the declaration singles out this leak. No broader one excuses a leak."""
    scope = _scope(declaration, hits, policy)
    if piece := piece_of(declaration.match):
        pieces = [piece_of(each.match) or piece for each in policy.declarations if not each.expired]
        return _has_hit(hits, is_accepted(piece, [piece, *pieces]), *scope)
    named = pl.col("fingerprint") == declaration.match.lower()
    return named & _has_hit(hits, *scope) if scope else named


def _has_hit(hits: pl.DataFrame, *conditions: pl.Expr) -> pl.Expr:
    return pl.col("event").is_in(hits.filter(*conditions)["event"].implode())


def _scope(declaration: Declaration, hits: pl.DataFrame, policy: Policy) -> list[pl.Expr]:
    conditions = []
    if declaration.logger:
        conditions.append((pl.col("logger") + ".").str.starts_with(f"{declaration.logger}."))
    if declaration.service:
        conditions.append(is_written_by(declaration.service, hits, policy))
    return conditions


def allow_entry(fingerprint: str, logger: str | None, title: str) -> str:
    """Returns the lines of lbs.toml that excuse this incident and no other."""
    # The title's first words only: an entry is escaped, and a secret in it might not be recognised later.
    first_words = " ".join(takewhile(str.isalpha, title[:_REASON_CHARACTERS].replace(":", "").split()))
    values = {
        "match": fingerprint,
        "logger": logger,
        "reason": f"Say why this is harmless: {first_words}".rstrip(": "),
    }
    lines = (f"{key} = {json.dumps(text, ensure_ascii=False)}" for key, text in values.items() if text)
    return "\n".join(["[[allow]]", *lines])


def uses(policy: Policy, counts: list[int]) -> list[DeclarationUse]:
    """Reports on each declaration, given the number of events that it names."""
    return [
        DeclarationUse(each.match, each.origin, each.reason, _use_status(each, count), count)
        for each, count in zip(policy.declarations, counts, strict=True)
    ]


def _use_status(declaration: Declaration, count: int) -> Literal["expired", "unused", "exceeded", "used"]:
    if declaration.expired:
        return "expired"
    if not count:
        return "unused"
    return "exceeded" if declaration.max_count is not None and count > declaration.max_count else "used"
