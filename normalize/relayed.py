"""Rejoins a traceback that was logged line by line, as happens where stderr is handed to a logger."""

import polars as pl

from lbs.frames import message, update_where
from lbs.normalize import tracebacks
from lbs.tables import ERROR_LEVELS

_LINES_PER_FRAME = 8
_role, _part, _body = pl.col("role"), pl.col("part"), pl.col("body")


def without_relay_headers(lines: pl.DataFrame) -> pl.DataFrame:
    """Gives such lines the text and `role` that they would have had without their headers."""
    raised = lines["level"].is_in(["warning", *ERROR_LEVELS])
    if not raised.any():
        return lines
    texts = lines["text"].filter(raised)
    if not texts.str.contains(r'File "|recent call last\):\s*$').any():
        return lines
    return update_where(lines.with_row_index("place"), pl.lit(raised), _relayed).drop("place")


def _relayed(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of an earlier block have their role already. A header may have taken a line's indentation."""
    patterns = {
        "blank": "^$",
        "head": tracebacks.HEAD_LINE,
        "chain": tracebacks.CHAIN_LINE,
        "frame": r'^File ".+", line [0-9]',
        "exception": tracebacks.RAISED_LINE,
    }
    parts = (pl.when(_body.str.contains(pattern)).then(pl.lit(part)) for part, pattern in patterns.items())
    writer = pl.concat_str("service", "format", "level", "logger", ignore_nulls=True)
    same_writer = (writer == writer.shift()).fill_null(False)
    second = pl.col("stamp").str.replace(r"(:[0-9]{2})[.,][0-9]+", "${1}")
    landmark = _part.is_in(["head", "chain", "frame", "exception"]) | ~same_writer
    before = pl.when(landmark).then(_part).forward_fill().shift()
    number = pl.int_range(pl.len())
    distance = number - pl.when(landmark).then(number).forward_fill().shift()
    in_frame = (before == "frame") & (distance <= _LINES_PER_FRAME)
    announced = (before != "exception") | (distance > 1)
    belongs = (
        pl.when(_part == "head").then((before == "chain") | (announced & (second == second.shift())))
        .when(_part == "frame").then(before.is_in(["head", "frame"]))
        .when(_part.is_in(["blank", "chain"])).then(before.is_in(["exception", "chain"]) | in_frame)
        .otherwise(in_frame)
    )  # fmt: skip
    adjacent = pl.col("place").diff() == 1
    indent = _part.replace_strict({"frame": "  ", "indented": "    "}, default="")
    joins = pl.col("joins")
    return (
        rows.with_columns(body=pl.coalesce(message(), "text").str.strip_chars(" |"))
        .with_columns(part=pl.coalesce(*parts, pl.lit("indented")))
        .with_columns(joins=(_role.is_null() & same_writer & belongs & adjacent).fill_null(False))
        .with_columns(
            role=pl.when(joins).then(_part).otherwise(_role),
            text=pl.when(joins).then(indent + _body).otherwise("text"),
            header=pl.when(~joins).then("header"),
        )
        .drop("body", "part", "joins")
    )
