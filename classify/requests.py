"""Pairs the traceback, the access line, the network entry and the console error of one request."""

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

import polars as pl

from lbs.classify.severity import UNCLAIMED, Rank

_NEAR_RECORDS = 4
_NEIGHBOURS = 8
_WRITERS = 4
_SECOND = 1_000_000


class _Sighting(NamedTuple):
    event: int
    moment: int | None
    stamped: bool
    file: int
    service: str
    position: int
    route: str | None
    http_status: int | None
    request_id: str | None
    # It is an exception that the application raised and survived, and that names no gateway status.
    answers_500: bool
    in_browser: bool


def request_links(hits: pl.DataFrame, near: int) -> pl.DataFrame:
    """Rows of `event` and its `lead`. An event takes at most one sighting from each side of the request."""
    source, status = pl.col("source"), pl.col("http_status")
    on_server = source.is_in(["backend", "frontend"])
    answered = (status >= 400) & ~pl.col("traced")
    refused = ~on_server & pl.col("key").is_not_null() & pl.col("route").is_not_null() & status.is_null()
    causes = on_server & ~answered.fill_null(False)
    # A fault outside any request explains no 5xx. Nor may an event that does not fail hide one.
    hits = hits.filter(~pl.col("background").any().over("event"))
    # A middleware, the server and a proxy may each log the same answer.
    writer = pl.when(answered & (source == "backend")).then(
        pl.concat_str(pl.lit(""), "format", "logger", ignore_nulls=True)
    )
    hits = hits.with_columns(writer=writer.rank("dense").clip(upper_bound=_WRITERS))
    hits = hits.with_columns(pl.col("writer").min().over("event"))
    layers = [
        *((source == "backend") & answered & (pl.col("writer") == each + 1) for each in range(_WRITERS)),
        *((source == side) & (answered | refused) for side in ("frontend", "network", "console")),
    ]
    links: dict[int, int] = {}
    if hits.select(pl.any_horizontal(layers).any()).item():
        # An ERROR line that is merely near a 5xx may be noise that the project has allowed.
        explains = pl.col("claimant") != UNCLAIMED
        known = _sightings(hits.filter(causes, explains, pl.col("rank") <= Rank.FAILS))
        for layer in layers:
            if not (sightings := _sightings(hits.filter(layer))):
                continue
            links |= _pair(sightings, known, near)
            known += [each._replace(event=links.get(each.event, each.event)) for each in sightings]
    return pl.DataFrame(list(links.items()), {"event": pl.Int64, "lead": pl.Int64}, orient="row")


def _sightings(hits: pl.DataFrame) -> list[_Sighting]:
    survived = pl.col("traced") & (pl.col("kind") != "process_crash") & (pl.col("source") == "backend")
    rows = hits.with_columns(
        pl.col("route", "request_id").drop_nulls().first().over("event"),
        answers_500=(survived & ~pl.col("brief").str.contains(r"\b50[234]\b")).all().over("event"),
        in_browser=pl.col("source").is_in(["network", "console"]),
    ).select(_Sighting._fields)
    return list(map(_Sighting._make, rows.iter_rows()))


def _pair(sightings: list[_Sighting], known: list[_Sighting], near: int) -> dict[int, int]:
    """One to one: first by path, then by nearness."""
    links: dict[int, int] = {}
    taken: set[int] = set()
    for by_route in (True, False):
        for by_time in (False, True):
            shelves: dict[object, list[tuple[int, _Sighting]]] = defaultdict(list)
            for each in known:
                if each.event not in taken and (place := _place(each, by_route, by_time)):
                    shelves[place[0]].append((place[1], each))
            for shelf in shelves.values():
                shelf.sort(key=lambda item: item[0])
            for each in sightings:
                if each.event in links or not (place := _place(each, by_route, by_time)):
                    continue
                lead = _take_nearest(
                    shelves.get(place[0], []), place[1], each, taken, near if by_time else None
                )
                if lead is not None:
                    links[each.event] = lead
                    taken.add(lead)
    return links


def _place(sighting: _Sighting, by_route: bool, by_time: bool) -> tuple[object, int] | None:
    """The shelf to look on, and where on it."""
    if by_route and sighting.route is None:
        return None
    route = sighting.route if by_route else None
    if not by_time:
        return (route, sighting.file, sighting.service), sighting.position
    if sighting.moment is None:
        return (route, 0) if by_route else None
    return route, sighting.moment


def _take_nearest(
    shelf: list[tuple[int, _Sighting]], at: int, wanted: _Sighting, taken: set[int], near: int | None
) -> int | None:
    middle = bisect_left(shelf, at, key=lambda item: item[0])
    around = {
        *range(max(middle - _NEIGHBOURS, 0), min(middle + _NEIGHBOURS, len(shelf))),
        *range(min(len(shelf), 1)),
    }
    for index in sorted(around, key=lambda index: (abs(shelf[index][0] - at), index)):
        lead: _Sighting = shelf[index][1]
        if lead.event not in taken and lead.event != wanted.event and _same_request(wanted, lead, near):
            del shelf[index]
            return lead.event
    return None


def _same_request(one: _Sighting, lead: _Sighting, near: int | None) -> bool:
    if one.route and lead.route and one.route != lead.route:
        return False
    if one.request_id and lead.request_id and one.request_id != lead.request_id:
        return False
    # A proxy gives the browser a 502, 503 or 504. Only the path can tie that to an exception.
    if lead.answers_500 and one.in_browser and one.http_status != 500 and not (one.route and lead.route):
        return False
    if one.http_status != lead.http_status and not (
        lead.http_status is None and (one.http_status or 0) >= 500
    ):
        return False
    same_route = bool(one.route and one.route == lead.route)
    if one.moment is None or lead.moment is None or not (one.stamped and lead.stamped):
        if near is None:
            return abs(one.position - lead.position) <= _NEAR_RECORDS
        if same_route and (one.moment is None or lead.moment is None):
            return True
    if one.moment is None or lead.moment is None:
        return False
    # An access line's stamp is cut to the second.
    slack = _SECOND if one.moment % _SECOND == 0 or lead.moment % _SECOND == 0 else 0
    return abs(one.moment - lead.moment) <= (near or 0) * (3 if same_route else 1) + slack
