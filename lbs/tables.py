"""The tables in which the stages meet, and the few expressions that several stages need.

lines    ingest -> normalize   `line`, `text`
outline  normalize             every record, placed and dated, with its `message`, but not yet redacted or searched
records  normalize -> classify the public table below, and DETAILS
"""

import re
from collections.abc import Callable, Sequence

import polars as pl

RECORDS_VERSION = 1
TIME = pl.Datetime("us", "UTC")
LINES = pl.Schema({"line": pl.Int64(), "text": pl.String()})
RECORDS = pl.Schema(
    {
        "source": pl.String(),
        "path": pl.String(),
        "line": pl.Int64(),
        "end_line": pl.Int64(),
        "timestamp": TIME,
        "timestamp_inferred": pl.Boolean(),
        "level": pl.String(),
        "service": pl.String(),
        "logger": pl.String(),
        "message": pl.String(),
        "exception_type": pl.String(),
        "exception_message": pl.String(),
        "root_cause": pl.String(),
        "http_method": pl.String(),
        "http_status": pl.Int64(),
        "url": pl.String(),
        "fields": pl.String(),
        "secret_kinds": pl.List(pl.String),
    }
)
# Private columns of refined records.
DETAILS = {
    "text": "the whole record with its header",
    "format": "the id of the header's format",
    "position": "the record's number among those of its file and service",
    "stamped": "it has a stamp of its own",
    "chat": "it is a user's or a model's words",
    "traced": "it holds a Python traceback",
    "script_stack": "it holds a JavaScript error with its stack",
    "branches": "the separate faults in a chain or group of exceptions",
    "said": "the message without frames and source lines",
    "frames": "the lines that name a frame, outermost first",
    "stack": "the frames of the last exception raised",
}
# The keys of a structured record that become columns. The first that is there is taken.
FIELD_NAMES = {
    "stamp": ("timestamp", "@timestamp", "time", "ts", "asctime", "datetime", "created", "@t"),
    "level": (
        "level",
        "levelname",
        "severity",
        "log.level",
        "log_level",
        "lvl",
        "severity_text",
        "@l",
        *(
            "loglevel",
            "LogLevel",
            "Level",
            "level_name",
            "Severity",
            "SeverityText",
            "severityText",
            "levelno",
        ),
    ),
    "logger": ("logger", "logger_name", "name", "log.logger"),
    "message": ("message", "msg", "event", "text", "@m", "Message", "@message"),
}
BRANCH_END, HANDLED = "\x1e", "\x1f"
_HUGE_BYTES = 2**20
_FEW_ROWS = 100
QUIET_LEVELS = ["debug", "info"]
ERROR_LEVELS = ["error", "critical"]


def message() -> pl.Expr:
    return pl.col("text").str.strip_prefix(pl.col("header"))


def with_fields(text: pl.Expr) -> pl.Expr:
    """A structured record's other keys are searched like its text."""
    return pl.coalesce(
        pl.concat_str(pl.when(pl.col("fields").is_not_null()).then(text), "fields", separator="\n"), text
    )


def group(groups: pl.Expr, pattern: str, name: str) -> pl.Expr:
    """A named group of a pattern. Alternatives may repeat it as name_2, name_3."""
    names = re.findall(rf"\(\?P<({name}(?:_\d)?)>", pattern)
    return pl.coalesce(groups.struct.field(each) for each in names) if names else pl.lit(None, pl.String)


def holds_any(text: pl.Expr, pieces: Sequence[str]) -> pl.Expr:
    """Whether the text holds one of the pieces, in any case."""
    cased = [piece for piece in pieces if any(not c.isascii() and c.lower() != c.upper() for c in piece)]
    found = text.str.contains_any(list(pieces), ascii_case_insensitive=True) if pieces else pl.lit(False)
    return found | text.str.contains("(?i)" + "|".join(map(pl.escape_regex, cased))) if cased else found


def update_where(
    frame: pl.DataFrame, where: pl.Expr, change: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """Changes only some rows, so that the rest cost nothing. `change` keeps their number and order. New columns are null in the rest."""
    chosen = frame.with_columns_seq(chosen=where.fill_null(False))["chosen"]
    if not chosen.any():
        return frame
    if chosen.all():
        return change(frame)
    rows, places = padded(frame, chosen), chosen.arg_true()

    def merged(new: pl.Series) -> pl.Series:
        old = frame[new.name].clone() if new.name in frame else new.clear(frame.height)
        if new.dtype.is_nested():
            order = pl.int_range(frame.height, eager=True)
            return old.append(new)[order.scatter(places, pl.int_range(new.len(), eager=True) + frame.height)]
        return old.scatter(places, new)

    return frame.with_columns(
        merged(new.head(places.len()))
        for new in change(rows)
        if new.name not in rows or not new.equals(rows[new.name])
    )


def map_distinct(
    frame: pl.DataFrame, inputs: Sequence[str], work: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """A fault repeats, so costly work on some columns is done once for each set of their values."""
    if frame.height < _FEW_ROWS:
        return frame.with_columns(work(frame.select(inputs)))
    distinct = frame.select(inputs).with_row_index("place").group_by(inputs).agg("place")
    places = distinct.select("place").with_row_index("number").explode("place").sort("place")
    return frame.with_columns(work(padded(distinct.drop("place")))[places["number"]])


def padded(frame: pl.DataFrame, chosen: pl.Series | None = None) -> pl.DataFrame:
    """The chosen rows, or all. Polars copies a lone row's texts at every step, so a huge one gets an empty row after it."""
    if (frame.height if chosen is None else chosen.sum()) != 1:
        return frame if chosen is None else frame.filter(chosen)
    twice = frame[[0 if chosen is None else chosen.arg_true().item()] * 2]
    if twice.estimated_size() < _HUGE_BYTES:
        return twice.head(1)
    return twice.with_columns(
        each.scatter(1, "") for each in twice if each.dtype == pl.String and not each.has_nulls()
    )


def compacted(frame: pl.DataFrame) -> pl.DataFrame:
    """A text that was filtered or cut keeps its whole block in memory, until it is copied."""
    return frame.with_columns(pl.col(pl.String) + "")
