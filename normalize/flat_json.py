"""Reads the commonest JSON lines without Python: flat objects that share their keys with many other lines.

It gives what `structured` would give, and leaves to it every line that has anything special.
"""

import re
from collections import Counter
from contextlib import suppress

import polars as pl

from lbs.lenient_json import as_object, loads
from lbs.normalize.json_dialects import TELLING_KEYS
from lbs.tables import FIELD_NAMES

MIN_LINES = 500
_SAMPLE = 60
_MAX_LAYOUTS = 8
_KEY = re.compile(r"[\w.@-]+", re.ASCII)
# Only values that polars and Python read and write alike.
_ESCAPE = r'["\\/bfnrt]|u(?:[0-9a-cA-Ce-fE-F][[:xdigit:]]|[dD][0-7])[[:xdigit:]]{2}'
_PAIR = r"u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}"
_VALUES: dict[type, tuple[str, pl.DataType]] = {
    str: (rf'"(?:[^"\\\x00-\x1f]|\\(?:{_ESCAPE}|{_PAIR}))*"', pl.String()),
    int: (r"(?:0|-?[1-9][0-9]{0,17})", pl.Int64()),
    float: (r"(?:[1-9][0-9]{0,6}\.[0-9]{1,8}|0\.0{0,3}[1-9][0-9]{0,8}|0\.0)", pl.Float64()),
    bool: ("(?:true|false)", pl.Boolean()),
    type(None): ("null", pl.String()),
}
_HEADER_VALUES = {"stamp": r'"[^"\\\x00-\x1f]*:[^"\\\x00-\x1f]*"', "level": '"[A-Za-z]+"'}

# Each key with the type of its value.
Layout = tuple[tuple[str, type], ...]


def read_flat(texts: pl.Series, special_keys: frozenset[str]) -> tuple[list[pl.DataFrame], pl.Series]:
    """Returns the lines that it has read, each with its `place`, and the places of the others."""
    places = pl.int_range(texts.len(), dtype=pl.UInt32, eager=True)
    read: list[pl.DataFrame] = []
    if texts.len() < MIN_LINES:
        return read, places
    sample = texts.gather_every(texts.len() // _SAMPLE + 1)
    layouts = Counter(_layout(text, special_keys | TELLING_KEYS) for text in sample)
    has_traceback = texts.str.contains("Traceback", literal=True)
    for layout, _ in layouts.most_common(_MAX_LAYOUTS):
        if not layout:
            continue
        fits = texts.str.contains(_pattern(layout)) & ~has_traceback
        if fits.any():
            read.append(_rows(texts.filter(fits), layout).with_columns(place=places.filter(fits)))
            texts, places, has_traceback = (each.filter(~fits) for each in (texts, places, has_traceback))
    return read, places


def _layout(text: str, special_keys: frozenset[str]) -> Layout | None:
    with suppress(ValueError):
        layout = tuple((key, type(value)) for key, value in as_object(loads(text)).items())
        is_flat = all(
            _KEY.fullmatch(key) and kind in _VALUES and key not in special_keys for key, kind in layout
        )
        roles = _roles(layout)
        if is_flat and roles.keys() >= {"stamp", "level", "message"}:
            return layout if all(dict(layout)[key] is str for key in roles.values()) else None
    return None


def _roles(layout: Layout) -> dict[str, str]:
    """Returns the key of the stamp, the level, the logger and the message."""
    keys = dict(layout)
    return {role: key for role, names in FIELD_NAMES.items() for key in [n for n in names if n in keys][:1]}


def _pattern(layout: Layout) -> str:
    own = {key: _HEADER_VALUES.get(role) for role, key in _roles(layout).items()}
    pairs = (f'"{pl.escape_regex(key)}": ?{own.get(key) or _VALUES[kind][0]}' for key, kind in layout)
    return rf"^\{{{', ?'.join(pairs)}\}}$"


def _rows(texts: pl.Series, layout: Layout) -> pl.DataFrame:
    roles = _roles(layout)
    values = texts.str.json_decode(pl.Struct({key: _VALUES[kind][1] for key, kind in layout})).struct.unnest()
    rest = [key for key, _ in layout if key not in roles.values()]
    nothing = pl.lit(None, pl.String)
    return values.select_seq(
        format=pl.lit("json"),
        header=pl.format("[{}] [{}] ", roles["stamp"], roles["level"]),
        stamp=roles["stamp"],
        level=roles["level"],
        logger=roles.get("logger", nothing),
        fields=pl.struct(rest).struct.json_encode() if rest else nothing,
        text=roles["message"],
    ).with_columns(text=pl.col("header") + pl.col("text"))
