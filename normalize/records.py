"""Lines to records: headers parsed, tracebacks folded, secrets redacted."""

from datetime import datetime, timedelta

import polars as pl
from lbs.normalize.times import timestamp
from lbs.rules.loader import load

ESCAPES = r"\x1b\[[0-9;?]*[A-Za-z]|\r$"
COMPOSE_PREFIX = r"^[a-z][\w.-]* +\| ?"
OPENER = r"^(?:(?:Task|Future) exception was never|Exception (?:in|ignored)|Unclosed c)"
TRACEBACK = r"^Traceback \(most recent call last\)"
CHAIN_LINK = r"^(?:During handling of the above|The above exception was)"


def to_records(lines: pl.DataFrame, zone: str | timedelta, modified: datetime) -> pl.DataFrame:
    text, header = pl.col("text"), pl.col("header")
    headers = [
        pl.when(text.str.contains(rule["pattern"])).then(text.str.extract_groups(rule["pattern"]))
        for rule in load("formats")
    ]
    level = (
        header.struct.field("level")
        .str.to_lowercase()
        .replace({"warn": "warning", "erro": "error", "fatal": "critical"})
    )
    # A bare traceback is a fault of its own, unless the line before announces or chains it.
    announced = level.shift().is_in(["warning", "error", "critical"]) | text.shift().str.contains(
        f"{CHAIN_LINK}|{OPENER}|^(?:future|handle): "
    )
    starts = (
        header.is_not_null()
        | text.str.contains(OPENER)
        | (text.str.contains(TRACEBACK) & ~announced.fill_null(False))
    )
    message = pl.col("message")
    for rule in load("secrets"):
        message = message.str.replace_all(rule["pattern"], "${1}[lbs-redacted:" + rule["id"] + "]")
    return (
        lines.with_columns(text.str.replace_all(ESCAPES, "").str.replace(COMPOSE_PREFIX, ""))
        .filter(text.str.contains(r"\S"))
        .with_columns(header=pl.coalesce(headers))
        .with_columns(
            record=starts.cum_sum(), level=level, message=pl.coalesce(header.struct.field("message"), text)
        )
        .group_by("record", maintain_order=True)
        .agg(pl.col("line", "level", "text").first(), pl.col("message").str.join("\n"))
        .select("line", "level", message, timestamp=timestamp(text, zone, modified))
    )
