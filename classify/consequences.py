"""Links what a fault brings about to that fault. `correlate` lists the functions and applies their links."""

import polars as pl

from lbs.classify.duplicates import paired
from lbs.classify.severity import Rank
from lbs.frames import group
from lbs.rules.model import Detection, Rules, to_polars_regex
from lbs.tables import NO_LINKS

_GAP_MICROSECONDS = 5_000_000
_GAP_LINES = 5
_MIN_QUOTE = 16
# Later messages may wait for a restart or for the next try.
_LONG_GAP_MICROSECONDS = 60_000_000
_rule_id, _kind, _moment = map(pl.col, ("rule_id", "kind", "moment"))
searched_text = pl.concat_str(
    "message_head", "root_cause", "exception_message", separator="\n", ignore_nulls=True
)
# A message as another service would quote it. PostgreSQL tells its client the place in another way.
_message = pl.col("first_line").str.replace(r" at character [0-9]+$", "").str.head(200)
quotable = pl.when(_message.str.len_chars() >= _MIN_QUOTE).then(_message)


def by_rule(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links what fits a rule's `leads_to` with the rule's hit just before it."""
    links = [NO_LINKS]
    for rule in rules.detections:
        if rule.leads_to and rule.id in hits["rule_id"]:
            follows = searched_text.str.contains(to_polars_regex(rule.leads_to))
            found = _soon_after(hits, (_rule_id == rule.id) & ~follows, follows)
            # One run of tries may span several failures, which must not become one through it.
            links.append(found.select(event="lead", lead="event") if rule.retries else found)
    return pl.concat(links)


def failed_starts(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links a server's message that it could not start to the traceback that says why."""
    gave_up = _ends_process(rules) & (_kind == "startup_failure") & ~pl.col("has_traceback")
    if hits.filter(gave_up).is_empty():
        return NO_LINKS
    return _soon_after(hits, pl.col("has_traceback") & (pl.col("rank") <= Rank.FAILS), gave_up)


def exits(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links the notice of a process's exit to the crash that the process has just printed."""
    ended = _ends_process(rules) & (_kind != "startup_failure") & ~pl.col("has_traceback")
    if hits.filter(ended).is_empty():
        return NO_LINKS
    fatal = (pl.col("has_traceback") & pl.col("format").is_null()) | _kind.is_in(
        ["process_crash", "startup_failure"]
    )
    # Nothing that a process prints leads to its being killed.
    killed = pl.col("message_head").str.contains(rules.any_hint("kill"))
    return _soon_after(hits, ~ended & fatal & (pl.col("rank") <= Rank.FAILS), ended & ~killed)


def later_messages(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links a rule's hit with the failure before it that fits the rule's `follows`."""
    failures = hits.filter(pl.col("rank") <= Rank.FAILS, _kind != "secret_leak")
    present = set(failures["rule_id"].unique())
    found = [_followed(failures, rule) for rule in rules.detections if rule.follows and rule.id in present]
    return pl.concat([NO_LINKS, *found]).filter(pl.col("lead") < pl.col("event"))


def quoted_causes(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links a service's error, such as a database's, to the failure of another service that quotes it, one to one."""
    failures = hits.filter(
        pl.col("source") == "backend",
        pl.col("rank") <= Rank.FAILS,
        _kind != "secret_leak",
        pl.col("has_traceback") | pl.col("http_status").is_null(),
    )
    if failures["service_name"].n_unique() < 2:
        return NO_LINKS
    columns = ("event", "moment", "service_name", "phrase")
    causes = failures.filter(~pl.col("has_traceback").any().over("event")).with_columns(phrase=quotable)
    causes = causes.drop_nulls("phrase").select(columns).unique("event", keep="first", maintain_order=True)
    if causes.is_empty():
        return NO_LINKS
    quotes = (
        failures.with_columns(
            phrase=searched_text.str.extract_many(causes["phrase"].unique().to_list(), overlapping=True),
            own=quotable,
        )
        .explode("phrase")
        .drop_nulls("phrase")
        .filter(pl.col("has_traceback") | pl.col("phrase").ne_missing(pl.col("own")))
        .select(columns)
        # The tries of a task are one event, and each has its own cause.
        .filter(pl.struct("event", "phrase", _moment // 1_000_000).is_first_distinct())
    )
    return _across_services(paired(causes, quotes))


def failed_calls(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links an exception that names the URL of a failed call to the 5xx that the called service logged for it."""
    if not hits["is_remote_failure"].any():
        return NO_LINKS
    columns = ("event", "moment", "service_name")
    path = searched_text.str.extract(r"https?://[^/\s]+(/[^\s?'\x22]*)")
    calls = hits.filter("is_remote_failure").select(*columns, phrase=path).drop_nulls("phrase")
    answers = hits.filter(
        pl.col("source") == "backend",
        pl.col("http_status") >= 500,
        ~pl.col("event").is_in(calls["event"].implode()),
    ).select(*columns, phrase="route")
    sides = (each.unique("event", keep="first", maintain_order=True) for each in (calls, answers))
    return _across_services(paired(*sides))


def _across_services(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.filter(pl.col("service_name") != pl.col("service_name_right")).select("event", "lead")


def _followed(failures: pl.DataFrame, rule: Detection) -> pl.DataFrame:
    """A failure is followed by one hit of the rule, so that the next hit is a fault of its own."""
    pattern, own = to_polars_regex(rule.follows or ""), _rule_id == rule.id
    rows = failures.with_columns(leads=searched_text.str.contains(pattern)).filter(own | pl.col("leads"))
    subject = group(searched_text.str.extract_groups(pattern), pattern, "key")
    rows = rows.with_columns(subject=pl.when("leads").then(subject))
    lead = pl.when(pl.col("leads").shift() & (_moment.diff().abs() <= _LONG_GAP_MICROSECONDS).fill_null(True))
    lead_event = lead.then(pl.col("event").shift())
    same_subject = pl.when(pl.col("subject").is_not_null()).then(lead_event.over("file", "subject"))
    return (
        rows.with_columns(lead=same_subject.otherwise(lead_event.over("file")))
        .filter(own, pl.col("lead").is_not_null())
        .select("event", "lead")
    )


def _ends_process(rules: Rules) -> pl.Expr:
    return _rule_id.is_in([rule.id for rule in rules.detections if rule.ends_process])


def _soon_after(hits: pl.DataFrame, leads: pl.Expr, follows: pl.Expr) -> pl.DataFrame:
    """Links each follower to the lead just before it: by time where both have one, else by lines."""
    hits = hits.filter(_kind != "secret_leak")
    leaders = hits.filter(leads).select(
        "file", "line", lead="event", lead_moment="moment", lead_end_line="end_line"
    )
    followers = hits.filter(follows).select("file", "line", "moment", "event")
    links = followers.join_asof(leaders, on="line", by="file", check_sortedness=False)
    soon = pl.coalesce(
        (_moment - pl.col("lead_moment")).abs() <= _GAP_MICROSECONDS,
        pl.col("line") - pl.col("lead_end_line") <= _GAP_LINES,
    )
    return links.filter(soon).select("event", "lead")
