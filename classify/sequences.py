"""Collects the records that sequence rules select, and finds those that prove a breach."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

import polars as pl

from lbs.classify.matches import Match, MatchType, has
from lbs.classify.sequence_checks import check, still_open
from lbs.frames import compacted, group
from lbs.results import CoverageGap, SequenceResult
from lbs.rules.model import Selector, SequenceRule, to_polars_regex
from lbs.tables import FIELD_NAMES

_CHECK_COLUMNS = ("number", "side", "family", "scope", "key", "value", "previous")


class Sequences:
    """Takes raw records block by block, and keeps those that a sequence rule selects."""

    def __init__(self, rules: Sequence[SequenceRule]) -> None:
        self._rules = rules
        self._records: dict[str, list[pl.DataFrame]] = {rule.id: [] for rule in rules}
        self.counts: Counter[str] = Counter()
        self._exercised: set[str] = set()

    def add(self, raw_records: pl.DataFrame, family_of: Callable[[str], str]) -> None:
        """`family_of` names the rotated set of a path."""
        for rule in self._rules:
            sides = {"records": rule.records, **({"then": rule.then} if rule.then else {})}
            selected = [_selected(raw_records, selector, side) for side, selector in sides.items()]
            if not (selected := [each for each in selected if each.height]):
                continue
            found = pl.concat(selected)
            found = found.with_columns(family=_renamed(found["path"], family_of))
            # The process that wrote the record. Its stdout and stderr count as one.
            writer = _renamed(found["service"], partial(re.sub, r" ?std(?:out|err)$", ""))
            scope = pl.concat_str("family", writer, separator=" ")
            found = (
                found.with_columns(scope=scope if rule.per_file or rule.check == "chain" else pl.lit(""))
                .drop("path", "service")
                .sort("row", maintain_order=True)
                .with_columns(number=pl.int_range(pl.len()) + self.counts[rule.id])
            )
            self.counts[rule.id] += found.height
            # Closings alone, or approvals alone, put a rule to no test.
            if ("then" if rule.check == "same-value" else "records") in found["side"]:
                self._exercised.add(rule.id)
            kept = self._records[rule.id]
            pairs_off = rule.check == "pairing" and rule.per_file and not rule.within
            if pairs_off and kept:
                earlier = kept[0].select(
                    pl.lit(None, pl.UInt32).alias(name) if name == "row" else name for name in found.columns
                )
                found = pl.concat([earlier, found])
            if pairs_off:
                found = still_open(found)
                kept[:] = [each.filter(pl.col("number").is_in(found["number"].implode())) for each in kept]
                found = found.drop_nulls("row")
            records = raw_records[found["row"]].with_columns(found.drop("row"))
            kept.append(compacted(records))
            if pairs_off:
                kept[:] = [pl.concat(kept)]

    def breaches(self, end: datetime | None) -> Iterator[pl.DataFrame]:
        """Yields the raw records that break each rule, and their proofs, with the BREACHES columns."""
        for rule in self._rules:
            if not self._records[rule.id]:
                continue
            records = _in_order(pl.concat(self._records[rule.id]), rule)
            found = check(records, rule, end and end.astimezone(UTC))
            found = found.join(records, "number", maintain_order="left")
            found = found.filter(_first_copy("unresolved")).with_row_index("breach")
            proofs = found.select("breach", "unresolved", number="proof").join(
                records, "number", maintain_order="left"
            )
            if found.height:
                yield (
                    pl.concat([found.drop("proof"), proofs], how="diagonal")
                    .with_columns(sequence=pl.lit(rule.id))
                    .drop(_CHECK_COLUMNS)
                )

    def results(
        self, hits: pl.DataFrame, matches: pl.DataFrame, asked: Sequence[str]
    ) -> tuple[list[SequenceResult], list[CoverageGap]]:
        """Returns the status of each rule, and a gap for each that is undecided. `hits` are the judged ones."""
        hits = hits.select("match_set", "excused_by")
        results, gaps = [], []
        for rule in self._rules:
            tested = rule.id in self._exercised
            result = SequenceResult(rule.id, "held" if tested else "idle", self.counts[rule.id])
            unresolved = hits.filter(has(matches, Match(MatchType.UNRESOLVED, rule.id)))
            if hits.filter(has(matches, Match(MatchType.BREACH, rule.id))).height:
                result.status = "broken"
            elif unresolved.height:
                result.status = "unresolved"
            if unresolved["excused_by"].has_nulls():
                cause = "an operation was left unresolved, or a record lacks its key or time"
                gaps.append(CoverageGap("unresolved", f"The rule {rule.id} is undecided: {cause}."))
            if result.status == "idle" and rule.id in asked:
                gaps.append(
                    CoverageGap("unresolved", f"The case asks for the rule {rule.id}, which met no record.")
                )
            results.append(result)
        return results, gaps


def _first_copy(role: str) -> pl.Expr:
    """Is false for a record that another log has already shown as often. Its own stamp is part of its text."""
    same = ["text", "fields", role]
    return pl.struct(*same, nth=pl.int_range(pl.len()).over("family", *same)).is_first_distinct()


def _in_order(records: pl.DataFrame, rule: SequenceRule) -> pl.DataFrame:
    if rule.per_file or rule.check == "chain" or records["path"].n_unique() == 1:
        return records
    # Two workers can write the same line in the same second, and that may be the very fault.
    precise = pl.col("header").str.contains(r":[0-9]{2}[.,][0-9]").fill_null(False)
    records = records.filter(_first_copy("side") | ~precise)
    if records["timestamp"].null_count():
        return records
    # A file's own order is better proof than its clock.
    return records.sort(pl.col("timestamp").cum_max().over("path"), maintain_order=True)


def _renamed(names: pl.Series, rename: Callable[[str], str]) -> pl.Expr:
    new = {each: rename(each) for each in names.unique()}
    return pl.lit(next(iter(new.values()))) if len(new) == 1 else pl.col(names.name).replace_strict(new)


def _selected(raw_records: pl.DataFrame, selector: Selector, side: str) -> pl.DataFrame:
    """Returns the `row` of each record that the selector takes, with its key and values."""
    pattern, message = to_polars_regex(selector.pattern or ""), pl.col("message")
    names = [selector.key] if isinstance(selector.key, str) else selector.key
    if not (names or selector.where or selector.value or selector.previous):
        raw_records = raw_records.select("path", "service", "message")
    raw_records = raw_records.with_row_index("row")
    if pattern:
        raw_records = raw_records.filter(raw_records["message"].str.contains(pattern))
    for name, wanted in selector.where.items():
        raw_records = raw_records.filter(_field(name).is_in([wanted] if isinstance(wanted, str) else wanted))
    if raw_records.is_empty():
        return raw_records
    groups = message.str.extract_groups(pattern)

    def part(name: str, field: str | None) -> pl.Expr:
        return _field(field) if field else group(groups, pattern, name)

    key = (
        pl.concat_str(map(_field, names), separator="\n")
        if names
        else group(groups, pattern, "key").fill_null("")
    )
    found = raw_records.select_seq(
        "row",
        "path",
        "service",
        side=pl.lit(side),
        key=key,
        value=part("value", selector.value),
        previous=part("previous", selector.previous),
    )
    if pattern or selector.where:
        return found
    # With nothing else to go by, a record is selected by having the fields.
    if selector.value:
        found = found.filter(pl.coalesce("value", "previous").is_not_null())
    return found.drop_nulls("key")


def _field(name: str) -> pl.Expr:
    """Reads a JSON field. Dots lead into nested objects."""
    text = pl.col("text")
    document = pl.coalesce("fields", pl.when(text.str.starts_with("{")).then(text))
    paths = dict.fromkeys(("$" + "".join(f"['{step}']" for step in name.split(".")), f"$['{name}']"))
    values = [document.str.json_path_match(path) for path in paths]
    moved = {
        "message": pl.col("message").str.extract(r"^.*", 0),
        "level": pl.col("level"),
        "logger": pl.col("logger"),
    }
    return pl.coalesce(*values, *(value for column, value in moved.items() if name in FIELD_NAMES[column]))
