"""Records to findings, and findings to a status."""

import polars as pl
from lbs.rules.loader import load


def find(records: pl.DataFrame, expected: list[str]) -> pl.DataFrame:
    message, level = pl.col("message"), pl.col("level")
    chat = pl.any_horizontal(
        message.str.contains(rule["pattern"]) for rule in load("detections") if rule["kind"] == "chat"
    ) & level.is_in(["info", "debug"]).fill_null(False)
    # Only a chat record's first line is surely a user's: later ones may be bare stderr.
    searched = pl.when(chat).then(message.str.replace(r"^.*", "")).otherwise(message)
    kinds = [
        pl.when((message if rule["kind"] == "secret_leak" else searched).str.contains(rule["pattern"])).then(
            pl.lit(rule["kind"])
        )
        for rule in load("detections")
        if rule["kind"] != "chat"
    ]
    unclaimed = pl.when(level.is_in(["error", "critical"])).then(pl.lit("error_log"))
    return (
        records.with_columns(kind=pl.coalesce(*kinds, unclaimed))
        .drop_nulls("kind")
        .with_columns(
            severity=_severity(records, expected), excerpt=message.str.extract(r"^(.*)").str.slice(0, 300)
        )
    )


def _severity(records: pl.DataFrame, expected: list[str]) -> pl.Expr:
    kind, message = pl.col("kind"), pl.col("message")
    # Frames and source lines are indented, and a declaration never matches them.
    said = message.str.replace_all(r"\n[ \t].*", "").str.to_lowercase()
    declared = pl.any_horizontal(
        pl.lit(False),
        *(
            (kind == text) | said.str.contains(text.lower(), literal=True)
            for text in expected
            if text.strip()
        ),
    )
    harmless = [kind == "error_log"]
    for rule in load("detections"):
        if rule.get("severity") == "warning":
            harmless.append(kind == rule["kind"])
        if "recovered_by" in rule:
            recoveries = records.filter(message.str.contains(rule["recovered_by"]))["line"]
            harmless.append((kind == rule["kind"]) & (pl.col("line") < pl.lit(recoveries.max(), pl.UInt32)))
    return (
        pl.when(declared & (kind != "secret_leak"))
        .then(pl.lit("ignored_expected_issue"))
        .when(pl.any_horizontal(harmless))
        .then(pl.lit("warning"))
        .otherwise(pl.lit("fail"))
    )


def doubt(records: pl.DataFrame) -> str | None:
    """Why these records cannot be called clean, if they cannot."""
    if records["message"].str.contains("[\x00\ufffd]").any():
        return "Some bytes are no UTF-8 text. Unpack the log or save it as UTF-8."
    if not records.is_empty() and records["level"].is_null().all():
        return "No line is in a known log format."
    return None


def status(severities: set[str], *, sources: int, doubted: bool) -> str:
    if not sources:
        return "not_run"
    if severities & {"fail", "missing_input"}:
        return "fail"
    if doubted:
        return "inconclusive"
    return "warning" if "warning" in severities else "pass"
