"""Tries the rules, the case's patterns and the built-in checks on records."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from lbs.classify import matches
from lbs.classify.branches import partly_declared
from lbs.classify.matches import Match, MatchSets, MatchType
from lbs.classify.policy import Policy
from lbs.frames import group, map_distinct, top_line, with_fields
from lbs.rules.model import Detection, Searching, to_polars_regex
from lbs.tables import ERROR_LEVELS, QUIET_LEVELS
from lbs.threads import keeping_patterns

# A condition on records, for each match that they could have.
Conditions = dict[Match, pl.Expr]
_searched, _keywords = pl.col("searched"), pl.col("keywords")
_MANY_RECORDS = 100
_not_chat = ~pl.col("chat")
_INPUTS = (
    *("message_text", "fields", "keywords", "source", "level", "chat", "has_traceback", "stack"),
    *("exception_type", "http_status", "secret_kinds", "script_stack", "branches", "format"),
)


class Matcher:
    """Finds the matches of enriched records, block by block."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.sets = MatchSets()
        # For each file, service and setting: the value that each spelling of its name had last.
        self._setting_values: dict[tuple[str, str, str], dict[str, str]] = {}

    def with_matches(self, records: pl.DataFrame) -> pl.DataFrame:
        """Adds `match_set`, `is_hit` and `key`, judging each record by itself."""
        words = _keywords_of(self._policy)
        records = records.with_columns(keywords=_keywords_in(records, words))
        present = set(records["keywords"].unique().str.split("\0").explode()) - {""}
        present.update(word for word in words if "\0" in word)
        return map_distinct(records, _INPUTS, partial(self._match, present=present)).drop("keywords")

    def with_disagreements(self, records: pl.DataFrame) -> pl.DataFrame:
        """Makes a hit of each record that gives a setting, spelled in another case, another value."""
        text = with_fields(pl.col("message_text"))
        for entry in self._policy.rules.troubleshooting:
            if not entry.disagree:
                continue
            pattern = to_polars_regex(entry.disagree)
            mentions = records.with_row_index().filter(
                _not_chat, text.str.contains_any(entry.keywords or [""], ascii_case_insensitive=True)
            )
            if mentions.is_empty():
                continue
            settings = (
                mentions.select("path", "service", "index", found=text.str.extract_all(pattern))
                .explode("found")
                .drop_nulls("found")
                .with_columns(pl.col("found").str.extract_groups(pattern))
                .unnest("found")
                .select("path", "service", "index", "key", "value")
            )
            rows = []
            for path, service, row, key, value in settings.iter_rows():
                spellings = self._setting_values.setdefault((path, service, key.lower()), {})
                if key not in spellings and set(spellings.values()) - {value}:
                    rows.append(row)
                spellings[key] = value
            disagrees = pl.int_range(pl.len()).is_in(rows)
            records = self.sets.add(records, disagrees, Match(MatchType.KNOWN_ISSUE, entry.id))
            records = records.with_columns(pl.col("is_hit") | disagrees)
        return records

    def _match(self, records: pl.DataFrame, present: set[str]) -> pl.DataFrame:
        """`present` holds the keywords that are in any of the records. Rules that need others are skipped."""
        policy, sources = self._policy, set(records["source"].unique())
        records = records.with_columns(searched=pl.when(_not_chat).then(with_fields(pl.col("message_text"))))
        rules = {
            Match(MatchType.RULE, rule.id): rule
            for rule in policy.rules.detections
            if _may_match(rule.keywords, present) and (not rule.sources or sources.intersection(rule.sources))
        }
        faults = _evaluate(
            records,
            {match: _rule_matches(rule) for match, rule in rules.items()}
            | dict(_known_issues(policy, present))
            | _literals(Match(MatchType.FAILURE_PATTERN), policy.failure_patterns, _keywords, present)
            | _checks(records, policy),
        )
        rules = {match: rule for match, rule in rules.items() if match in faults}
        flags = faults | _evaluate(records, _details(records, list(rules.values()), policy, present))
        keys = (
            pl.when(faults[match]).then(
                group(_searched.str.extract_groups(to_polars_regex(rule.pattern)), rule.pattern, "key")
            )
            for match, rule in rules.items()
            if "(?P<key" in rule.pattern
        )
        records = records.with_columns(
            is_hit=pl.any_horizontal(pl.lit(False), *faults.values()),
            key=pl.coalesce(*keys, pl.lit(None, pl.String)),
        )
        # `is_hit` comes last and stands for no match. It gives the frame its height where nothing matched.
        match_sets = self.sets.of_flags(pl.DataFrame([*flags.values(), records["is_hit"]]), list(flags))
        return records.select(match_sets, "is_hit", "key")


@keeping_patterns
def _evaluate(records: pl.DataFrame, conditions: Conditions) -> dict[Match, pl.Series]:
    """Evaluates all conditions at once, and keeps those that hold for some record."""
    flags = records.select_seq(condition.alias(repr(match)) for match, condition in conditions.items())
    return {match: flag.fill_null(False) for match, flag in zip(conditions, flags, strict=True) if flag.any()}


