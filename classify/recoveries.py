"""Finds the records that show that a fault was overcome, by a rule's `recovered_by` pattern."""

import polars as pl

from lbs.classify.matches import ERROR_LEVEL, MatchType, has
from lbs.classify.policy import Policy
from lbs.frames import group, with_fields
from lbs.rules.model import Detection, to_polars_regex


class Recoveries:
    """A recovery is an ordinary record, so all records are searched, but only for rules that have had a hit."""

    def __init__(self, policy: Policy) -> None:
        self._rules = [rule for rule in policy.rules.detections if rule.recovered_by]
        self._explicit = policy.rules.any_hint("recovery")
        self._retry = policy.rules.any_hint("retry")
        self._watched: set[str] = set()
        self._found: dict[str, list[pl.DataFrame]] = {}

    def watch(self, rule_ids: set[str]) -> None:
        """Searches for the recoveries of these rules from now on."""
        self._watched |= rule_ids

    def watch_matched(self, matches: pl.DataFrame) -> None:
        self.watch(set(matches.filter(type=MatchType.RULE.value)["id"]))

    def likely_rules(self, suspects: pl.DataFrame) -> set[str]:
        """Returns the rules that are not watched yet and could have their first hit among these records."""
        rules = [rule for rule in self._rules if rule.id not in self._watched]
        if not (rules and suspects.height):
            return set()
        keywords = {rule.id: {keyword.lower() for keyword in rule.keywords} for rule in rules}
        text = with_fields(pl.col("text")).str.to_lowercase()
        found = text.str.extract_many(list(set().union(*keywords.values())), overlapping=True)
        present = set(suspects.select(found.explode().unique()).to_series())
        return {rule_id for rule_id, own in keywords.items() if not own or own & present}

    def add(self, raw_records: pl.DataFrame) -> bool:
        """Keeps the last recoveries of each file in a block, and returns whether there were any."""
        message, any_found = pl.col("message"), False
        for rule in self._rules:
            if rule.id not in self._watched:
                continue
            pattern = f"(?:{to_polars_regex(rule.recovered_by or '')})|{self._explicit}"
            found = raw_records.filter(message.str.contains(pattern))
            if found.is_empty():
                continue
            found = found.select(
                *("source", "path", "line", "timestamp"),
                key=group(message.str.extract_groups(pattern), pattern, "key") + "",
                explicit=message.str.contains(self._explicit),
            )
            last = found.unique(["path", "key", "explicit"], keep="last", maintain_order=True)
            self._found.setdefault(rule.id, []).append(last)
            any_found = True
        return any_found

    def follow(self, hits: pl.DataFrame, matches: pl.DataFrame, rule: Detection) -> pl.Expr:
        """Tells for each hit whether a recovery of this rule comes after it."""
        if rule.id not in self._found:
            return pl.lit(False)
        recoveries = pl.concat(self._found[rule.id])
        recovered = _recovered(hits, recoveries)
        if rule.effect != "case-expected":
            return recovered
        # An ERROR that mentions no retry is final. The next request's success does not undo it.
        final = has(matches, ERROR_LEVEL) & ~pl.col("message_head").str.contains(self._retry)
        return (recovered & ~final) | _recovered(hits, recoveries.filter("explicit"))


def _recovered(hits: pl.DataFrame, recoveries: pl.DataFrame) -> pl.Expr:
    # A message that says that a retry worked may be the very one that names the fault.
    later = pl.col("line_after") + pl.col("explicit") > pl.col("line")
    later &= pl.col("path_after") == pl.col("path")
    later |= (pl.col("timestamp_after") > pl.col("timestamp")) & (pl.col("path_after") != pl.col("path"))
    last = recoveries.unique(["source", "path", "key"], keep="last")
    places = hits.select("source", "path", "line", "timestamp", "key").with_row_index()
    pairs = pl.concat([
        places.join(last.filter(pl.col("key").is_null()), "source", suffix="_after").drop("key_after"),
        places.join(last, ["source", "key"], suffix="_after"),
        places.filter(pl.col("key").is_null()).join(last.unique(["source", "path"], keep="last"), "source", suffix="_after").drop("key_after"),
    ])  # fmt: skip
    return pl.int_range(pl.len()).is_in(pairs.filter(later)["index"].cast(pl.Int64).implode())
