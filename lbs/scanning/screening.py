"""Asks of each record whether anything in a scan could have a use for it."""

import polars as pl

from lbs.classify.prefilter import Prefilter
from lbs.frames import holds_any, message, with_fields
from lbs.normalize.enrich import may_leak
from lbs.rules.model import union
from lbs.scanning.plan import ScanPlan
from lbs.shapes import as_blanked, as_written
from lbs.tables import QUIET_LEVELS


class Screen:
    """Takes raw records, or parsed lines with `message`. With `are_blanked`, it answers for their whole shapes."""

    def __init__(self, plan: ScanPlan, *, are_blanked: bool = False) -> None:
        spelling, policy = as_blanked if are_blanked else as_written, plan.policy
        self._redactor, self._are_blanked = plan.redactor, are_blanked
        self.prefilter = Prefilter(policy, spelling)
        selectors = [each for rule in policy.sequences for each in (rule.records, rule.then) if each]
        patterns = [each.pattern or "" for each in selectors]
        patterns += [rule.recovered_by for rule in policy.rules.detections if rule.recovered_by]
        self._in_message = spelling.pattern(union([*patterns, *policy.rules.hints("recovery")]))
        self._in_text = (
            spelling.pattern(union(policy.rules.hints("listening"))) if plan.has_browser_logs else None
        )
        criteria = plan.options.case.criteria if plan.options.case else []
        texts = [
            *policy.success_patterns,
            *(text for each in criteria for text in (each.present, each.absent)),
        ]
        self._texts = [spelling.text(each) for each in texts if each]

    def may_leak(self, records: pl.DataFrame) -> pl.Series:
        return may_leak(records, self._redactor, are_blanked=self._are_blanked)

    def is_sought(self, records: pl.DataFrame) -> pl.Series:
        """Tells whether a record that is no fault may matter: to a sequence rule, a criterion or as a recovery."""
        sought = pl.col("message").str.contains(self._in_message)
        if self._in_text is not None:
            sought |= pl.col("text").str.contains(self._in_text)
        if self._texts:
            sought |= holds_any(with_fields(pl.col("text")), self._texts)
        return records.select_seq(sought).to_series()


def is_plain(formats: list[str]) -> pl.Expr:
    """Tells whether a parsed line starts a quiet record, which has its own stamp and is not rewritten."""
    return (
        pl.col("format").is_in(formats)
        & pl.col("level").is_in(QUIET_LEVELS)
        & pl.col("stamp").is_not_null()
        & pl.col("prefix_stamp").is_null()
        # A line of the file may hold several.
        & pl.col("line").ne_missing(pl.col("line").shift())
        & pl.col("line").ne_missing(pl.col("line").shift(-1))
        & (pl.col("line") == pl.col("last_line"))
    ).fill_null(False)


def with_message(parsed: pl.DataFrame) -> pl.DataFrame:
    return parsed.with_columns(message=message())
