"""Finds the hits that tell of one event. Each step gives them the same `event` number."""

import polars as pl

from lbs.classify import aftermath
from lbs.classify.requests import request_links
from lbs.classify.retold import retold_links
from lbs.classify.severity import UNCLAIMED, Rank
from lbs.rules.model import Rules

NEAR = 2_000_000  # microseconds
_RETRY_GAP = 60_000_000
_NEAR_RECORDS = 3
_MIN_GIST = 8
# The numbers that change from one try to the next: its count, and the wait.
_COUNTERS = (
    r"(?i)(?:attempt|retry|try|in|after|第|重试中)\W{0,2}[0-9][0-9./]*|[0-9]+ ?(?:/|of) ?[0-9]+|[0-9.]+ ?秒"
)
_moment, _event, _traced = pl.col("moment"), pl.col("event"), pl.col("traced")


def with_events(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    files = {path: number for number, path in enumerate(hits["path"].unique(maintain_order=True))}
    hits = hits.with_columns(
        file=pl.col("path").replace_strict(files), service=pl.col("service").fill_null("")
    )
    # A breach and its proof are one event as they stand.
    breaches = hits.filter(pl.col("breach").is_not_null())
    breaches = (
        breaches.with_columns(order=pl.int_range(pl.len()))
        .with_columns(event=hits.height + pl.col("order").min().over("claimant", "breach"))
        .drop("order")
        .with_columns(reacts=False)
    )
    if breaches.is_empty():
        return _merged(hits, rules)
    hits = hits.filter(pl.col("breach").is_null())
    return pl.concat([_merged(hits, rules), breaches], how="diagonal") if hits.height else breaches


def _merged(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    hits = hits.sort("file", "line", "service", "position", maintain_order=True)
    hits = hits.with_columns(event=pl.int_range(pl.len()), moment=pl.col("timestamp").dt.epoch("us"))
    hits = _copies(_dated_by_twin(hits))
    hits = _retries(hits, rules)
    hits = _echoes(hits, leads=_traced, follows=~_traced)
    named = (pl.col("rank") <= Rank.FAILS) & (pl.col("claimant") != UNCLAIMED)
    hits = _echoes(hits, leads=~_traced & named, follows=~_traced & ~named)
    hits = _linked(hits, aftermath.of_repeats(hits, NEAR))
    hits = _linked(hits, aftermath.of_rules(hits, rules))
    hits = _linked(hits, request_links(hits, NEAR))
    hits = _linked(hits, aftermath.of_routes(hits, NEAR))
    hits = _linked(hits, retold_links(hits))
    hits = _linked(hits, aftermath.of_failed_starts(hits, rules))
    hits = _linked(hits, aftermath.of_crashes(hits, rules))
    reactions = aftermath.of_requests(hits, rules, NEAR)
    # A page's own error about a request is as bad as that request was.
    reacts = _event.is_in(reactions["event"].implode()) & (pl.col("rank") == Rank.FAILS)
    hits = hits.with_columns(
        rank=pl.when(reacts).then(pl.lit(Rank.WARNS.value, pl.Int8)).otherwise("rank"), reacts=reacts
    )
    return _linked(hits, reactions)


def _linked(hits: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """Moves each `event` of the links, whole, into the event `lead`."""
    links = links.filter(_event != pl.col("lead")).unique("event", keep="first", maintain_order=True)
    if links.is_empty():
        return hits
    return hits.with_columns(_event.replace(links["event"], links["lead"]))


def _dated_by_twin(hits: pl.DataFrame) -> pl.DataFrame:
    """A bare copy of a traceback knows only the time of the record before it. Its logged twin knows better."""
    key = ["source", "content", "trace"]
    numbered = hits.filter(_traced).with_columns(nth=pl.int_range(pl.len()).over("file", "stamped", *key))
    twins = numbered.filter("stamped").unique([*key, "nth"], keep="first").select(*key, "nth", twin=_moment)
    bare = numbered.filter(~pl.col("stamped")).join(twins, [*key, "nth"])
    bare = bare.filter(_moment.is_null() | (pl.col("twin") > _moment))
    if bare.is_empty():
        return hits
    return hits.with_columns(hits["moment"].clone().scatter(bare["event"], bare["twin"]))


def _copies(hits: pl.DataFrame) -> pl.DataFrame:
    """Within a burst of like records, the nth of each layout and depth of stack is the same event.

    Records of one layout are copies only if their headers are equal. Another time or process is another event.
    """
    hits = hits.with_columns(core=_innermost_stacks(hits), doubled=_is_doubled())
    key = ["source", "content", "core"]
    channel = ["burst", "layout", "trace", pl.when(_traced).then("logger")]
    same_text = [*channel, "header", "nth"]
    numbered = (
        hits.select(
            *key, "moment", "event", "file", "layout", "header", "trace", "traced", "logger", "doubled"
        )
        .with_columns(order=_event)
        .sort(*key, "moment", "order")
        .with_columns(burst=_new_run(key, NEAR).cum_sum())
        .with_columns(nth=(~pl.col("doubled")).cum_sum().over(*channel, "header", "file"))
        .with_columns(original=pl.col("order").first().over(same_text))
        .with_columns(nth=(pl.col("original") == pl.col("order")).cum_sum().over(channel))
        .with_columns(pl.col("nth").first().over("original"))
        .with_columns(event=_event.min().over("burst", "nth"))
        .sort("order")
    )
    return hits.drop("core", "doubled").with_columns(numbered["event"])


def _is_doubled() -> pl.Expr:
    """The second of two records that two handlers printed. Such a logger prints each of its records twice."""
    repeats = (
        pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in ("whole", "file", "service"))
        & (pl.col("position").diff() == 1)
    ).fill_null(False)
    in_pair = pl.when(repeats).then(~repeats.shift() & ~repeats.shift(-1, fill_value=False)).otherwise(False)
    exact = pl.col("stamped") & (_moment % 1_000_000 != 0)
    is_fault = (pl.col("source") == "backend") & pl.col("http_status").is_null()
    return (in_pair & exact & is_fault & ~pl.col("follows_single").shift()).fill_null(False)


def _innermost_stacks(hits: pl.DataFrame) -> pl.Expr:
    """An exception that is logged and raised again shows the same frames, with more callers before them."""
    stacks = dict(hits.filter(_traced).select("trace", "stack").unique().sort("trace").iter_rows())
    numbers = {stack: trace for trace, stack in stacks.items()}

    def shortest(stack: str) -> int:
        frames = stack.split("\n")
        endings = ("\n".join(frames[-count:]) for count in range(1, min(len(frames), 100)))
        return int(next((numbers[ending] for ending in endings if ending in numbers), numbers[stack]))

    cores = {trace: shortest(stack) for trace, stack in stacks.items()}
    return pl.col("trace").replace_strict(cores, default=-1, return_dtype=pl.Int64)


def _new_run(key: list[str], gap: int) -> pl.Expr:
    """On a frame sorted by the key and time: where a run of near records begins."""
    changed = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in key)
    return changed | (_moment.diff() > gap).fill_null(False)


def _retries(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Tries at one thing are one event. Without a rule's `key`, the message must say that it is a retry."""
    key = ["source", "claimant", "subject", "request_id", "marks"]
    retry = pl.col("brief").str.contains(rules.any_marked("retry"))
    subject = pl.when(retry).then(pl.col("opening").str.replace_all(_COUNTERS, ""))
    tries = hits.filter("retries", ~_traced).with_columns(subject=pl.coalesce("key", subject))
    tries = tries.drop_nulls("subject").sort(*key, "moment")
    tries = tries.with_columns(run=_new_run(key, _RETRY_GAP).cum_sum())
    return _linked(hits, tries.select("event", lead=_event.min().over("run")))


def _echoes(hits: pl.DataFrame, leads: pl.Expr, follows: pl.Expr) -> pl.DataFrame:
    """A line beside a fault that repeats its message belongs to it."""
    usable = pl.col("kind") != "secret_leak"
    gist = pl.coalesce("exception_message", pl.col("opening").str.extract(r"(?:^|: )([^:]+)$")).str.head(200)
    leaders = hits.filter(leads, usable).select(
        "source",
        "file",
        "service",
        "position",
        "moment",
        lead=_event,
        gist=gist,
        told=pl.col("brief"),
        thrown="exception_type",
        led_request="request_id",
    )
    followers = hits.filter(
        follows, usable, pl.col("http_status").is_null(), ~_event.is_in(leaders["lead"].implode())
    )
    if leaders.is_empty() or followers.is_empty():
        return hits
    brief, gist = pl.col("brief").str.strip_chars(), pl.col("gist")
    # A short message such as 'id' is too common to go by, unless the exception is named too, or it ends the line.
    named = brief.str.contains(pl.col("thrown").str.extract(r"\w+$", 0), literal=True)
    telling = (gist.str.len_chars() >= _MIN_GIST) | named | brief.str.ends_with(": " + gist)
    repeats = (brief.str.contains(gist, literal=True) & telling) | (gist.is_null() & named)
    repeats |= (brief.str.len_chars() >= 2 * _MIN_GIST) & pl.col("told").str.contains(brief, literal=True)
    repeats &= (pl.col("request_id") == pl.col("led_request")).fill_null(True)
    candidates = []
    for on, by, reach in (("moment", ["source"], NEAR), ("position", ["file", "service"], _NEAR_RECORDS)):
        left = followers.drop_nulls(on).sort(on, maintain_order=True)
        right = leaders.drop_nulls(on).sort(on, maintain_order=True).with_columns(at=on, led_at="moment")
        for strategy in ("backward", "forward"):
            near = left.join_asof(
                right, on=on, by=by, strategy=strategy, tolerance=reach, check_sortedness=False
            )
            if on == "position":
                near = near.filter(~pl.col("stamped") | ((_moment - pl.col("led_at")).abs() <= NEAR))
            candidates.append(
                near.filter(repeats).select("event", "lead", distance=(pl.col(on) - pl.col("at")).abs())
            )
    return _linked(hits, pl.concat(candidates).sort("distance", maintain_order=True))
