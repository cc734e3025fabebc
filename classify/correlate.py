"""Joins the hits that tell of one failure into one event, by applying a list of functions that find links."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import polars as pl

from lbs.classify import consequences, duplicates, ids, page_errors, requests
from lbs.classify.severity import Rank
from lbs.frames import nth_of
from lbs.rules.model import Rules
from lbs.tables import LINKS


class Linker(NamedTuple):
    # Takes the graded hits, and returns rows of `event` and `lead`. If an event has several, the first counts.
    find: Callable[[pl.DataFrame, Rules], pl.DataFrame]
    # Why two records that it joined are one event, as `log explain` says it.
    why: str


_PAGE_REACTION, _QUOTED, _PROOF = "page_reaction", "quoted", "proof"
# The order matters: each sees the events that those before it made.
LINKERS = {
    "copy_with_id": Linker(ids.copies, "they are copies of one record, with the same id"),
    "copy": Linker(duplicates.copies, "they are copies of one record"),
    "logged_and_thrown": Linker(page_errors.logged_and_thrown, "the page both logged and threw the error"),
    "framework_report": Linker(page_errors.framework_reports, "a framework reported one error several times"),
    "retry": Linker(duplicates.retries, "they are tries at one thing"),
    "echo_of_traceback": Linker(duplicates.echoes_of_tracebacks, "one repeats the other's exception"),
    "echo_of_rule_hit": Linker(duplicates.echoes_of_rule_hits, "one repeats the other's message"),
    "logged_again": Linker(duplicates.logged_again, "an outer layer logged the failure again"),
    "leads_to": Linker(consequences.by_rule, "a rule says that one leads to the other"),
    "task_id": Linker(ids.tries_of_a_task, "they have the same task id"),
    "request_id": Linker(partial(ids.same_request, name="request_id"), "they have the same request id"),
    "trace_id": Linker(partial(ids.same_request, name="trace_id"), "they have the same trace id"),
    "same_request": Linker(requests.same_request, "they fit one request by path, status and nearness"),
    "same_route": Linker(requests.same_route, "they name the same path at nearly the same time"),
    "run_error": Linker(duplicates.run_errors, "the run's error quotes the logged fault"),
    "failed_start": Linker(
        consequences.failed_starts, "the server gave up starting just after the exception"
    ),
    "exit": Linker(consequences.exits, "the process ended just after the crash"),
    "follows": Linker(consequences.later_messages, "a rule says that one follows from the other"),
    _PAGE_REACTION: Linker(
        requests.page_reactions, "the page's error is about a request that had just failed"
    ),
}
# What these join are the parts of one event. Each part needs its own declaration; see `classify.parts`.
LOOSE_LINKERS = {
    _QUOTED: Linker(
        consequences.quoted_causes, "one service quotes the error that the other had just logged"
    ),
    "failed_call": Linker(
        consequences.failed_calls, "one service's exception names the URL that the other failed on"
    ),
    "line_with_id": Linker(ids.lines_of_a_request, "they have the same request, trace or task id"),
}
_WHY = {name: each.why for name, each in (LINKERS | LOOSE_LINKERS).items()}
_WHY[_PROOF] = "one proves the breach of a rule that the other shows"
_moment, _event = pl.col("moment"), pl.col("event")


def correlate(hits: pl.DataFrame, rules: Rules) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns the hits with the numbers of their `event` and its `whole`, and the `links` table that says why they were joined."""
    # Files are numbered by their content, so that the order in which they were named changes nothing.
    paths = hits.group_by("path").agg(pl.col("timestamp").min()).sort("timestamp", "path", nulls_last=True)
    texts = pl.when("has_traceback").then(consequences.searched_text)
    hits = hits.with_columns(
        file=pl.col("path").replace_strict(paths["path"], range(paths.height), return_dtype=pl.Int64),
        service=pl.col("service").fill_null(""),
        moment=pl.col("timestamp").dt.epoch("us"),
        is_remote_failure=pl.col("has_traceback") & texts.str.contains(rules.any_hint("remote-failure")),
        is_reaction=page_errors.is_note(rules) if "console" in hits["source"] else False,
        is_cause=False,
    )
    breaches = hits.filter(pl.col("breach").is_not_null())
    if breaches.is_empty():
        return _apply_linkers(hits, rules)
    # A breach and its proof are one event, and nothing else joins them.
    numbers = hits.height + pl.int_range(pl.len())
    breaches = breaches.with_columns(event=numbers, hit=numbers)
    proofs = _links(breaches.select("event", lead=_event.min().over("rule_id", "breach")))
    proofs = proofs.with_columns(reason=pl.lit(_PROOF))
    breaches, hits = (
        _joined(breaches, proofs).with_columns(whole="event"),
        hits.filter(pl.col("breach").is_null()),
    )
    if hits.is_empty():
        return breaches, proofs
    hits, links = _apply_linkers(hits, rules)
    return pl.concat([hits, breaches]), pl.concat([links, proofs])


