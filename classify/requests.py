"""Links the traceback, the access line, the network entry and the console error of one request."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from heapq import merge
from itertools import chain, compress, islice
from operator import itemgetter
from typing import NamedTuple

import polars as pl

from lbs.classify.duplicates import NEAR, paired
from lbs.classify.severity import NO_RULE, Rank
from lbs.frames import group
from lbs.rules.model import Rules, to_polars_regex, union
from lbs.tables import NO_LINKS

_NEAR_RECORDS = 4
_NEIGHBOURS = 8
_WRITERS = 8
_SECOND = 1_000_000
_COLUMNS = (
    *("event", "moment", "stamped", "file", "service", "position", "route", "http_status", "request_id"),
    *("trace_id", "source", "has_traceback", "key", "kind", "rank", "rule_id", "message_head"),
    *("service_name", "format", "logger"),
)
_rule_id, _kind, _moment = map(pl.col, ("rule_id", "kind", "moment"))
# A proxy's error only says that the backend failed, and not why.
_explains_nothing = (_rule_id == NO_RULE) | (_kind == "upstream_failure")


class _Record(NamedTuple):
    """A hit that may belong to a request."""

    event: int
    moment: int | None
    stamped: bool
    file: int
    service: str
    position: int
    route: str | None
    http_status: int | None
    request_id: str | None
    trace_id: str | None
    # It is an exception that the application raised and survived, and that names no gateway status.
    answers_500: bool
    in_browser: bool


def same_request(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links the records of one request. An event takes at most one from each side of the request."""
    source, status = pl.col("source"), pl.col("http_status")
    on_server = source.is_in(["backend", "frontend"])
    answered = (status >= 400) & ~pl.col("has_traceback")
    refused = ~on_server & pl.col("key").is_not_null() & pl.col("route").is_not_null() & status.is_null()
    causes = on_server & ~answered.fill_null(False)
    # A fault outside any request explains no 5xx, nor does one whose request then went well.
    # Nor may an event that does not fail hide one.
    in_task = pl.col("task_id").is_not_null() & pl.col("request_id").is_null()
    survived = pl.col("is_caught") & pl.col("before_success") & pl.col("route").is_null()
    survived &= ~(status >= 500).any().over("event")
    hits = hits.select(*_COLUMNS, apart=pl.col("background") | in_task | survived)
    hits = hits.filter(~pl.col("apart").any().over("event"))
    # A middleware, the server and a proxy may each log the same answer.
    # The replicas of a service, often told apart by a number, log separate requests.
    service = pl.col("service_name").str.replace_all("[0-9]+", "")
    writer = pl.when(answered & (source == "backend")).then(
        pl.concat_str(service, "format", "logger", ignore_nulls=True)
    )
    hits = hits.with_columns(writer=writer.rank("dense").clip(upper_bound=_WRITERS))
    layers = [
        *((source == "backend") & answered & (pl.col("writer") == each + 1) for each in range(_WRITERS)),
        *((source == side) & (answered | refused) for side in ("frontend", "network", "console")),
    ]
    links: dict[int, int] = {}
    present = hits.select(each.any().alias(str(number)) for number, each in enumerate(layers)).row(0)
    if any(present):
        # An ERROR line that is merely near a 5xx may be noise that the project has allowed.
        explains = ~_explains_nothing
        known = _described(hits.filter(causes, explains, pl.col("rank") <= Rank.FAILS))
        for layer in compress(layers, present):
            rows = _described(hits.filter(layer))
            links |= _pair(_moved(rows, links), known)
            known = pl.concat([known, _moved(rows, links)])
    return pl.DataFrame(list(links.items()), NO_LINKS.schema, orient="row")


