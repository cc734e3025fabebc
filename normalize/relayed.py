"""Rejoins a traceback with a header on every line: OpenStack writes those, and so does stderr handed to a logger."""

import polars as pl

from lbs.frames import message, update_where
from lbs.normalize import tracebacks
from lbs.normalize.traceback_styles import HEAD, TYPE
from lbs.tables import QUIET_LEVELS

SIGN_OF_RELAY = '", line |recent call last'
_LINES_PER_FRAME = 8
_TRACEBACK_END = rf'{HEAD}(?::|[ ─]*[╮┐])\s*$|File "[^"\n]+", line [0-9]+(?:, in \S+)?\s*$'
_BEFORE_HEAD = rf"^(.*?)(?:(?:  )?\+ Exception Group |[╭┌]─+ )?{HEAD}(?::|[ ─]*[╮┐])\s*$"
_PARTS = {
    "blank": "^$",
    "head": tracebacks.HEAD_LINE,
    "chain": rf"{tracebacks.CHAIN_LINE}|^Call stack:$",
    "frame": r'^(?:> )?File ".+", line [0-9]',
    # What logging and SQLAlchemy print below an exception's line.
    "sequel": r"^(?:Arguments: |\[SQL: |\[parameters: |\(Background on )",
    "exception": tracebacks.RAISED_LINE,
}
_text, _role, _part, _body = pl.col("text"), pl.col("role"), pl.col("part"), pl.col("body")
_lead, _fits, _exact = pl.col("lead"), pl.col("fits"), pl.col("exact")


def without_relay_headers(lines: pl.DataFrame) -> pl.DataFrame:
    """Gives such lines the text and `role` that they would have had without their headers."""
    texts = lines["text"]
    places = (texts.str.contains(SIGN_OF_RELAY) & lines["role"].is_null()).arg_true()
    signs = lines.select("text", "level")[places].filter(
        _text.str.contains(_TRACEBACK_END), ~_text.str.contains("\n", literal=True)
    )
    if signs.is_empty():
        return lines
    level = pl.col("level").fill_null("")
    chosen = level.is_in(signs["level"].fill_null("").unique().implode()) & pl.col("format").is_not_null()
    return update_where(lines.with_row_index("place"), chosen, _relayed).drop("place")


def _relayed(rows: pl.DataFrame) -> pl.DataFrame:
    writer = pl.concat_str("service", "format", "level", "logger", ignore_nulls=True)
    same_stream = (pl.col("place").diff() == 1) & pl.all_horizontal(
        pl.col(name).eq_missing(pl.col(name).shift()) for name in ("service", "level")
    )
    same_lead = _fits & (_lead != "") & _starts_like(_text.shift(), _lead)
    same_writer = pl.col("same_writer")
    second = pl.col("stamp").str.replace(r"(:[0-9]{2})[.,][0-9]+", "${1}")
    landmark = ~_part.is_in(["blank", "indented", "sequel"]) | ~same_writer
    before = pl.when(landmark).then(_part).forward_fill().shift()
    number = pl.int_range(pl.len())
    distance = number - pl.when(landmark).then(number).forward_fill().shift()
    in_frame = before.is_in(["frame", "box"]) & (distance <= _LINES_PER_FRAME)
    ended = before.is_in(["exception", "gutter"])
    # A traceback belongs to the message before it, if that is not the end of another traceback.
    announced = ~(ended & (distance <= 1)) & ~pl.col("level").is_in(QUIET_LEVELS).fill_null(False)
    belongs = (
        pl.when(_part == "head").then((before == "chain") | (announced & second.eq_missing(second.shift())))
        .when(_part == "frame").then(before.is_in(["head", "frame", "chain"]))
        .when(_part.is_in(["gutter", "box"])).then(ended | before.is_in(["head", "box"]))
        .when(_part == "blank").then(ended | before.is_in(["head", "chain"]) | in_frame)
        .when(_part == "chain").then(ended | (before == "chain") | in_frame)
        .when(_part == "sequel").then(ended)
        .when(_part == "other").then(False)
        .otherwise(in_frame | (ended & _fits & _exact.str.starts_with("  ")))
    )  # fmt: skip
    text = (
        pl.when(_part == "gutter").then(_exact.str.replace(r"^ ?([|+])", "  ${1}"))
        .when(_fits & _part.is_in(["head", "box"])).then(_exact.str.replace(r"^\+", "  +"))
        .when(_part == "frame").then("  " + _body.str.strip_prefix("> "))
        .when(_part == "indented").then("    " + _body)
        .otherwise(_body)
    )  # fmt: skip
    role = _part.replace(dict.fromkeys(("gutter", "box", "sequel"), "indented"))
    joins = pl.col("joins")
    return (
        _with_parts(rows)
        .with_columns(same_writer=(same_stream & ((writer == writer.shift()) | same_lead)).fill_null(False))
        .with_columns(joins=(_role.is_null() & same_writer & belongs).fill_null(False))
        .with_columns(
            role=pl.when(joins).then(role).otherwise(_role),
            text=pl.when(joins).then(text).otherwise(_text),
            header=pl.when(~joins).then("header"),
        )
        .select(rows.columns)
    )


