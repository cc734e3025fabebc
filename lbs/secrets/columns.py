"""Redacts a column of text with polars."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import polars as pl

from lbs.rules.loader import built_in
from lbs.rules.model import Secret, to_polars_regex, union
from lbs.secrets import shapes
from lbs.secrets.known import is_word
from lbs.secrets.markers import HIDDEN, LEAK_PATTERN
from lbs.threads import keeping_patterns


@keeping_patterns
def may_match(texts: pl.Series, rules: Sequence[Secret], spell: Callable[[str], str]) -> pl.Series:
    """Is true for every text that may hold a secret, or the marker of one."""
    first, second = _candidates(tuple((rule.id, shapes.candidate_pattern(rule)) for rule in rules))
    return texts.str.contains(spell(first)) | texts.str.contains(spell(second))


@lru_cache(maxsize=8)
def _candidates(patterns: tuple[tuple[str, str], ...]) -> tuple[str, str]:
    """Searched as one pattern, the formats of keys and the other rules overflow the regex engine's cache."""
    formats = {rule.id for rule in built_in("keys").secrets}
    keys = [pattern for id, pattern in patterns if id in formats]
    others = [pattern for id, pattern in patterns if id not in formats]
    return union([*keys, shapes.SHOWN_VARIABLE, LEAK_PATTERN]), union(others)


def redact_shapes(texts: pl.Series, rules: Sequence[Secret], learn: shapes.Learn) -> pl.Series:
    texts = texts.str.replace_all(shapes.FENCES, "")
    if (with_variables := texts.filter(texts.str.contains(shapes.SHOWN_VARIABLE)).unique()).len():
        texts = texts.replace(
            with_variables, [shapes.redact_variables(text, learn) for text in with_variables]
        )
    for rule in rules:
        (pattern, fence), *rest = shapes.fencing_steps(rule)
        fenced = texts.str.replace_all(to_polars_regex(pattern), fence)
        if fenced.equals(texts):
            continue
        for pattern, replacement in rest:
            fenced = fenced.str.replace_all(to_polars_regex(pattern), replacement)
        found = fenced.str.extract_all(shapes.FENCED).explode().drop_nulls().unique(maintain_order=True)
        learn(found.str.slice(1).str.head(-1).to_list())
        texts = fenced.str.replace_all(shapes.FENCED, shapes.marker_of(rule))
    return texts


def hide_values(texts: pl.Expr, spellings: Sequence[str], marker: str) -> pl.Expr:
    """Replaces the spellings, which come longest first, by the marker."""
    if anywhere := [each for each in spellings if not is_word(each)]:
        texts = texts.str.replace_many(anywhere, [marker], leftmost=True)
    if numbers := "|".join(filter(str.isdecimal, spellings)):
        # In JSON, the marker needs quotes.
        texts = texts.str.replace_all(f'(": ?)(?:{numbers})([,}}])', f'${{1}}"{marker}"${{2}}')
    if words := "|".join(map(pl.escape_regex, filter(is_word, spellings))):
        # A match takes the sign after it, so a second round finds a word that follows directly.
        for _ in range(2):
            texts = texts.str.replace_all(
                f"(^|[^A-Za-z0-9])(?:{words})([^A-Za-z0-9]|$)", f"${{1}}{marker}${{2}}"
            )
    return texts


def as_no_leak(texts: pl.Expr) -> pl.Expr:
    return texts.str.replace_all(LEAK_PATTERN, HIDDEN)


def leak_shapes(texts: pl.Expr) -> pl.Expr:
    markers = texts.str.extract_all(LEAK_PATTERN)
    return markers.list.eval(pl.element().str.extract(LEAK_PATTERN)).list.unique(maintain_order=True)