def why_joined(links: pl.DataFrame, hit: int, others: list[int]) -> list[str]:
    """Says for each other hit of an event which link finally brought it together with this one."""
    moves = {event: (order, lead, reason) for order, (event, lead, reason) in enumerate(links.iter_rows())}

    def moves_of(event: int) -> set[tuple[int, int, str]]:
        found = set()
        while event in moves and moves[event] not in found:
            found.add(moves[event])
            event = moves[event][1]
        return found

    return [_WHY[max(moves_of(hit) ^ moves_of(other))[2]] for other in others]


def _apply_linkers(hits: pl.DataFrame, rules: Rules) -> tuple[pl.DataFrame, pl.DataFrame]:
    hits = ids.with_short_ids_completed(hits).sort("file", "line", "service", "position", maintain_order=True)
    hits = _dated_by_twin(hits.with_columns(event=pl.int_range(pl.len()), hit=pl.int_range(pl.len())))
    all_links = [LINKS.to_frame()]
    for reason, linker in (LINKERS | LOOSE_LINKERS).items():
        if reason == _QUOTED:
            hits = hits.with_columns(part="event")
        # A lone hit has nothing to join.
        if hits.height == 1 or (found := linker.find(hits, rules)).is_empty():
            continue
        links = ids.kept_apart(_links(found), hits)
        if reason == _PAGE_REACTION:
            hits = _with_reactions_lowered(hits, links)
        elif reason == _QUOTED:
            hits = hits.with_columns(is_cause=_event.is_in(links["event"].implode()))
        hits = _joined(hits, links)
        all_links.append(links.with_columns(reason=pl.lit(reason)))
    return hits.with_columns(whole="event", event="part").drop("part"), pl.concat(all_links)


def _links(pairs: pl.DataFrame) -> pl.DataFrame:
    """Keeps one lead for each event. Where that lead joins a third event, the event joins the third too."""
    moves = _event != pl.col("lead")
    links = pairs.filter(moves).unique("event", keep="first", maintain_order=True)
    for _ in range(links.height.bit_length()):
        if not links["lead"].is_in(links["event"].implode()).any():
            break
        links = links.with_columns(pl.col("lead").replace(links["event"], links["lead"])).filter(moves)
    return links


def _joined(hits: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """Moves all hits of each linked event into the event `lead`."""
    return hits.with_columns(_event.replace(links["event"], links["lead"])) if links.height else hits


def _with_reactions_lowered(hits: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """Makes a page's error about a request a warning, so that the request decides how bad the event is."""
    is_reaction = _event.is_in(links["event"].implode()) & (pl.col("rank") == Rank.FAILS)
    rank = pl.when(is_reaction).then(pl.lit(Rank.WARNS.value, pl.Int8)).otherwise("rank")
    return hits.with_columns(rank=rank, is_reaction=is_reaction | pl.col("is_reaction"))


def _dated_by_twin(hits: pl.DataFrame) -> pl.DataFrame:
    """Gives a traceback without a stamp the time of its logged copy, in place of the previous record's."""
    key = ["source", "content_hash", "trace"]
    tracebacks = hits.select(*key, "file", "stamped", "moment", "event").filter(hits["has_traceback"])
    if tracebacks["stamped"].n_unique() < 2:
        return hits
    numbered = tracebacks.with_columns(nth=nth_of("file", "stamped", *key))
    twins = numbered.filter("stamped").unique([*key, "nth"], keep="first").select(*key, "nth", twin=_moment)
    bare = numbered.filter(~pl.col("stamped")).join(twins, [*key, "nth"])
    bare = bare.filter(_moment.is_null() | (pl.col("twin") > _moment))
    if bare.is_empty():
        return hits
    return hits.with_columns(hits["moment"].clone().scatter(bare["event"], bare["twin"]))
