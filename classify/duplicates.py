"""Links the hits that report the same failure again. `correlate` lists the functions and applies their links."""

import polars as pl

from lbs.classify.severity import NO_RULE, Rank
from lbs.frames import nth_of
from lbs.rules.model import Rules
from lbs.tables import NO_LINKS

# Two records at most this many microseconds apart may be of one event.
NEAR = 2_000_000
_RETRY_GAP = 60_000_000
_NEAR_RECORDS = 3
_INTERRUPTING_RECORDS = 5
_MIN_PHRASE = 8
_MIN_REPEAT = 12
# The numbers that change from one try to the next: its count, and the wait.
_COUNTERS = (
    r"(?i)(?:attempt|retry|try|in|after|第|重试中)\W{0,2}[0-9][0-9./]*|[0-9]+ ?(?:/|of) ?[0-9]+|[0-9.]+ ?秒"
)
_moment, _event, _has_traceback, _kind = map(pl.col, ("moment", "event", "has_traceback", "kind"))


def copies(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links the copies of a record that several handlers or files hold.

    Within a burst of like records, the nth of each layout and depth of stack is the same event.
    Records of one layout are copies only if their headers are equal. Another time or process is another event.
    """
    hits = hits.with_columns(core=_innermost_stacks(hits), doubled=_is_doubled())
    key = ["source", "content_hash", "core"]
    channel = pl.struct("burst", "layout_hash", "trace", pl.when(_has_traceback).then("logger")).hash()
    writer = ("channel", "header_hash", "file")
    # A doubled record has the number of the one that it doubles.
    nth = nth_of(*writer, "doubled")
    nth = pl.when("doubled").then(nth_of(*writer) - nth - 1).otherwise(nth) if hits["doubled"].any() else nth
    return (
        hits.select(
            *key,
            "moment",
            "event",
            "file",
            "layout_hash",
            "header_hash",
            "trace",
            "has_traceback",
            "logger",
            "doubled",
        )
        .sort(*key, "moment", "event")
        .with_columns(burst=new_run(key, NEAR).cum_sum())
        .with_columns(channel=channel)
        .with_columns(nth=nth)
        .with_columns(original=_event.first().over("channel", "header_hash", "nth"))
        .with_columns(nth=nth_of("channel", pl.col("original") == _event))
        .with_columns(pl.col("nth").first().over("original"))
        .select("event", lead=_event.min().over("burst", "nth"))
    )


def _is_doubled() -> pl.Expr:
    """Is true of the second of two records that two handlers printed. Such a logger prints every record twice."""
    repeats = (
        pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in ("text_hash", "file", "service"))
        & (pl.col("position").diff() == 1)
    ).fill_null(False)
    in_pair = pl.when(repeats).then(~repeats.shift() & ~repeats.shift(-1, fill_value=False)).otherwise(False)
    exact = pl.col("stamped") & (_moment % 1_000_000 != 0)
    is_fault = (pl.col("source") == "backend") & pl.col("http_status").is_null()
    return (in_pair & exact & is_fault & ~pl.col("follows_single").shift()).fill_null(False)


def _innermost_stacks(hits: pl.DataFrame) -> pl.Expr:
    """Gives one number to stacks that end alike. An exception that is raised again only gains callers."""
    traces = hits.select("trace", "own_stack").filter(hits["has_traceback"])
    stacks = dict(traces.filter(pl.col("trace").is_first_distinct()).sort("trace").iter_rows())
    numbers = {stack: trace for trace, stack in stacks.items()}

    def shortest(stack: str) -> int:
        frames = stack.split("\n")
        endings = ("\n".join(frames[-count:]) for count in range(1, min(len(frames), 100)))
        return int(next((numbers[ending] for ending in endings if ending in numbers), numbers[stack]))

    cores = {trace: shortest(stack) for trace, stack in stacks.items()}
    return pl.col("trace").replace_strict(cores, default=-1, return_dtype=pl.Int64)


def new_run(key: list[str], gap: int) -> pl.Expr:
    """Is true where a run of near records begins, in a frame sorted by the key and the time."""
    changed = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in key)
    return changed | (_moment.diff() > gap).fill_null(False)


def paired(events: pl.DataFrame, leads: pl.DataFrame) -> pl.DataFrame:
    """Pairs the rows that have one `phrase`, in their order within a run of near rows."""
    is_lead, is_undated = pl.col("is_lead"), _moment.is_null().any().over("phrase")
    rows = (
        pl.concat([events.with_columns(is_lead=False), leads.with_columns(is_lead=True)])
        .with_columns(moment=pl.when(~is_undated).then(_moment))
        .sort("phrase", "moment", "event")
        .with_columns(run=new_run(["phrase"], NEAR).cum_sum())
        .with_columns(nth=nth_of("run", is_lead))
    )
    pairs = rows.filter(~is_lead).join(rows.filter(is_lead), ["run", "nth"], maintain_order="left")
    return pairs.rename({"event_right": "lead"})


def retries(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links the tries at one thing. Without a rule's `key`, the message must say that it is a retry."""
    key = ["source", "rule_id", "subject", "request_id", "match_set"]
    retry = pl.col("message_head").str.contains(rules.any_hint("retry"))
    subject = pl.when(retry).then(pl.col("first_line").str.replace_all(_COUNTERS, ""))
    tries = hits.filter("retries", ~_has_traceback).with_columns(subject=pl.coalesce("key", subject))
    tries = tries.drop_nulls("subject").sort(*key, "moment")
    tries = tries.with_columns(run=new_run(key, _RETRY_GAP).cum_sum())
    return tries.select("event", lead=_event.min().over("run"))


def echoes_of_tracebacks(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links a line to the traceback beside it whose message it repeats."""
    return _echoes(hits, leads=_has_traceback, follows=~_has_traceback)


def echoes_of_rule_hits(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links a line to the failure beside it whose message it repeats, if a rule matched that failure."""
    by_rule = (pl.col("rank") <= Rank.FAILS) & (pl.col("rule_id") != NO_RULE)
    return _echoes(hits, leads=~_has_traceback & by_rule, follows=~_has_traceback & ~by_rule)


def _echoes(hits: pl.DataFrame, leads: pl.Expr, follows: pl.Expr) -> pl.DataFrame:
    usable = pl.col("kind") != "secret_leak"
    may_follow = follows & usable & pl.col("http_status").is_null()
    if not all(hits.select(leads=(leads & usable).any(), follows=may_follow.any()).row(0)):
        return NO_LINKS
    line = pl.when(pl.col("exception_message").is_null()).then("first_line")
    phrase = pl.coalesce("exception_message", line.str.extract(r"(?:^|: )([^:]+)$")).str.head(200)
    leaders = hits.filter(leads, usable).select(
        "source",
        "file",
        "service",
        "position",
        "moment",
        lead=_event,
        phrase=phrase,
        lead_head=pl.col("message_head"),
        lead_exception=pl.col("exception_type").str.extract(r"\w+$", 0),
        lead_request_id="request_id",
        lead_service="service_name",
        lead_prefix="service",
        lead_format="format",
        lead_logger="logger",
    )
    followers = hits.filter(may_follow, ~_event.is_in(leaders["lead"].implode())).select(
        *("event", "source", "file", "service", "position", "moment", "stamped"),
        *("message_head", "request_id", "service_name", "format", "logger"),
    )
    head, phrase = pl.col("message_head").str.strip_chars(), pl.col("phrase")
    # A short message such as 'id' is too common to go by, unless the exception is named too, or it ends the line.
    named = head.str.contains(pl.col("lead_exception"), literal=True)
    distinctive = (phrase.str.len_chars() >= _MIN_PHRASE) | named | head.str.ends_with(": " + phrase)
    repeats = (head.str.contains(phrase, literal=True) & distinctive) | (phrase.is_null() & named)
    repeats |= (head.str.len_chars() >= 2 * _MIN_PHRASE) & pl.col("lead_head").str.contains(
        head, literal=True
    )
    related = (pl.col("request_id") == pl.col("lead_request_id")).fill_null(True)
    # Two services may fail with the same words. One program's file and stderr may have different names, though.
    same_layout = (pl.col("format") == pl.col("lead_format")) & ~pl.col("format").str.starts_with("learned")
    one_program = pl.col("lead_format").is_null() | same_layout | (pl.col("logger") == pl.col("lead_logger"))
    related &= (pl.col("service_name") == pl.col("lead_service")) | (one_program & (pl.col("service") == ""))
    # The pages of different tests have different prefixes.
    related &= (pl.col("source") != "console") | (pl.col("service") == pl.col("lead_prefix"))
    candidates, texts = [], ("message_head", "phrase", "lead_head", "lead_exception")
    for on, by, reach in (("moment", ["source"], NEAR), ("position", ["file", "service"], _NEAR_RECORDS)):
        left = followers.drop_nulls(on).sort(on, maintain_order=True)
        right = leaders.drop_nulls(on).sort(on, maintain_order=True).with_columns(at=on, lead_moment="moment")
        for strategy in ("backward", "forward"):
            near = left.join_asof(
                right, on=on, by=by, strategy=strategy, tolerance=reach, check_sortedness=False
            )
            if on == "position":
                near = near.filter(~pl.col("stamped") | ((_moment - pl.col("lead_moment")).abs() <= NEAR))
            near = near.filter(pl.col("lead").is_not_null(), related)
            distance = (pl.col(on) - pl.col("at")).abs()
            candidates.append(near.select("event", "lead", *texts, distance=distance))
    found = pl.concat(candidates).filter(repeats)
    return found.sort("distance", maintain_order=True).select("event", "lead")


def logged_again(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links a failure that an outer layer logs again, with more words or wrapped in another exception."""
    failures = hits.lazy().filter(
        pl.col("rank") <= Rank.FAILS, _kind != "secret_leak", pl.col("http_status").is_null()
    )
    has_traceback, masked_line, signature = (
        pl.col("has_traceback"),
        pl.col("masked_line"),
        pl.col("signature"),
    )
    first_line = pl.col("first_line")

    def same(*names: str) -> pl.Expr:
        return pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in names)

    def holds(long: pl.Expr, short: pl.Expr) -> pl.Expr:
        phrase = short.str.head(100)
        return (phrase.str.len_chars() >= _MIN_REPEAT) & long.str.contains(phrase, literal=True)

    reworded = (
        ~has_traceback
        & ~same("masked_line")
        & same("route").fill_null(True)
        & (holds(first_line, first_line.shift()) | holds(first_line.shift(), first_line))
    )
    wrapped = (
        has_traceback
        & same("root_cause")
        & ~same("content_hash")
        & (signature.shift() != "")
        & signature.str.starts_with(signature.shift())
    )
    # Another writer's line may land in the middle of a traceback.
    resumed = (
        has_traceback
        & pl.col("exception_type").shift().is_null()
        & pl.col("format").is_null()
        & ~pl.col("excerpt").str.contains("Traceback|Exception in")
        & (pl.col("position").diff() <= _INTERRUPTING_RECORDS)
    )
    close = pl.when(_moment.is_null()).then(pl.col("position").diff() == 1).otherwise(_moment.diff() <= NEAR)
    one_request = same("request_id").fill_null(True)
    repeats = (
        same("file", "service", "has_traceback") & one_request & ((close & (reworded | wrapped)) | resumed)
    ).fill_null(False)
    # Where the same layer logs again, the next failure has begun.
    return (
        failures.sort("file", "service", "position", maintain_order=True)
        .with_columns(run=(~repeats).cum_sum())
        .with_columns(nth=nth_of("run", masked_line, "exception_type"))
        .select("event", lead=pl.col("event").min().over("run", "nth"))
        .collect(engine="in-memory")
    )


def run_errors(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links an error in a run's result or stream, which has no time, to the logged fault that it quotes."""
    errors = hits.filter(pl.col("kind") == "run_error").select("event", "file", "message_head", "key")
    if errors.is_empty():
        return NO_LINKS
    name, message = pl.col("exception_type").str.extract(r"\w+$", 0), pl.col("exception_message")
    phrase = (
        pl.when(message.str.len_chars() >= 2 * _MIN_PHRASE).then(message).otherwise(name + ": " + message)
    )
    logged = (
        hits.filter(pl.col("rank") <= Rank.FAILS, ~pl.col("kind").is_in(["run_error", "secret_leak"]))
        .select(lead="event", phrase=pl.coalesce(phrase, "first_line"))
        .filter(pl.col("phrase").str.len_chars() >= _MIN_PHRASE)
        .unique("phrase", keep="last", maintain_order=True)
    )
    causes = (
        errors.select("message_head")
        .unique()
        .join(logged, how="cross", maintain_order="left_right")
        .filter(pl.col("message_head").str.contains(pl.col("phrase"), literal=True))
        .unique("message_head", keep="first")
    )
    # The nth mention in each file is the same event.
    errors = errors.with_columns(nth=pl.int_range(pl.len()).over("file", "key"))
    errors = errors.join(causes, "message_head", how="left", maintain_order="left")
    return errors.select("event", lead=pl.coalesce("lead", pl.col("event").min().over("key", "nth")))
