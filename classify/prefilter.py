"""A cheap filter that picks the suspects: the records worth enriching. It may pick too many, never too few."""

import polars as pl

from lbs.classify.policy import Policy
from lbs.frames import holds_any, with_fields
from lbs.rules.loader import terms
from lbs.rules.model import union
from lbs.tables import QUIET_LEVELS
from lbs.threads import keeping_patterns

_FOLDED_OR_THROWN = r"\n|^\W*(?:Uncaught (?:\(in promise\) )?)?[\w.]*(?:Error|Exception)"
_FAILED_IN_FIELDS = rf'(?:{terms()["status_name"]}|code)":"? *[45]'
_text, _message = with_fields(pl.col("text")), pl.col("message")


class Prefilter:
    def __init__(self, policy: Policy) -> None:
        rules = policy.rules
        # Rules for raised levels need no place here: every such record passes.
        searches = [(r.keywords, r.pattern) for r in rules.detections if r.levels != "raised" and r.pattern]
        searches += [
            (entry.keywords, pattern)
            for entry in rules.troubleshooting
            for pattern in (entry.pattern, entry.disagree)
            if pattern
        ]
        self._literals = ["Traceback (", *policy.failure_patterns]
        self._literals += [piece for entry in rules.troubleshooting for piece in entry.patterns]
        self._keywords = sorted({*self._literals, *(word for keywords, _ in searches for word in keywords)})
        self._after_keyword = union([pattern for keywords, pattern in searches if keywords])
        failed_requests = [each.replace(terms()["status"], r"[45]\d\d") for each in rules.hints("request")]
        self._keywordless = [pattern for keywords, pattern in searches if not keywords]
        self._anywhere = union(
            [
                *(each for each in failed_requests if "(?P<status" in each),
                *self._keywordless,
                _FOLDED_OR_THROWN,
            ]
        )

    @keeping_patterns
    def passes(self, raw_records: pl.DataFrame) -> pl.Series:
        """Tells for each raw record whether any rule could match it."""
        keyed = raw_records.select_seq(holds_any(_text, self._keywords)).to_series()
        # Words such as "stream" are common in healthy lines, so the rules' own patterns must confirm them.
        confirmed = _message.str.contains(self._after_keyword) | holds_any(_text, self._literals)
        in_fields = pl.col("fields").is_not_null()
        passed = raw_records.select_seq(
            ~pl.col("level").is_in(QUIET_LEVELS).fill_null(False)
            | _message.str.contains(self._anywhere)
            | (in_fields & (keyed | bool(self._keywordless)))
            | pl.col("fields").str.contains(_FAILED_IN_FIELDS).fill_null(False)
        ).to_series()
        places = (keyed & ~passed).arg_true()
        if places.len():
            rows = raw_records.select("text", "fields", "message")[places]
            passed = passed.scatter(places, rows.select_seq(confirmed).to_series())
        return passed
