"""Rewrites the tracebacks that other tools draw into the forms that `tracebacks` parses: Python's and rich's."""

import polars as pl

from lbs.frames import update_where
from lbs.rules.model import to_polars_regex

HEAD = r"Traceback \(most recent call last\)"
TYPE = r"(?:(?:[\w<>]+\.)+\w+|_?[A-Z]\w*)"
IPYTHON_HEAD = rf"[\w.]+ +{HEAD} *$"
# Sanic draws its tracebacks with tracerite.
_TRACERITE_PLACE = r"(\S[^:\n]*(?::\\[^:\n]*)?):(\d+)(?: ([\w.<>]+)[^\s:]*)?:"
_HEAD_TEXT = "Traceback (most recent call last):"
_MEMBER_BOX = r"(?s)\n╭─+ Sub-exception .*?(?:\n╰─+╯|$)"
_MAX_GROUP_DEPTH = 4
_text = pl.col("message_text")
# Each style, box or group shows one of these. Other texts are not searched for them.
_SIGNS = ["):\\n", "):#012", " Traceback (", "│ ", "\nCall stack:", " | ", "─ Sub-exception "]

# For each style: a pattern that tells it, and the replacements to make in order.
_STYLES = [
    # A traceback whose line breaks were escaped.
    (rf"{HEAD}:(?:\\n|#012)", [(r"\\n|#012", "\n"), (r'\\"', '"')]),
    # Rich on the old Windows console.
    (rf"┌─+ {HEAD}", [("┌", "╭"), ("┐", "╮"), ("└", "╰"), ("┘", "╯")]),
    # IPython and Jupyter. The last form of frame is that before IPython 8.
    (
        rf"(?m)^{IPYTHON_HEAD}",
        [
            (rf"(?m)^(?:-+\n)?{IPYTHON_HEAD}", _HEAD_TEXT),
            (r"(?m)^Cell In ?\[\d+\], line ", "File Cell:"),
            (r"(?m)^(File .+:\d+)$", "${1}, in <module>"),
            (r"(?m)^File (.+?):(\d+), in ([\w.<>]+).*", '  File "${1}", line ${2}, in ${3}'),
            (r"(?m)^(?:<ipython-input-\S+|Input In \[\d+\],) in (?:<cell line: \d+>|<module>)", "Cell in <module>"),
            (r"(?m)^(?:<ipython-input-\S+|Input In \[\d+\],) in ", "Cell in "),
            (r"(?m)^(\S+) in ([\w.<>]+).*\n(?: .*\n)*-*> *(\d+) ", '  File "${1}", line ${3}, in ${2}\n    '),
            (r"(?m)^-*> *\d+ ", "    "),
        ],
    ),
    (
        rf"(?m)^│ {_TRACERITE_PLACE}.*(?:\n│.*)*?(?:[➤💣🛑]|\n╰ )",
        [
            (
                rf"(?m)^│ ▐ {_TRACERITE_PLACE} +",
                '    +-\n    |   File "${1}", line ${2}, in ${3}\n    | ',
            ),
            (rf"(?m)^([│╰] {TYPE}) (?:in|from) [a-z]+(:|$)", "${1}${2}"),
            (rf"(?m)^│ {_TRACERITE_PLACE}(?: .*)?$", '  File "${1}", line ${2}, in ${3}'),
            (r'(?m)(", line \d+, in )$', "${1}<module>"),
            (r'(?s)^(.*?)(\n|^)  File "', f'${{1}}${{2}}{_HEAD_TEXT}\n  File "'),
            # Whether one exception caused the next is not always printed, so they count as separate faults.
            (rf'(?m)^│ ({TYPE}(?::.*)?(?:\n│.*)*)\n  File "', '${1}\n\nDuring handling of the above\n  File "'),
            (rf"(?m)^[│╰] ({TYPE}(?::|$))", "${1}"),
            (r"(?m)^[│╰] ?", "    "),
        ],
    ),
    # In logging's report of its own error, the line after the call stack is no exception.
    (r'\nCall stack:\n +File "', [(r"\nMessage: ", "\nLogged Message: ")]),
]  # fmt: skip


