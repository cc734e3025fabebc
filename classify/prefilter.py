"""A cheap filter that picks the suspects: the records worth enriching. It may pick too many, never too few."""

import polars as pl

from lbs.classify.policy import Policy
from lbs.frames import holds_any, with_fields
from lbs.rules.loader import terms
from lbs.rules.model import union
from lbs.shapes import Spelling, as_written
from lbs.tables import QUIET_LEVELS
from lbs.threads import keeping_patterns

_FOLDED_OR_THROWN = r"\n|^\W*(?:Uncaught (?:\(in promise\) )?)?[\w.]*(?:Error|Exception)"
_FAILED_IN_FIELDS = rf'(?:{terms()["status_name"]}|code)":"? *[45]'
_MANY_LINES = 1000  # Fewer are enriched in less time than more patterns are compiled.
_text, _message = with_fields(pl.col("text")), pl.col("message")


class Prefilter:
    def __init__(self, policy: Policy, spelling: Spelling = as_written) -> None:
        """`spelling` says whether it is given records as they are, or their shapes."""
        rules = policy.rules
        # Rules for raised levels need no place here: every such record passes.
        searches = [(r.keywords, r.pattern) for r in rules.detections if r.levels != "raised" and r.pattern]
        searches += [
            (entry.keywords, pattern)
            for entry in rules.troubleshooting
            for pattern in (entry.pattern, entry.disagree)
            if pattern
        ]
        literals = ["Traceback (", *policy.failure_patterns]
        literals += [piece for entry in rules.troubleshooting for piece in entry.patterns]
        keywords = {*literals, *(word for keywords, _ in searches for word in keywords)}
        self._literals, self._keywords = (sorted(map(spelling.text, each)) for each in (literals, keywords))
        self._after_keyword = spelling.pattern(union([pattern for keywords, pattern in searches if keywords]))
        failed_requests = [each.replace(terms()["status"], r"[45]\d\d") for each in rules.hints("request")]
        keywordless = [pattern for keywords, pattern in searches if not keywords]
        self._keywordless = spelling.pattern(union(keywordless)) if keywordless else None
        with_status = [each for each in failed_requests if "(?P<status" in each]
        self._anywhere = spelling.pattern(union([*with_status, *keywordless, _FOLDED_OR_THROWN]))
        self._failed_in_fields = spelling.pattern(_FAILED_IN_FIELDS)
        # An access line has no level, so the rules for raised levels apply to it, if it has one of their keywords.
        raised = [rule for rule in rules.detections if rule.levels == "raised" and rule.pattern]
        self._raised_keywords = [spelling.text(word) for rule in raised for word in rule.keywords]
        self._raised_patterns = [
            *(rule.pattern for rule in raised if not rule.keywords),
            *rules.hints("error-label"),
        ]
        self._access_formats = [each.id for each in rules.formats if each.lines == "one"]

    def passes(self, raw_records: pl.DataFrame) -> pl.Series:
        """Tells for each raw record whether any rule could match it."""
        passed = ~raw_records["level"].is_in(QUIET_LEVELS).fill_null(False)
        if raw_records["level"].null_count() >= _MANY_LINES:
            places = raw_records.select(self._is_plain_access_line()).to_series().arg_true()
            passed = passed.scatter(places, False)
        if passed.all():
            return passed
        quiet = raw_records.select("text", "message", "fields").filter(~passed)
        return passed.scatter((~passed).arg_true(), self.by_pattern(quiet) | self.by_keyword(quiet))

    def _is_plain_access_line(self) -> pl.Expr:
        is_access = pl.col("level").is_null() & pl.col("format").is_in(self._access_formats)
        text, message = (
            pl.when(is_access, pl.col("fields").is_null()).then(name) for name in ("text", "message")
        )
        return ~(holds_any(text, self._raised_keywords) | message.str.contains(union(self._raised_patterns)))

    @keeping_patterns
    def by_pattern(self, records: pl.DataFrame) -> pl.Series:
        """Finds the quiet records that are folded, tell of a failed request, or match a rule without keywords."""
        found = _message.str.contains(self._anywhere)
        if records["fields"].count():
            found |= pl.col("fields").str.contains(self._failed_in_fields).fill_null(False)
            if self._keywordless is not None:
                found |= with_fields(_message).str.contains(self._keywordless)
        return records.select_seq(found).to_series()

    @keeping_patterns
    def by_keyword(self, records: pl.DataFrame) -> pl.Series:
        found = records.select_seq(holds_any(_text, self._keywords)).to_series()
        if not found.any():
            return found
        # Words such as "stream" are common in healthy lines, so the rules' own patterns must confirm them.
        confirmed = with_fields(_message).str.contains(self._after_keyword) | holds_any(_text, self._literals)
        return found.scatter(found.arg_true(), records.filter(found).select_seq(confirmed).to_series())
