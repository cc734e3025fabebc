"""Finds the ids that tie records to a request, a trace or a task. docs/incidents.md lists their sources."""

import re
from collections.abc import Callable, Iterator

import polars as pl

from lbs.frames import top_line
from lbs.rules.loader import terms
from lbs.rules.model import Rules, to_polars_regex, union
from lbs.threads import keeping_patterns

_ROLES = {"request_id": "request-id", "trace_id": "trace-id", "task_id": "task-id"}
_NETWORK_EVENT = "qa-event"
_JSON_TEXT = r'[^{}"]|"(?:[^"\\]|\\.)*"'
_JSON_OBJECT = rf"\{{(?:{_JSON_TEXT}|\{{(?:{_JSON_TEXT}|\{{(?:{_JSON_TEXT}|\{{[^{{}}]*\}})*\}})*\}})*\}}"
_line, _header, _fields = map(pl.col, ("first_line", "header", "fields"))


@keeping_patterns
def with_ids(records: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Adds `request_id`, `trace_id` and `task_id`. Of a role's markers, the first that finds an id counts."""
    # An indented line without a header is source code or data, and in chat only the header is the program's.
    is_prose = pl.col("header").is_not_null() | ~pl.col("text").str.starts_with("  ")
    first_line = top_line(pl.col("text"))
    parts = records.select(
        "fields",
        "http_status",
        header=_header.fill_null(""),
        first_line=pl.when("chat").then(_header).when(is_prose).then(first_line),
    ).with_row_index("row")
    patterns = [pattern for role in _ROLES.values() for pattern in rules.hints(role)]
    places = {pattern: _place(pattern) for pattern in patterns}
    texts = {
        place: _texts(parts, place, [each for each in patterns if places[each] == place])
        for place in set(places.values())
    }

    def ids(role: str) -> pl.Series:
        found = pl.Series(dtype=pl.String).clear(records.height)
        for pattern in rules.hints(role):
            for rows, candidates in texts[places[pattern]]:
                if (lacking := found.is_null().gather(rows)).any():
                    values = _extracted(candidates.filter(lacking), pattern)
                    if values.null_count() < values.len():
                        found.scatter(rows.filter(lacking), values)
        return found

    records = records.with_columns(**{column: ids(role) for column, role in _ROLES.items()})
    # A HAR entry's fields only carry its ids. Patterns that end at its message's end must still match.
    from_har = (pl.col("source") == "network") & pl.col("format").eq_missing(_NETWORK_EVENT)
    return records.with_columns(fields=pl.when(~from_har).then(_fields))


def _place(pattern: str) -> str:
    """The name of a marker's group says which part of a record it is tried on."""
    named = re.search(rf"\(\?P<({'|'.join(_PLACES)})>", pattern)
    return named[1] if named else "anywhere"


def _texts(parts: pl.DataFrame, place: str, patterns: list[str]) -> list[tuple[pl.Series, pl.Series]]:
    """The texts to search at a place, with their rows. One pass for all markers rules out most records."""
    if place == "field" and parts["fields"].null_count() == parts.height:
        return []
    any_marker = union(patterns)
    return [(each["row"], each["text"]) for each in _PLACES[place](parts, any_marker) if each.height]


def _extracted(texts: pl.Series, pattern: str) -> pl.Series:
    values = texts.str.extract(to_polars_regex(pattern))
    if values.null_count() == values.len():
        return values
    value = pl.first().str.strip_chars('"')
    return values.to_frame().select(pl.when(~value.str.contains(_term("no_id"))).then(value)).to_series()


def _term(name: str) -> str:
    return to_polars_regex(terms()[name])


def _matching(parts: pl.DataFrame, text: pl.Expr, pattern: str) -> pl.DataFrame:
    rows = parts.select("row", "header", text=text).drop_nulls("text")
    return rows.filter(pl.col("text").str.contains(pattern)) if rows.height else rows


def _without(rows: pl.DataFrame, pattern: str) -> pl.DataFrame:
    return rows.with_columns(pl.col("text").str.replace_all(pattern, " ")) if rows.height else rows


def _anywhere(parts: pl.DataFrame, any_marker: str) -> Iterator[pl.DataFrame]:
    yield _matching(parts, _line, any_marker)
    yield _matching(parts, _fields, any_marker)


def _in_fields(parts: pl.DataFrame, any_marker: str) -> Iterator[pl.DataFrame]:
    """The record's own keys outrank nested ones."""
    rows = _matching(parts, _fields, any_marker)
    is_nested = rows["text"].str.contains('":{', literal=True) | rows["text"].str.contains("[{", literal=True)
    yield rows.filter(~is_nested)
    nested = rows.filter(is_nested)
    yield _without(nested, rf"[:\[,]{_JSON_OBJECT}")
    # The objects in a list are things that the record tells of.
    yield _without(nested, rf'"(?:{_term("foreign_object")})":{_JSON_OBJECT}|\[(?:{_JSON_OBJECT},?)+')


def _in_header(parts: pl.DataFrame, any_marker: str) -> Iterator[pl.DataFrame]:
    """Brackets at a message's start count too, because a format's header may end before them."""
    message = _line.str.strip_prefix(_header)
    brackets = pl.when(message.str.starts_with("[")).then(message).str.extract(r"^(?:\[[^\[\]]*\] *)+", 0)
    rows = _matching(parts, _header + brackets.fill_null(""), any_marker)
    yield _without(rows, _term("id_of_another_thing"))


def _in_own_words(parts: pl.DataFrame, any_marker: str) -> Iterator[pl.DataFrame]:
    rows = _matching(parts, _line, any_marker)
    if rows.height:
        message = pl.col("text").str.strip_prefix(_header)
        yield rows.with_columns(text=_header + message.str.replace_all(_term("quoted_text"), " "))


def _in_access_line(parts: pl.DataFrame, any_marker: str) -> Iterator[pl.DataFrame]:
    yield _matching(parts, pl.when(pl.col("http_status").is_not_null()).then(_line), any_marker)


_PLACES: dict[str, Callable[[pl.DataFrame, str], Iterator[pl.DataFrame]]] = {
    "field": _in_fields,
    "header": _in_header,
    "text": _in_own_words,
    "access": _in_access_line,
    "anywhere": _anywhere,
}
