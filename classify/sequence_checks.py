"""The five checks across records. Each takes a rule's selected records in order, and returns the ones that break it.

A record has `number`, `side` (records or then), `scope`, `key`, `value`, `previous` and `timestamp`.
A breach has `number`, `proof` (the number of the record that it contradicts) and `unresolved`.
"""

import json
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import MAX_PREC, Context, Decimal

import polars as pl

from lbs.rules.model import SequenceRule

Check = Callable[[pl.DataFrame, SequenceRule, datetime | None], pl.DataFrame]
_EXACT = Context(prec=MAX_PREC)
_KEY = ("scope", "key")
_number, _value, _time = pl.col("number"), pl.col("value"), pl.col("timestamp")
_opens = pl.col("side") == "records"


def check(records: pl.DataFrame, rule: SequenceRule, end: datetime | None) -> pl.DataFrame:
    """Runs the rule's check. A record without its key might be any operation's, so it is unresolved."""
    keyless = _breaches(records, pl.col("key").is_null(), pl.when(False).then(_number), unresolved=True)
    return pl.concat([_CHECKS[rule.check](records.drop_nulls("key"), rule, end), keyless])


def _before(column: pl.Expr) -> pl.Expr:
    return column.shift().over(_KEY)


def _after(column: pl.Expr) -> pl.Expr:
    return column.shift(-1).over(_KEY)


def _breaches(
    records: pl.DataFrame, broken: pl.Expr, proof: pl.Expr, unresolved: bool = False
) -> pl.DataFrame:
    return (
        records.select(_number, broken=broken, proof=proof, unresolved=unresolved)
        .filter("broken")
        .drop("broken")
    )


def pairing(records: pl.DataFrame, rule: SequenceRule, end: datetime | None) -> pl.DataFrame:
    """Finds openings that never close. If a key opens again, as after a restart, its earlier opening stays open."""
    closed = ~_after(_opens)
    late = (_after(_time) - _time > timedelta(seconds=rule.within)) if rule.within else pl.lit(False)
    grace = timedelta(seconds=rule.grace)
    if rule.within:
        grace = min(grace, timedelta(seconds=rule.within))
    still_running = (
        closed.is_null() & (_time > end - grace).fill_null(False) if end and grace else pl.lit(False)
    )
    broken = _opens & (~closed.fill_null(False) | late.fill_null(False)) & ~still_running
    untimed = _opens & closed & late.is_null()
    return pl.concat([
        _breaches(records, broken, pl.when(closed).then(_after(_number))),
        _breaches(records, untimed, _after(_number), unresolved=True),
    ])  # fmt: skip


def still_open(records: pl.DataFrame) -> pl.DataFrame:
    """Drops the pairs that are in order, so that a long log needs little memory."""
    by_key = records.sort("key", "scope", maintain_order=True)
    same = (pl.col("key") == pl.col("key").shift(-1)) & (pl.col("scope") == pl.col("scope").shift(-1))
    closed = (same & ~_opens.shift(-1)).fill_null(False)
    # A closing stays if an unpaired opening stands two before it, or that opening would take a later one's place.
    follows_open = _opens.shift(1) & _opens.shift(2) & same.shift(1) & same.shift(2)
    keep = pl.when(_opens).then(~closed | follows_open.shift(-1)).otherwise(follows_open)
    return by_key.filter(keep | pl.col("key").is_null()).sort("number")


def at_most_once(records: pl.DataFrame, rule: SequenceRule, end: datetime | None) -> pl.DataFrame:
    first = _number.first().over(_KEY)
    return _breaches(records, _number != first, first)


def same_value(records: pl.DataFrame, rule: SequenceRule, end: datetime | None) -> pl.DataFrame:
    """Finds values that differ from the one stated before, or that nothing stated before."""
    canonical = {text: _canonical(text) for text in records["value"].drop_nulls().unique()}
    records = records.with_columns(_value.replace_strict(canonical, default=None, return_dtype=pl.String))

    def stated(column: pl.Expr) -> pl.Expr:
        return pl.when(_opens).then(column).forward_fill().over(_KEY)

    return _breaches(records, ~_opens & (_value != stated(_value)).fill_null(True), stated(_number))


def _canonical(text: str) -> str:
    def normal(value: object) -> object:
        if isinstance(value, dict):
            return {normal(key): normal(item) for key, item in value.items()}
        if isinstance(value, list):
            return [normal(item) for item in value]
        return unicodedata.normalize("NFC", value) if isinstance(value, str) else value

    # A float would make one value of two long amounts, and of two hashes such as 12e345 and 67e890.
    with suppress(ValueError, ArithmeticError, RecursionError):
        value = normal(json.loads(text, parse_float=lambda digits: Decimal(digits).normalize(_EXACT)))
        return json.dumps(value, sort_keys=True, default=repr)
    return unicodedata.normalize("NFC", text)


def transitions(records: pl.DataFrame, rule: SequenceRule, end: datetime | None) -> pl.DataFrame:
    steps = [f"{state}\n{following}" for state, each in rule.allowed.items() for following in each]
    may_start = _value.is_in(rule.start) if rule.start else _value.is_not_null()
    allowed = (
        pl.when(_before(_number).is_null())
        .then(may_start)
        .otherwise((_before(_value) + "\n" + _value).is_in(steps))
    )
    left_open = _after(_number).is_null() & _value.is_in(rule.unresolved)
    return pl.concat([
        _breaches(records, ~allowed.fill_null(False), _before(_number)),
        _breaches(records, left_open, _before(_number), unresolved=True),
    ])  # fmt: skip


def chain(records: pl.DataFrame, rule: SequenceRule, end: datetime | None) -> pl.DataFrame:
    previous = pl.col("previous")
    may_start = previous.fill_null("").is_in(rule.start) if rule.start else pl.lit(True)
    linked = pl.when(_before(_number).is_null()).then(may_start).otherwise(previous == _before(_value))
    return _breaches(records, ~linked.fill_null(False), _before(_number))


_CHECKS: dict[str, Check] = {
    "pairing": pairing,
    "at-most-once": at_most_once,
    "same-value": same_value,
    "transitions": transitions,
    "chain": chain,
}
