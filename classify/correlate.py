"""Joins the hits that tell of one failure into one event, by applying a list of functions that find links."""

from collections.abc import Callable

import polars as pl

from lbs.classify import consequences, duplicates, requests
from lbs.classify.severity import Rank
from lbs.rules.model import Rules
from lbs.tables import LINKS

# Takes the graded hits, and returns rows of `event` and `lead`. If an event has several, the first counts.
Linker = Callable[[pl.DataFrame, Rules], pl.DataFrame]
_PAGE_REACTION = "page_reaction"
# Each linker with the reason that its links get. The order matters: each sees the events that those before it made.
LINKERS: list[tuple[str, Linker]] = [
    ("copy", duplicates.copies),
    ("retry", duplicates.retries),
    ("echo_of_traceback", duplicates.echoes_of_tracebacks),
    ("echo_of_rule_hit", duplicates.echoes_of_rule_hits),
    ("logged_again", duplicates.logged_again),
    ("leads_to", consequences.by_rule),
    ("same_request", requests.same_request),
    ("same_route", requests.same_route),
    ("run_error", duplicates.run_errors),
    ("failed_start", consequences.failed_starts),
    ("exit", consequences.exits),
    ("follows", consequences.later_messages),
    (_PAGE_REACTION, requests.page_reactions),
]
_moment, _event = pl.col("moment"), pl.col("event")


def correlate(hits: pl.DataFrame, rules: Rules) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns the hits with their `event` numbers, and the `links` table that says why they were joined."""
    files = {path: number for number, path in enumerate(hits["path"].unique(maintain_order=True))}
    hits = hits.with_columns(
        file=pl.col("path").replace_strict(files),
        service=pl.col("service").fill_null(""),
        moment=pl.col("timestamp").dt.epoch("us"),
        is_reaction=False,
    )
    breaches = hits.filter(pl.col("breach").is_not_null())
    if breaches.is_empty():
        return _apply_linkers(hits, rules)
    # A breach and its proof are one event, and nothing else joins them.
    breaches = breaches.with_columns(event=hits.height + pl.int_range(pl.len()))
    proofs = _links(breaches.select("event", lead=_event.min().over("rule_id", "breach")), "proof")
    breaches, hits = _joined(breaches, proofs), hits.filter(pl.col("breach").is_null())
    if hits.is_empty():
        return breaches, proofs
    hits, links = _apply_linkers(hits, rules)
    return pl.concat([hits, breaches]), pl.concat([links, proofs])


def _apply_linkers(hits: pl.DataFrame, rules: Rules) -> tuple[pl.DataFrame, pl.DataFrame]:
    hits = hits.sort("file", "line", "service", "position", maintain_order=True)
    hits = _dated_by_twin(hits.with_columns(event=pl.int_range(pl.len())))
    all_links = []
    for reason, linker in LINKERS:
        links = _links(linker(hits, rules), reason)
        if reason == _PAGE_REACTION:
            hits = _with_reactions_lowered(hits, links)
        hits = _joined(hits, links)
        all_links.append(links)
    return hits, pl.concat(all_links)


def _links(pairs: pl.DataFrame, reason: str) -> pl.DataFrame:
    pairs = pairs.filter(_event != pl.col("lead")).unique("event", keep="first", maintain_order=True)
    return pairs.with_columns(reason=pl.lit(reason, LINKS["reason"]))


def _joined(hits: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """Moves all hits of each linked event into the event `lead`."""
    return hits.with_columns(_event.replace(links["event"], links["lead"])) if links.height else hits


def _with_reactions_lowered(hits: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """Makes a page's error about a request a warning, so that the request decides how bad the event is."""
    is_reaction = _event.is_in(links["event"].implode()) & (pl.col("rank") == Rank.FAILS)
    rank = pl.when(is_reaction).then(pl.lit(Rank.WARNS.value, pl.Int8)).otherwise("rank")
    return hits.with_columns(rank=rank, is_reaction=is_reaction)


def _dated_by_twin(hits: pl.DataFrame) -> pl.DataFrame:
    """Gives a traceback without a stamp the time of its logged copy, in place of the previous record's."""
    key = ["source", "content_hash", "trace"]
    numbered = hits.filter("has_traceback").with_columns(
        nth=pl.int_range(pl.len()).over("file", "stamped", *key)
    )
    twins = numbered.filter("stamped").unique([*key, "nth"], keep="first").select(*key, "nth", twin=_moment)
    bare = numbered.filter(~pl.col("stamped")).join(twins, [*key, "nth"])
    bare = bare.filter(_moment.is_null() | (pl.col("twin") > _moment))
    if bare.is_empty():
        return hits
    return hits.with_columns(hits["moment"].clone().scatter(bare["event"], bare["twin"]))