def same_route(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links an ERROR line, such as a proxy's, to the 5xx beside it whose path it names."""
    hits = hits.select(_COLUMNS).filter(pl.col("route").is_not_null(), _moment.is_not_null())
    alone = _explains_nothing & ~pl.col("event").is_in(hits.filter(~_explains_nothing)["event"].implode())
    if (followers := hits.filter(alone).select("event", "route", "moment", "request_id")).is_empty():
        return NO_LINKS
    leaders = hits.filter(pl.col("http_status") >= 500).select("route", "moment", "request_id", lead="event")
    links = followers.sort("moment").join_asof(
        leaders.sort("moment"),
        on="moment",
        by="route",
        strategy="nearest",
        tolerance=NEAR,
        check_sortedness=False,
    )
    one_request = (pl.col("request_id") == pl.col("request_id_right")).fill_null(True)
    # A proxy stamps in whole seconds, so nearness cannot tell its requests apart. Their order can.
    columns = ("event", "moment", "service_name", pl.col("route").alias("phrase"))
    in_order = paired(
        *(
            hits.filter(side).select(columns).unique("event", keep="first", maintain_order=True)
            for side in (alone & (_kind == "upstream_failure"), pl.col("http_status") > 500)
        )
    )
    return pl.concat(
        [each.select("event", "lead") for each in (in_order, links.drop_nulls("lead").filter(one_request))]
    )


def page_reactions(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links what a page logs about a request that has just failed. Its other errors stay separate faults."""
    hits = hits.filter(pl.col("source").is_in(["console", "network"]), _moment.is_not_null()).sort("moment")
    if hits.is_empty():
        return NO_LINKS
    status, first_line = pl.col("http_status"), pl.col("first_line")
    unanswered = (
        _kind.is_in(["backend_unreachable", "optional_service_failure"]) & pl.col("key").is_not_null()
    )
    is_request = (status >= 400).fill_null(False) | unanswered
    without_rule = (_rule_id == NO_RULE) | (_kind == "troubleshooting_pattern")
    patterns = rules.hints("follow-up")
    named_statuses = (
        group(first_line.str.extract_groups(to_polars_regex(each)), each, "status") for each in patterns
    )
    followers = hits.filter(~is_request, _kind != "secret_leak").with_columns(
        named_status=pl.coalesce(*named_statuses, None).cast(pl.Int64),
        rejected=first_line.str.contains(union(patterns)),
    )
    named_status, rejected, fails = pl.col("named_status"), pl.col("rejected"), pl.col("rank") <= Rank.FAILS
    vague = without_rule & first_line.str.contains(rules.any_hint("fetch-error"))
    # A request that only warns takes an error that names its status or its kind of failure, and that was caught.
    pairings: tuple[tuple[pl.Expr, pl.Expr, list[str]], ...] = (
        (rejected & named_status.is_not_null() & without_rule, is_request, ["named_status"]),
        (rejected & (named_status >= 500), is_request, ["named_status"]),
        ((rejected & named_status.is_null()) | vague, is_request & fails, []),
        (rejected & named_status.is_null() & without_rule, unanswered, []),
    )
    named_path = first_line.str.extract(r"(?:^|[ '\x22(])(/[A-Za-z][A-Za-z0-9_/-]*)")
    names_other_path = ~pl.col("route").str.contains(named_path, literal=True).fill_null(True)
    links = [NO_LINKS]
    # The pages of different tests are different services.
    for follows, leads, by in pairings:
        leaders = hits.filter(leads).select("moment", "service", "route", lead="event", named_status=status)
        found = followers.filter(follows).select("event", "moment", "service", "named_status", "first_line")
        found = found.join_asof(
            leaders,
            on="moment",
            by=["service", *by],
            strategy="nearest",
            tolerance=NEAR,
            check_sortedness=False,
        )
        links.append(found.drop_nulls("lead").filter(~names_other_path).select("event", "lead"))
    return pl.concat(links)


def _described(hits: pl.DataFrame) -> pl.DataFrame:
    """Returns the columns of `_Record`."""
    survived = pl.col("has_traceback") & (pl.col("kind") != "process_crash") & (pl.col("source") == "backend")
    head = pl.when(survived).then("message_head")
    return hits.with_columns(
        pl.col("route", "request_id", "trace_id").drop_nulls().first().over("event"),
        answers_500=(survived & ~head.str.contains(r"\b50[234]\b")).all().over("event"),
        in_browser=pl.col("source").is_in(["network", "console"]),
    ).select(_Record._fields)


def _moved(rows: pl.DataFrame, links: dict[int, int]) -> pl.DataFrame:
    return rows.with_columns(pl.col("event").replace(links)) if links else rows


def _apart_from(rows: pl.DataFrame, others: pl.DataFrame) -> list[_Record]:
    """Leaves out the events that both have. Those were joined before, by an id or as copies."""
    own = rows.filter(~pl.col("event").is_in(others["event"].implode()))
    return list(map(_Record._make, own.iter_rows()))


def _pair(new_rows: pl.DataFrame, known_rows: pl.DataFrame) -> dict[int, int]:
    """Pairs each record with at most one known event: first by path, then by nearness."""
    links: dict[int, int] = {}
    taken: set[int] = set()
    records = _apart_from(new_rows, known_rows)
    known = _apart_from(known_rows, new_rows) if records else []
    for by_route in (True, False):
        for by_time in (False, True):
            records = [each for each in records if each.event not in links and each.event not in taken]
            entries: dict[object, list[tuple[int, _Record]]] = defaultdict(list)
            for each in known if records else ():
                if each.event not in taken and (place := _place(each, by_route, by_time)):
                    entries[place[0]].append((place[1], each))
            buckets = {name: _Bucket(own, taken) for name, own in entries.items()}
            for each in records:
                place = _place(each, by_route, by_time)
                if each.event in links or not place or place[0] not in buckets:
                    continue
                for lead in buckets[place[0]].around(place[1]):
                    if _may_pair(each, lead, NEAR if by_time else None):
                        links[each.event] = lead.event
                        taken.add(lead.event)
                        break
    return links


class _Bucket:
    """Records in the order of their places. Those of `taken` events are skipped at almost no cost."""

    def __init__(self, entries: list[tuple[int, _Record]], taken: set[int]) -> None:
        entries.sort(key=itemgetter(0))
        self._places, self._records = [each[0] for each in entries], [each[1] for each in entries]
        self._taken = taken
        self._shortcuts: dict[int, dict[int, int]] = {-1: {}, 1: {}}

    def around(self, place: int) -> Iterator[_Record]:
        """Yields a few free records, the nearest first, and then the earliest, whose time may be unknown."""
        middle = bisect_left(self._places, place)
        sides = (
            islice(self._free(start, step), _NEIGHBOURS) for start, step in ((middle - 1, -1), (middle, 1))
        )
        nearest = merge(*sides, key=lambda index: abs(self._places[index] - place))
        return (self._records[index] for index in chain(nearest, islice(self._free(0, 1), 1)))

    def _free(self, index: int, step: int) -> Iterator[int]:
        shortcuts, size = self._shortcuts[step], len(self._records)
        while True:
            passed = []
            while 0 <= index < size and self._records[index].event in self._taken:
                passed.append(index)
                index = shortcuts.get(index, index + step)
            shortcuts |= dict.fromkeys(passed, index)
            if not 0 <= index < size:
                return
            yield index
            index += step


def _place(record: _Record, by_route: bool, by_time: bool) -> tuple[object, int] | None:
    """Returns the bucket to search, and the record's place in that bucket's order."""
    if by_route and record.route is None:
        return None
    route = record.route if by_route else None
    if not by_time:
        return (route, record.file, record.service), record.position
    if record.moment is None:
        return (route, 0) if by_route else None
    return route, record.moment


def _may_pair(one: _Record, lead: _Record, near: int | None) -> bool:
    if one.route and lead.route and one.route != lead.route:
        return False
    if one.request_id and lead.request_id and one.request_id != lead.request_id:
        return False
    if one.trace_id and lead.trace_id and one.trace_id != lead.trace_id:
        return False
    # A proxy gives the browser a 502, 503 or 504. Only the path can tie that to an exception.
    if lead.answers_500 and one.in_browser and one.http_status != 500 and not (one.route and lead.route):
        return False
    if one.http_status != lead.http_status and not (
        lead.http_status is None and (one.http_status or 0) >= 500
    ):
        return False
    on_one_route = bool(one.route and one.route == lead.route)
    if one.moment is None or lead.moment is None or not (one.stamped and lead.stamped):
        if near is None:
            return abs(one.position - lead.position) <= _NEAR_RECORDS
        if on_one_route and (one.moment is None or lead.moment is None):
            return True
    if one.moment is None or lead.moment is None:
        return False
    # An access line's stamp is cut to the second.
    slack = _SECOND if one.moment % _SECOND == 0 or lead.moment % _SECOND == 0 else 0
    return abs(one.moment - lead.moment) <= (near or 0) * (3 if on_one_route else 1) + slack