def _with_parts(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `part`, which says what a line would be in a traceback, and `body`, its text there.

    A header may have taken a line's indentation or its first word, or left some of itself in the message. So
    `lead` is what stood before the traceback's first line, and a line that `fits` it is cut there, into `exact`.
    """
    is_head = pl.col("own_lead").is_not_null()

    def of_head(value: pl.Expr) -> pl.Expr:
        return pl.when(is_head).then(value).forward_fill()

    group_lead = (
        pl.when(_text.str.contains("+ Exception Group ", literal=True)).then("own_lead").forward_fill()
    )
    in_group = _starts_like(_text, group_lead) & _text.str.slice(group_lead.str.len_chars()).str.contains(
        r"^ *\|"
    )
    rows = (
        rows.with_columns(own_lead=_text.str.extract(_BEFORE_HEAD))
        .with_columns(own_lead=pl.when(~in_group).then("own_lead"))
        .with_columns(lead=of_head(pl.col("own_lead")), opening=of_head(_text))
        .with_columns(fits=_starts_like(_text, _lead), exact=_text.str.slice(_lead.str.len_chars()))
        .with_columns(
            body=pl.when(_fits).then(_exact).otherwise(pl.coalesce(message(), _text)).str.strip_chars(" |")
        )
    )
    opening = pl.col("opening")
    parts = (pl.when(_body.str.contains(pattern)).then(pl.lit(part)) for part, pattern in _PARTS.items())
    part = (
        pl.when(is_head).then(pl.lit("head"))
        .when(_fits & opening.str.contains("Exception Group") & _exact.str.contains(r"^ *(?:\||\+-)")).then(pl.lit("gutter"))
        .when(_fits & _exact.str.contains("^[│╭╰┌└]") & opening.str.contains("[╮┐]")).then(pl.lit("box"))
        .otherwise(pl.coalesce(*parts, pl.lit("indented")))
    )  # fmt: skip
    # Where frames kept their indentation, a line without any is no source line.
    keeps_indent = (
        pl.when(_part == "frame").then(_fits & _exact.str.starts_with("  ")).when(is_head).then(False)
    )
    flush = (_part == "indented") & keeps_indent.forward_fill() & _fits & _exact.str.contains(r"^\S")
    ending = pl.when(_body.str.contains(rf"^{TYPE}:?$")).then(pl.lit("exception")).otherwise(pl.lit("other"))
    return rows.with_columns(part=part).with_columns(part=pl.when(flush).then(ending).otherwise(_part))


def _starts_like(text: pl.Expr, lead: pl.Expr) -> pl.Expr:
    """Tells whether the text starts with the lead, apart from its digits."""

    def shape(start: pl.Expr) -> pl.Expr:
        return start.str.replace_all("[0-9]", "0").str.strip_chars_end()

    return (shape(text.str.head(lead.str.len_chars())) == shape(lead)).fill_null(False)