def _checks(records: pl.DataFrame, policy: Policy) -> Conditions:
    status = pl.col("http_status")
    return {
        matches.TRACEBACK: pl.col("has_traceback"),
        matches.ERROR_LEVEL: pl.col("level").is_in(ERROR_LEVELS),
        matches.ERROR_LABEL: _is_labelled(policy) if records["level"].has_nulls() else pl.lit(False),
        matches.SCRIPT_STACK: pl.col("script_stack"),
        matches.HTTP_5XX: status >= 500,
        matches.HTTP_4XX: status.is_between(400, 499),
        matches.LEAK: pl.col("secret_kinds").list.len() > 0,
    }


def _details(records: pl.DataFrame, rules: list[Detection], policy: Policy, present: set[str]) -> Conditions:
    """Returns the conditions that do not make a record a hit. `rules` are those that matched."""
    declared = [each.match for each in policy.declarations]
    text = with_fields(pl.col("message_text")).str.to_lowercase()
    outermost_frame = pl.col("stack").str.extract(r'[^/\\"]*[/\\]?[^/\\"]*", line .*', 0)
    return (
        _literals(Match(MatchType.DECLARED), declared, text, present)
        | partly_declared(records["branches"], policy)
        | _literals(Match(MatchType.SUCCESS_PATTERN), policy.success_patterns, _keywords, present)
        | {
            Match(MatchType.OWN_TRACEBACK, rule.id): outermost_frame.str.contains(
                to_polars_regex(rule.owns_traceback)
            )
            for rule in rules
            if rule.owns_traceback
        }
    )


def _is_labelled(policy: Policy) -> pl.Expr:
    first_line = top_line(pl.when(pl.col("level").is_null()).then("message_text").str.head(2000))
    labelled = first_line.str.contains(policy.rules.any_hint("error-label"))
    return labelled & ~pl.when(labelled).then(first_line).str.contains(policy.rules.any_hint("no-error"))


def _keywords_of(policy: Policy) -> list[str]:
    literals = {
        *policy.failure_patterns,
        *policy.success_patterns,
        *(each.match for each in policy.declarations),
    }
    for entry in (*policy.rules.detections, *policy.rules.troubleshooting):
        literals.update(entry.keywords, getattr(entry, "patterns", ()))
    return [each.lower() for each in literals if each]


def _keywords_in(records: pl.DataFrame, words: list[str]) -> pl.Series:
    """Finds all keywords and literal patterns in one search, so that each rule can skip most records."""

    def found(text: pl.Expr) -> pl.Expr:
        return text.str.to_lowercase().str.extract_many(words, overlapping=True).list.join("\0")

    text = with_fields(pl.col("text"))
    if records.height < _MANY_RECORDS or any("\n" in word for word in words):
        return records.select(found(text)).to_series()
    # The lines under the first, such as a traceback's, repeat.
    parts = records.select(text=text, first=top_line(text))
    parts = parts.select("first", rest=pl.col("text").str.slice(pl.col("first").str.len_chars()))
    parts = map_distinct(parts, ["rest"], lambda rests: rests.select(rest=found(pl.col("rest"))))
    return parts.select(pl.concat_str(found(pl.col("first")), "rest", separator="\0")).to_series()


def _may_match(keywords: Sequence[str], present: set[str]) -> bool:
    return not keywords or any(keyword.lower() in present for keyword in keywords)


def _search(entry: Searching, pattern: str, applies: pl.Expr) -> pl.Expr:
    if entry.keywords:
        applies &= _keywords.str.contains_any([keyword.lower() for keyword in entry.keywords])
    return pl.when(applies).then(_searched).str.contains(to_polars_regex(pattern))


def _unless(entry: Searching, found: pl.Expr) -> pl.Expr:
    return (
        ~pl.when(found).then(_searched).str.contains(to_polars_regex(entry.unless)) if entry.unless else found
    )


def _rule_matches(rule: Detection) -> pl.Expr:
    applies = _not_chat
    if rule.levels == "raised":
        quiet = pl.col("level").is_in(QUIET_LEVELS).fill_null(False)
        applies &= ~quiet | pl.col("has_traceback") | pl.col("exception_type").is_not_null()
    if rule.sources:
        applies &= pl.col("source").is_in(rule.sources)
    if rule.formats:
        applies &= pl.col("format").is_in(rule.formats)
    is_error = pl.col("level").is_in(ERROR_LEVELS).fill_null(False)
    applies_to_pattern = applies & ~is_error if rule.levels == "below-error" else applies
    found = _search(rule, rule.pattern, applies_to_pattern) if rule.pattern else pl.lit(False)
    if rule.error_pattern:
        plain_error = is_error & ~pl.col("has_traceback")
        found |= _search(rule, rule.error_pattern, applies & plain_error)
    return _unless(rule, found)


def _known_issues(policy: Policy, present: set[str]) -> Iterator[tuple[Match, pl.Expr]]:
    for entry in policy.rules.troubleshooting:
        match = Match(MatchType.KNOWN_ISSUE, entry.id)
        for numbered, found in _literals(match, entry.patterns, _keywords, present).items():
            yield numbered, _unless(entry, found & _not_chat)
        if entry.pattern and _may_match(entry.keywords, present):
            yield match, _unless(entry, _search(entry, entry.pattern, _not_chat))


def _literals(match: Match, literals: Sequence[str], text: pl.Expr, present: set[str]) -> Conditions:
    """Returns a numbered copy of the match for each literal, which is sought in the lowercase `text`."""
    return {
        match._replace(number=number): text.str.contains(literal.lower(), literal=True)
        for number, literal in enumerate(literals)
        if literal.lower() in present
    }
