"""What a fault brings about belongs to it. Each function gives rows of an `event` and its `lead`."""

import polars as pl

from lbs.classify.grading import Rank
from lbs.rules.model import Rules, native

_GAP = 5_000_000  # microseconds
_GAP_LINES = 5
_MIN_REPEAT = 12
_NO_LINKS = pl.DataFrame(schema={"event": pl.Int64, "lead": pl.Int64})
_brief, _claimant, _kind, _moment = map(pl.col, ("brief", "claimant", "kind", "moment"))


def of_rules(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """What a rule says that its hit leads to."""
    links = [_NO_LINKS]
    told = pl.concat_str("brief", "root_cause", "exception_message", separator="\n", ignore_nulls=True)
    for rule in rules.detections:
        if rule.leads_to and rule.id in hits["claimant"]:
            follows = told.str.contains(native(rule.leads_to))
            found = _soon_after(hits, (_claimant == rule.id) & ~follows, follows)
            # One run of tries may span several failures, which must not become one through it.
            links.append(found.select(event="lead", lead="event") if rule.retries else found)
    return pl.concat(links)


def of_repeats(hits: pl.DataFrame, near: int) -> pl.DataFrame:
    """Each layer may log a failure again: with more words around it, or wrapped in another exception."""
    failures = hits.lazy().filter(
        pl.col("rank") <= Rank.FAILS, _kind != "secret_leak", pl.col("http_status").is_null()
    )
    traced, shape, signature = pl.col("traced"), pl.col("shape"), pl.col("signature")
    opening = pl.col("opening")

    def same(*names: str) -> pl.Expr:
        return pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in names)

    def holds(long: pl.Expr, short: pl.Expr) -> pl.Expr:
        gist = short.str.head(100)
        return (gist.str.len_chars() >= _MIN_REPEAT) & long.str.contains(gist, literal=True)

    reworded = ~traced & ~same("shape") & (holds(opening, opening.shift()) | holds(opening.shift(), opening))
    wrapped = (
        traced
        & same("root_cause")
        & ~same("content")
        & (signature.shift() != "")
        & signature.str.starts_with(signature.shift())
    )
    # Another writer's line may land in the middle of a traceback.
    resumed = (
        traced
        & pl.col("exception_type").shift().is_null()
        & pl.col("format").is_null()
        & ~pl.col("excerpt").str.contains("Traceback|Exception in")
        & (pl.col("position").diff() <= _GAP_LINES)
    )
    close = pl.when(_moment.is_null()).then(pl.col("position").diff() == 1).otherwise(_moment.diff() <= near)
    repeats = (same("file", "service", "traced") & ((close & (reworded | wrapped)) | resumed)).fill_null(
        False
    )
    # Where one layer speaks again, the next failure has begun.
    return (
        failures.sort("file", "service", "position", maintain_order=True)
        .with_columns(run=(~repeats).cum_sum())
        .with_columns(nth=pl.int_range(pl.len()).over("run", shape, "exception_type"))
        .select("event", lead=pl.col("event").min().over("run", "nth"))
        .collect(engine="in-memory")
    )


def of_failed_starts(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """A server prints why it cannot start, and then says that it could not."""
    gave_up = _ends_process(rules) & (_kind == "startup_failure") & ~pl.col("traced")
    if hits.filter(gave_up).is_empty():
        return _NO_LINKS
    return _soon_after(hits, pl.col("traced") & (pl.col("rank") <= Rank.FAILS), gave_up)


def of_crashes(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """The note of a process's end belongs to the crash that the process has just printed, if it did."""
    ended = _ends_process(rules) & (_kind != "startup_failure")
    if hits.filter(ended).is_empty():
        return _NO_LINKS
    fatal = (pl.col("traced") & pl.col("format").is_null()) | _kind.is_in(
        ["process_crash", "startup_failure"]
    )
    # Nothing that a process prints leads to its being killed.
    killed = _brief.str.contains(rules.any_marked("kill"))
    return _soon_after(hits, ~ended & fatal & (pl.col("rank") <= Rank.FAILS), ended & ~killed)


def of_requests(hits: pl.DataFrame, rules: Rules, near: int) -> pl.DataFrame:
    """What a page logs about a request that has just failed."""
    hits = hits.filter(pl.col("source").is_in(["console", "network"]), _moment.is_not_null()).sort("moment")
    if hits.is_empty():
        return _NO_LINKS
    failed = ((pl.col("http_status") >= 500) | (_kind == "backend_unreachable")).fill_null(False)
    plain = _kind.is_in(["error_log", "troubleshooting_pattern"])
    rejected = (
        ~failed & (_kind != "secret_leak") & pl.col("opening").str.contains(rules.any_marked("follow-up"))
    )
    leaders = hits.filter(failed).select("moment", lead="event")
    followers = hits.filter(plain | rejected).select("event", "moment")
    links = followers.join_asof(leaders, on="moment", strategy="nearest", tolerance=near)
    return links.drop_nulls("lead").select("event", "lead")


def _ends_process(rules: Rules) -> pl.Expr:
    return _claimant.is_in([rule.id for rule in rules.detections if rule.ends_process])


def _soon_after(hits: pl.DataFrame, leads: pl.Expr, follows: pl.Expr) -> pl.DataFrame:
    """By time where both have one, else by lines."""
    hits = hits.filter(_kind != "secret_leak")
    leaders = hits.filter(leads).select("file", "line", lead="event", led_at="moment", led_until="end_line")
    followers = hits.filter(follows).select("file", "line", "moment", "event")
    links = followers.join_asof(leaders, on="line", by="file", check_sortedness=False)
    soon = pl.coalesce(
        (_moment - pl.col("led_at")).abs() <= _GAP, pl.col("line") - pl.col("led_until") <= _GAP_LINES
    )
    return links.filter(soon).select("event", "lead")