def in_usual_style(records: pl.DataFrame) -> pl.DataFrame:
    """Rewrites `message_text`. Adds `outer`, which is that text without the members of exception groups."""
    lacks_usual_frame = ~_text.str.contains('\n  File "', literal=True)
    may_be_indented = lacks_usual_frame & _text.str.contains_any(['File "', "+ Exception Group "])
    unusual = _text.str.contains_any(_SIGNS) | may_be_indented
    return update_where(records.with_columns(outer=_text), unusual, _restyled)


def _restyled(records: pl.DataFrame) -> pl.DataFrame:
    escaped, *drawn = _STYLES
    records = _rewritten(records, *escaped)
    records = update_where(records, _is_indented(), _dedented)
    records = update_where(records, _text.str.contains(rf"\+-+ {HEAD}"), _with_round_boxes)
    for style in drawn:
        records = _rewritten(records, *style)
    records = records.with_columns(outer=_text)
    records = update_where(records, _text.str.contains(r"(?m)^ +\| "), _without_gutters)
    return update_where(records, _text.str.contains("─ Sub-exception ", literal=True), _without_member_boxes)


def _rewritten(records: pl.DataFrame, sign: str, replacements: list[tuple[str, str]]) -> pl.DataFrame:
    text = _text
    for pattern, replacement in replacements:
        text = text.str.replace_all(to_polars_regex(pattern), replacement)
    return update_where(
        records, _text.str.contains(to_polars_regex(sign)), lambda rows: rows.with_columns(text)
    )


def _indent() -> pl.Expr:
    """Returns the blanks before a traceback's first line, beyond those that Python prints."""
    first = (
        rf'(?m)^([ \t]*)(?:[ >] File "|  \+ Exception Group |  \| +File "|[╭┌+][─-]+ {HEAD}|{IPYTHON_HEAD})'
    )
    return _text.str.extract(to_polars_regex(first))


def _is_indented() -> pl.Expr:
    """An indented traceback beside one that is not is only quoted by that."""
    return (_indent() != "") & ~_text.str.contains(r'(?m)^(?:[ >] File "|╭─+ Traceback)')


def _dedented(records: pl.DataFrame) -> pl.DataFrame:
    return records.with_columns(
        _text.str.strip_prefix(_indent())
        .str.split("\n" + _indent())
        .list.join("\n")
        .str.replace_all(r"(?m) +$", "")
    )


def _with_round_boxes(records: pl.DataFrame) -> pl.DataFrame:
    """Redraws the boxes that rich makes of ASCII characters."""
    line = pl.element()
    redrawn = (
        line.str.replace(r"\+-+ (\w[^|]*?) -+\+", "╭─ ${1} ─╮")
        .str.replace(r"\+-+\+", "╰─╯")
        .str.replace_all("|", "│", literal=True)
    )
    # The bottom of a box may have been taken for a long word that goes on in the next line.
    text = _text.str.replace_all(r"(?m)^(\+-+\+)(\w)", "${1}\n${2}")
    lines = text.str.split("\n").list.eval(pl.when(line.str.contains(r"^[|+]")).then(redrawn).otherwise(line))
    return records.with_columns(message_text=lines.list.join("\n"))


def _without_gutters(records: pl.DataFrame) -> pl.DataFrame:
    """Removes the bars that an exception group draws before its members."""
    return records.with_columns(
        outer=_text.str.replace_all(r"(?m)\n {4,}[|+].*", "").str.replace_all(r"(?m)^  \| ?", ""),
        message_text=_text.str.replace_all(r"(?m)^ +\| ?", ""),
    )


def _without_member_boxes(records: pl.DataFrame) -> pl.DataFrame:
    """Takes the members of an exception group out of the boxes that rich draws around them."""
    others = _text.str.replace_all(_MEMBER_BOX, "")
    member = (
        pl.element()
        .str.replace(r"\n╭.*", "\n  +-")
        .str.replace(r"\n╰─+╯$", "")
        .str.replace_all(r"(?m)^│ ?(.*?) *│ *$", "${1}")
    )
    records = records.with_columns(outer=others)
    for _ in range(_MAX_GROUP_DEPTH):
        members = _text.str.extract_all(_MEMBER_BOX).list.eval(member).list.join("")
        records = records.with_columns(others + members)
    return records
