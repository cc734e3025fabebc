"""Completes the fingerprints of tracebacks that were stored without their key and statement.

The stored sample holds both, so an incident from any release can be compared with today's.
"""

from collections.abc import Collection, Sequence

import polars as pl

from lbs.classify.fingerprints import SHORT_LENGTH, statement_at, suffixes
from lbs.history_results import SavedIncident
from lbs.normalize.tracebacks import with_exceptions

_fingerprint, _text = pl.col("fingerprint"), pl.col("text")
_COLUMNS = dict.fromkeys(("fingerprint", "location", "text"), pl.String)
_KEY_END = SHORT_LENGTH + 5


def completed(incidents: Sequence[SavedIncident]) -> list[str]:
    """Each incident's fingerprint. Where the sample was cut before its statement, the start of it."""
    rows = [[getattr(each, name) for name in _COLUMNS] for each in incidents]
    return _completed(pl.DataFrame(rows, _COLUMNS, orient="row")).to_list()


def matched_to(incidents: pl.DataFrame, current: Collection[str]) -> pl.DataFrame:
    """Gives a stored incident the one of these fingerprints that it would have today, if any."""
    longer = [each for each in current if len(each) > SHORT_LENGTH]
    places = incidents["fingerprint"].is_in([each[:SHORT_LENGTH] for each in longer]).arg_true()
    if places.is_empty():
        return incidents
    today = _completed(incidents[places])
    known = today.is_in(longer)
    return incidents.with_columns(
        incidents["fingerprint"].clone().scatter(places.filter(known), today.filter(known))
    )


def _completed(incidents: pl.DataFrame) -> pl.Series:
    short = incidents.filter(_fingerprint.str.len_chars() == SHORT_LENGTH).drop_nulls(["location", "text"])
    if short.is_empty():
        return incidents["fingerprint"]
    records = short.select(*_COLUMNS).unique()
    records = records.with_columns(
        message=_text, chat=False, source=pl.lit("backend"), format=pl.lit(""), level=pl.lit("error")
    )
    statements = [statement_at(*each) for each in records.select("location", "text").iter_rows()]
    records = with_exceptions(records).with_columns(statement=pl.Series(statements)).filter("has_traceback")
    whole = _fingerprint + suffixes()
    is_cut = (pl.col("statement") == "") & _text.str.contains("characters left out ...]", literal=True)
    records = records.select(*_COLUMNS, today=pl.when(is_cut).then(whole.str.head(_KEY_END)).otherwise(whole))
    joined = incidents.join(records, list(_COLUMNS), how="left", maintain_order="left")
    return joined.select(pl.coalesce("today", _fingerprint)).to_series()
