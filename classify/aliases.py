"""Computes aliases: the fingerprints that a fault had when less was known about its line.

A new rule, or a header that is read further than before, changes the fingerprint of a fault without a
traceback. What users declared or stored under the earlier one must still match.
"""

import polars as pl

from lbs.classify.fingerprints import fingerprint, joined, masked
from lbs.classify.hits import EXCERPT_CHARACTERS
from lbs.classify.severity import NO_RULE
from lbs.rules.loader import expand_terms
from lbs.rules.model import to_polars_regex

ALIAS_INPUTS = ("rule_ids", "exception_type", "masked_line", "header")
_PIECE = r"[^\s\]|:]*[\s\]|:]+|.+"


def rule_ids(by_message: pl.Expr, is_error_line: pl.Expr) -> pl.Expr:
    """Lists the rules under which an event's message may have given it a fingerprint."""
    own, none = pl.when(by_message).then("rule_id"), pl.when(is_error_line).then(pl.lit(NO_RULE))
    return pl.concat_list(own, none).list.drop_nulls().list.unique(maintain_order=True)


def aliases(events: pl.DataFrame) -> pl.Series:
    """Returns a list for each row. Each alias covers the whole message, so it names no other fault."""
    numbered = events.select(*ALIAS_INPUTS, "first_line", "fingerprint").with_row_index("event")
    has_rule = pl.col("rule_ids").list.len() > 0
    shape = pl.when(has_rule).then(pl.col("header").fill_null("")).str.replace_all("[0-9]", "0")
    first = pl.col("event").first().over(pl.struct(*ALIAS_INPUTS[:3], shape).hash())
    numbered = numbered.with_columns(first=first)
    distinct = numbered.filter(pl.col("event") == pl.col("first"), has_rule)
    if distinct.is_empty():
        return pl.repeat([], events.height, dtype=pl.List(pl.String), eager=True).alias("aliases")

    header, pieces = pl.col("header").fill_null(""), pl.col("pieces")
    up_to_level = to_polars_regex(expand_terms(r"^.*?\b{level_word}[\s\]|:]*"))
    ends = distinct.with_columns(pieces=header.str.replace(up_to_level, "").str.extract_all(_PIECE))
    ends = ends.with_columns(start=pl.int_ranges(-1, pieces.list.len() + 1)).explode("start")
    lead = pl.when(pl.col("start") < 0).then(header).otherwise(pieces.list.slice("start").list.join(""))
    line = (lead + pl.col("first_line")).str.strip_chars().str.head(EXCERPT_CHARACTERS)
    ends = ends.explode("rule_ids").select(
        "first", "fingerprint", identity=joined("rule_ids", "exception_type", masked(line))
    )
    digests = {each: fingerprint(each) for each in ends["identity"].unique()}
    alias = pl.col("identity").replace_strict(digests, default=None, return_dtype=pl.String)
    found = ends.with_columns(aliases=alias).filter(pl.col("aliases") != pl.col("fingerprint"))
    found = found.group_by("first").agg(pl.col("aliases").unique().sort())
    return numbered.join(found, "first", how="left", maintain_order="left")["aliases"].fill_null([])
