"""What a fault brings about belongs to it. Each function gives rows of an `event` and its `lead`."""

import polars as pl

from lbs.classify.severity import UNCLAIMED, Rank
from lbs.rules.model import Rules, to_polars_regex, union
from lbs.tables import group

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
            follows = told.str.contains(to_polars_regex(rule.leads_to))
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
    one_request = same("request_id").fill_null(True)
    repeats = (
        same("file", "service", "traced") & one_request & ((close & (reworded | wrapped)) | resumed)
    ).fill_null(False)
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
    ended = _ends_process(rules) & (_kind != "startup_failure") & ~pl.col("traced")
    if hits.filter(ended).is_empty():
        return _NO_LINKS
    fatal = (pl.col("traced") & pl.col("format").is_null()) | _kind.is_in(
        ["process_crash", "startup_failure"]
    )
    # Nothing that a process prints leads to its being killed.
    killed = _brief.str.contains(rules.any_marked("kill"))
    return _soon_after(hits, ~ended & fatal & (pl.col("rank") <= Rank.FAILS), ended & ~killed)


def of_routes(hits: pl.DataFrame, near: int) -> pl.DataFrame:
    """An ERROR line that names the path of a 5xx just beside it, as a proxy's does."""
    hits = hits.filter(pl.col("route").is_not_null(), _moment.is_not_null())
    alone = (_claimant == UNCLAIMED) & ~pl.col("event").is_in(
        hits.filter(_claimant != UNCLAIMED)["event"].implode()
    )
    if (followers := hits.filter(alone).select("event", "route", "moment", "request_id")).is_empty():
        return _NO_LINKS
    leaders = hits.filter(pl.col("http_status") >= 500).select("route", "moment", "request_id", lead="event")
    links = followers.sort("moment").join_asof(
        leaders.sort("moment"),
        on="moment",
        by="route",
        strategy="nearest",
        tolerance=near,
        check_sortedness=False,
    )
    one_request = (pl.col("request_id") == pl.col("request_id_right")).fill_null(True)
    return links.drop_nulls("lead").filter(one_request).select("event", "lead")


def of_requests(hits: pl.DataFrame, rules: Rules, near: int) -> pl.DataFrame:
    """What a page logs about a request that has just failed. Any other error of the page is its own fault."""
    hits = hits.filter(pl.col("source").is_in(["console", "network"]), _moment.is_not_null()).sort("moment")
    if hits.is_empty():
        return _NO_LINKS
    status, opening = pl.col("http_status"), pl.col("opening")
    unanswered = (
        _kind.is_in(["backend_unreachable", "optional_service_failure"]) & pl.col("key").is_not_null()
    )
    is_request = (status >= 400).fill_null(False) | unanswered
    unclaimed = (_claimant == UNCLAIMED) | (_kind == "troubleshooting_pattern")
    patterns = rules.marked("follow-up")
    named_statuses = (
        group(opening.str.extract_groups(to_polars_regex(each)), each, "status") for each in patterns
    )
    followers = hits.filter(~is_request, _kind != "secret_leak").with_columns(
        named_status=pl.coalesce(*named_statuses, None).cast(pl.Int64),
        rejected=opening.str.contains(union(patterns)),
    )
    named_status, rejected, fails = pl.col("named_status"), pl.col("rejected"), pl.col("rank") <= Rank.FAILS
    vague = unclaimed & opening.str.contains(rules.any_marked("fetch-error"))
    # A request that only warns takes an error that names its status or its kind of failure, and that was caught.
    pairings = (
        (rejected & named_status.is_not_null() & unclaimed, is_request, ["named_status"]),
        (rejected & (named_status >= 500), is_request, ["named_status"]),
        ((rejected & named_status.is_null()) | vague, is_request & fails, None),
        (rejected & named_status.is_null() & unclaimed, unanswered, None),
    )
    named_path = opening.str.extract(r"(?:^|[ '\x22(])(/[A-Za-z][A-Za-z0-9_/-]*)")
    names_other_path = ~pl.col("route").str.contains(named_path, literal=True).fill_null(True)
    links = [_NO_LINKS]
    for follows, leads, by in pairings:
        leaders = hits.filter(leads).select("moment", "route", lead="event", named_status=status)
        found = followers.filter(follows).select("event", "moment", "named_status", "opening")
        found = found.join_asof(
            leaders, on="moment", by=by, strategy="nearest", tolerance=near, check_sortedness=False
        )
        links.append(found.drop_nulls("lead").filter(~names_other_path).select("event", "lead"))
    return pl.concat(links).filter(pl.col("event") != pl.col("lead"))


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
