"""A text's shape is the text with its numbers blanked. Logs repeat, so costly work is done once for each shape."""

import re
from collections.abc import Callable
from functools import cache
from string import hexdigits
from typing import NamedTuple

import polars as pl

from lbs.frames import lines_in

_PIECE_LINES = 16_000
_DIGITS = bytes.maketrans(b"123456789\r", b"000000000 ")
_DIGITS_AND_IDS = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_BLANKED = str.maketrans(hexdigits, "0" * len(hexdigits))

_ESCAPE = r"\\(?:[pPxuUb]\{[^}]*\}|[pP].|x..|u.{4}|U.{8}|.)"
_PART = re.compile(
    rf"(?P<opening>\((?:\?P?<[^>]+>|\?[a-zA-Z-]*[:)])?)|(?P<count>\{{[\d, ]+\}})|(?P<set>{_ESCAPE}|\[)"
    r"|[^()\[{\\#]+|.",
    re.DOTALL,
)
_IN_CLASS = re.compile(rf"{_ESCAPE}|\[\^?\]?|\]", re.DOTALL)
# An assertion, or an escape or a class that surely matches no letter or digit.
_SIGN = r"\\[snrt\W_]"
_NO_DIGIT = re.compile(rf"\\[bBAz].*|{_SIGN}|\[(?!\^)-?(?:{_SIGN}|[^-\w\\\[]|_)*-?\]", re.DOTALL)


def shapes_of(lines: pl.Series, *, blank_ids: bool = False) -> pl.Series:
    """Returns a number that lines of one shape share. No line may be null or hold a line break.

    With `blank_ids`, the letters a to f count as digits, so that hexadecimal ids are blanked too.
    """
    if lines.is_empty():
        return pl.Series(dtype=pl.UInt64)
    table, shapes = _DIGITS_AND_IDS if blank_ids else _DIGITS, []
    # Small pieces stay in the processor's cache while they are copied.
    for start in range(0, lines.len(), _PIECE_LINES):
        piece = pl.concat([lines.slice(start, _PIECE_LINES), pl.Series([""])]).str.join("\n")
        shapes.append(lines_in(piece.cast(pl.Binary).item().translate(table)).to_series().hash())
    return pl.concat(shapes, rechunk=True).alias("shape")


def blanked(text: str) -> str:
    """Writes each hexadecimal digit as 0. Lines of one shape are equal then."""
    return text.translate(_BLANKED)


@cache
def for_blanked(pattern: str) -> str:
    """Rewrites a polars pattern so that it matches the `blanked` form of every text that it matched.

    Whatever can match a hexadecimal digit now matches 0. So it may match too much, but never too little.
    """
    parts, place = [], 0
    has_comments = [False]  # For each open group.
    while part := _PART.match(pattern, place):
        text, place = part[0], part.end()
        if part["opening"]:
            flag = re.match(r"\(\?[a-zA-Z]*(-[a-zA-Z]*)?x", text)
            state = not flag[1] if flag else has_comments[-1]
            has_comments[len(has_comments) - text.endswith(")") :] = [state]
        elif text == ")":
            has_comments.pop()
        elif text == "#" and has_comments[-1]:
            text, place = "", (pattern + "\n").index("\n", place)
        elif part["set"]:
            place = _end_of_class(pattern, part.start()) if text == "[" else place
            text = pattern[part.start() : place]
            text = text if _NO_DIGIT.fullmatch(text) else f"[0{text}]"
        elif not part["count"]:
            text = blanked(text)
        parts.append(text)
    return "".join(parts)


def _end_of_class(pattern: str, start: int) -> int:
    depth = 0
    for part in _IN_CLASS.finditer(pattern, start):
        depth += part[0].startswith("[") - (part[0] == "]")
        if not depth:
            return part.end()
    raise ValueError(f"A class of {pattern} is not closed.")


class Spelling(NamedTuple):
    """How to write the texts and patterns that are sought: for records as they are, or for their shapes."""

    text: Callable[[str], str]
    pattern: Callable[[str], str]


as_written, as_blanked = Spelling(str, str), Spelling(blanked, for_blanked)
