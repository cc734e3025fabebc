"""Tries the rules and patterns on records. What matched becomes one string of marks per record.

A mark is `what:which`, such as `rule:lost-task` or `failure:0`. Records with the same marks get the same grade.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from lbs.classify.branches import partly_declared
from lbs.classify.policy import Policy
from lbs.rules.model import Detection, Searching, to_polars_regex
from lbs.tables import ERROR_LEVELS, QUIET_LEVELS, group, map_distinct, with_fields

_said, _found = pl.col("searched"), pl.col("pieces")
_spoken = ~pl.col("chat")
_JUDGED_BY = (
    *("said", "fields", "pieces", "source", "level", "chat", "traced", "stack"),
    *("exception_type", "http_status", "secret_kinds", "script_stack", "branches"),
)


def with_marks(records: pl.DataFrame, policy: Policy) -> pl.DataFrame:
    """Adds `marks`, `notable` (something claims the record) and `key` (what a rule says it is about)."""
    found = records.select(_pieces_in(with_fields(pl.col("text")), policy)).to_series()
    present = set(found.explode().drop_nulls().unique())
    records = records.with_columns(pieces=found.list.join("\0"))
    return map_distinct(records, _JUDGED_BY, lambda rows: _marked(rows, policy, present)).drop("pieces")


def _marked(records: pl.DataFrame, policy: Policy, present: set[str]) -> pl.DataFrame:
    records = records.with_columns(searched=pl.when(_spoken).then(with_fields(pl.col("said"))))
    sources = set(records["source"].unique())
    rules = [
        rule
        for rule in policy.rules.detections
        if _may_match(rule.keywords, present) and (not rule.sources or sources.intersection(rule.sources))
    ]
    status = pl.col("http_status")
    claims = {
        **{f"rule:{rule.id}": _matches(rule) for rule in rules},
        **dict(_troubles(policy, present)),
        **dict(_pieces("failure", policy.failure_patterns, _found, present)),
        "is:traceback": pl.col("traced"),
        "is:error": pl.col("level").is_in(ERROR_LEVELS),
        "is:labelled": _is_labelled(policy),
        "is:script-stack": pl.col("script_stack"),
        "is:5xx": status >= 500,
        "is:4xx": status.is_between(400, 499),
        "is:leak": pl.col("secret_kinds").list.len() > 0,
    }
    matched = records.select(**claims)
    matched = matched.select(column for column in matched if column.any())
    rules = [rule for rule in rules if f"rule:{rule.id}" in matched]
    declared = [each.match for each in policy.declarations]
    outermost_frame = pl.col("stack").str.extract(r'[^/\\"]*[/\\]?[^/\\"]*", line .*', 0)
    notes = {
        **dict(_pieces("declared", declared, with_fields(pl.col("said")).str.to_lowercase(), present)),
        **partly_declared(records["branches"], policy),
        **dict(_pieces("success", policy.success_patterns, _found, present)),
        **{
            f"owned:{r.id}": outermost_frame.str.contains(to_polars_regex(r.owns_traceback))
            for r in rules
            if r.owns_traceback
        },
    }
    flags = {column.name: pl.lit(column) for column in matched} | notes
    keys = (
        pl.when(flags[f"rule:{rule.id}"]).then(
            group(_said.str.extract_groups(to_polars_regex(rule.pattern)), rule.pattern, "key")
        )
        for rule in rules
        if "(?P<key" in rule.pattern
    )
    marks = (pl.when(flag).then(pl.lit(f"{mark} ")) for mark, flag in flags.items())
    return records.with_columns(
        marks=pl.concat_str(pl.lit(""), *marks, ignore_nulls=True),
        notable=pl.any_horizontal(pl.lit(False), *(pl.lit(column) for column in matched)).fill_null(False),
        key=pl.coalesce(*keys, pl.lit(None, pl.String)),
    ).select("marks", "notable", "key")


def _is_labelled(policy: Policy) -> pl.Expr:
    first_line = pl.when(pl.col("level").is_null()).then(pl.col("said").str.head(2000)).str.extract("^.*", 0)
    labelled = first_line.str.contains(policy.rules.any_marked("error-label"))
    return labelled & ~pl.when(labelled).then(first_line).str.contains(policy.rules.any_marked("no-error"))


def has(mark: str) -> pl.Expr:
    return pl.col("marks").str.contains(f"{mark} ", literal=True)


def _pieces_in(text: pl.Expr, policy: Policy) -> pl.Expr:
    """One search for all keywords and patterns, in lower case. Each rule then looks only at what it found."""
    pieces = {
        *policy.failure_patterns,
        *policy.success_patterns,
        *(each.match for each in policy.declarations),
    }
    for entry in (*policy.rules.detections, *policy.rules.troubleshooting):
        pieces.update(entry.keywords, getattr(entry, "patterns", ()))
    return text.str.to_lowercase().str.extract_many(
        [piece.lower() for piece in pieces if piece], overlapping=True
    )


def _may_match(keywords: Sequence[str], present: set[str]) -> bool:
    return not keywords or any(keyword.lower() in present for keyword in keywords)


def _searched(entry: Searching, pattern: str, applies: pl.Expr) -> pl.Expr:
    if entry.keywords:
        applies &= _found.str.contains_any([keyword.lower() for keyword in entry.keywords])
    return pl.when(applies).then(_said).str.contains(to_polars_regex(pattern))


def _unless(entry: Searching, found: pl.Expr) -> pl.Expr:
    return ~pl.when(found).then(_said).str.contains(to_polars_regex(entry.unless)) if entry.unless else found


def _matches(rule: Detection) -> pl.Expr:
    applies = _spoken
    if rule.levels == "raised":
        quiet = pl.col("level").is_in(QUIET_LEVELS).fill_null(False)
        applies &= ~quiet | pl.col("traced") | pl.col("exception_type").is_not_null()
    if rule.sources:
        applies &= pl.col("source").is_in(rule.sources)
    is_error = pl.col("level").is_in(ERROR_LEVELS).fill_null(False)
    loosely = applies & ~is_error if rule.levels == "below-error" else applies
    found = _searched(rule, rule.pattern, loosely) if rule.pattern else pl.lit(False)
    if rule.error_pattern:
        plain_error = is_error & ~pl.col("traced")
        found |= _searched(rule, rule.error_pattern, applies & plain_error)
    return _unless(rule, found)


def _troubles(policy: Policy, present: set[str]) -> Iterator[tuple[str, pl.Expr]]:
    for entry in policy.rules.troubleshooting:
        for mark, found in _pieces(f"trouble:{entry.id}", entry.patterns, _found, present):
            yield mark, _unless(entry, found & _spoken)
        if entry.pattern and _may_match(entry.keywords, present):
            yield f"trouble:{entry.id}:", _unless(entry, _searched(entry, entry.pattern, _spoken))


def _pieces(
    what: str, pieces: Sequence[str], text: pl.Expr, present: set[str]
) -> Iterator[tuple[str, pl.Expr]]:
    for index, piece in enumerate(pieces):
        if piece.lower() in present:
            yield f"{what}:{index}", text.str.contains(piece.lower(), literal=True)
