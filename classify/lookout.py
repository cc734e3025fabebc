"""Everything that one scan looks for, and the cheap test that tells which records deserve a closer look."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lbs.rules.loader import terms
from lbs.rules.model import Detection, Rules, SequenceRule, Trouble, union
from lbs.tables import QUIET_LEVELS, holds_any, message, with_fields


@dataclass(frozen=True)
class Declaration:
    match: str
    origin: str
    reason: str = ""
    max_count: int | None = None
    expired: bool = False


@dataclass(frozen=True)
class Lookout:
    rules: Rules
    listed_troubles: Sequence[str] = ()
    success_patterns: Sequence[str] = ()
    failure_patterns: Sequence[str] = ()
    declarations: Sequence[Declaration] = ()
    app_paths: Sequence[str] = ()
    sequences: Sequence[SequenceRule] = ()
    # The case asked for these, so they must meet a record.
    asked_sequences: Sequence[str] = ()

    @cached_property
    def detections(self) -> dict[str, Detection]:
        return {rule.id: rule for rule in self.rules.detections}

    @cached_property
    def troubles(self) -> dict[str, Trouble]:
        return {entry.id: entry for entry in self.rules.troubleshooting}

    @cached_property
    def gate(self) -> pl.Expr:
        """True for each outline record that any rule could claim."""
        text = with_fields(pl.col("text"))
        keywords = ["Traceback (", *self.failure_patterns]
        # Rules for raised levels need no keywords here: every such record passes.
        general = [rule for rule in self.rules.detections if rule.levels == "any"]
        for entry in (*general, *self.rules.troubleshooting):
            keywords += entry.keywords
        for trouble in self.rules.troubleshooting:
            keywords += trouble.patterns
        failed_requests = [
            each.replace(terms()["status"], r"[45]\d\d") for each in self.rules.marked("request")
        ]
        patterns = [
            *(each for each in failed_requests if "(?P<status" in each),
            *(rule.pattern for rule in general if not rule.keywords),
            *(
                each.pattern or each.disagree or ""
                for each in self.rules.troubleshooting
                if (each.pattern or each.disagree) and not each.keywords
            ),
            r"\n|^\W*(?:Uncaught (?:\(in promise\) )?)?[\w.]*(?:Error|Exception)",
        ]
        return (
            ~pl.col("level").is_in(QUIET_LEVELS).fill_null(False)
            | holds_any(text, sorted(set(keywords)))
            | message().str.contains(union(patterns))
            | pl.col("fields").str.contains(r'(?:status|status_code|statusCode)":"?[45]').fill_null(False)
        )
