"""Builds and queries the `matches` table, which says what matched in each hit.

Hits with the same matches share one numbered set of rows, so a fault that repeats adds no rows.
"""

from collections.abc import Callable
from enum import StrEnum
from itertools import compress
from typing import NamedTuple

import polars as pl

from lbs.tables import MATCHES

_match_set = pl.col("match_set")


class MatchType(StrEnum):
    """What a row of the table says about a record."""

    # These make a record a hit.
    RULE = "rule"  # The detection `id` matched.
    KNOWN_ISSUE = (
        "known_issue"  # The troubleshooting entry `id` matched, by `patterns[number]` if there is one.
    )
    FAILURE_PATTERN = "failure_pattern"  # The case's failure pattern `number` is in the record.
    CHECK = "check"  # The built-in check `id`, such as "traceback", is true of the record.
    BREACH = "breach"  # The record breaks the sequence rule `id`, or proves that another does.
    UNRESOLVED = "unresolved"  # The record leaves the sequence rule `id` undecided.
    # These only add to what is known of a hit.
    SUCCESS_PATTERN = "success_pattern"  # The case's success pattern `number` is in the record.
    DECLARED = "declared"  # The text of the declaration `number` is in the record.
    PARTLY_DECLARED = "partly_declared"  # The declaration `number` leaves an exception of the record unnamed.
    OWN_TRACEBACK = "own_traceback"  # The traceback fits `owns_traceback` of the detection `id`.
    OTHER_ORIGIN = "other_origin"  # The detection `id` matched an address that is not the backend's.
    RECOVERED = "recovered"  # A later record fits `recovered_by` of the detection `id`.


class Match(NamedTuple):
    """One row of the table, without its set."""

    type: MatchType
    id: str = ""
    number: int = -1


MatchSet = tuple[Match, ...]
TRACEBACK = Match(MatchType.CHECK, "traceback")
ERROR_LEVEL = Match(MatchType.CHECK, "error-level")
ERROR_LABEL = Match(MatchType.CHECK, "error-label")
SCRIPT_STACK = Match(MatchType.CHECK, "script-stack")
HTTP_5XX = Match(MatchType.CHECK, "5xx")
HTTP_4XX = Match(MatchType.CHECK, "4xx")
LEAK = Match(MatchType.CHECK, "leak")


class MatchSets:
    """Numbers the distinct sets of matches in one scan."""

    def __init__(self) -> None:
        self._numbers: dict[MatchSet, int] = {}

    def of_flags(self, flags: pl.DataFrame, matches: list[Match]) -> pl.Series:
        """Returns each row's set. `flags` has one boolean column for each of the matches."""
        distinct = flags.unique()
        numbers = [self._number(tuple(compress(matches, row))) for row in distinct.iter_rows()]
        distinct = distinct.with_columns(match_set=pl.Series(numbers, dtype=pl.UInt32))
        return flags.join(distinct, flags.columns, how="left", maintain_order="left")["match_set"]

    def change(
        self, records: pl.DataFrame, where: pl.Expr, change: Callable[[MatchSet], MatchSet]
    ) -> pl.DataFrame:
        """Gives the chosen records the sets that `change` makes of their present ones."""
        chosen = records.with_columns(chosen=where.fill_null(False))["chosen"]
        sets = list(self._numbers)
        new = {old: self._number(change(sets[old])) for old in records["match_set"].filter(chosen).unique()}
        if not new:
            return records
        return records.with_columns(pl.when(chosen).then(_match_set.replace(new)).otherwise(_match_set))

    def add(self, records: pl.DataFrame, where: pl.Expr, match: Match) -> pl.DataFrame:
        """Adds one match to the chosen records."""
        return self.change(records, where, lambda found: found if match in found else (*found, match))

    def table(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Returns the `matches` table of these hits."""
        sets = list(self._numbers)
        rows = [(number, *match) for number in hits["match_set"].unique() for match in sets[number]]
        return pl.DataFrame(rows, MATCHES, orient="row")

    def finish(self, hits: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Returns the hits and their table, numbered so that the order of reading has no effect."""
        sets = list(self._numbers)
        in_order = sorted(hits["match_set"].unique(), key=sets.__getitem__)
        renumbered = _match_set.replace_strict(in_order, range(len(in_order)), return_dtype=pl.UInt32)
        return hits.with_columns(renumbered), self.table(hits).with_columns(renumbered)

    def _number(self, found: MatchSet) -> int:
        return self._numbers.setdefault(found, len(self._numbers))


def has(matches: pl.DataFrame, match: Match) -> pl.Expr:
    """Tells for each hit whether it has this match."""
    rows = matches.filter(type=match.type.value, id=match.id, number=match.number)
    return _match_set.is_in(rows["match_set"].implode())


def by_set(matches: pl.DataFrame) -> dict[int, list[Match]]:
    """Returns the matches of each set, in the order of the table."""
    sets: dict[int, list[Match]] = {}
    for match_set, match_type, match_id, number in matches.iter_rows():
        sets.setdefault(match_set, []).append(Match(MatchType(match_type), match_id, number))
    return sets
