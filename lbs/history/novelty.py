"""Is an incident new, known or returned?"""

from datetime import datetime

import polars as pl

from lbs.history.fingerprints import matched_to
from lbs.history.store import Contents
from lbs.history_results import SavedRun
from lbs.results import Incident, Past

RECENT_RUNS = 20
UNREAD = ("inconclusive", "not_run")


def is_run(run: SavedRun) -> pl.Expr:
    return (pl.col("run_id") == run.run_id) & pl.col("case_id").eq_missing(run.case_id)


def annotate(incidents: list[Incident], run: SavedRun, contents: Contents) -> None:
    """Sets each incident's `history` from the runs before this one, if there are any."""
    started, finished = pl.col("started_at"), pl.col("finished_at")
    before = (started < run.started_at) | ((started == run.started_at) & (finished <= run.finished_at))
    earlier = contents.with_runs(contents.runs.filter(before & ~is_run(run)))
    if earlier.runs.is_empty():
        return
    same_case = pl.col("case_id").eq_missing(run.case_id)
    # A run whose logs were not read says nothing of what was absent.
    recent = earlier.runs.filter(same_case & ~pl.col("guard_status").is_in(UNREAD)).tail(RECENT_RUNS)
    save_ids, latest = recent["save_id"].to_list(), recent["started_at"].max()
    current = [each.fingerprint for each in incidents]
    past = (
        matched_to(earlier.incidents, current)
        .filter(pl.col("fingerprint").is_in(current))
        .sort("started_at")
        .group_by("fingerprint")
        .agg(
            first_seen=started.first(),
            first_run=pl.col("run_id").first(),
            seen_in=pl.col("save_id").filter(pl.col("save_id").is_in(save_ids)).n_unique(),
            in_last=pl.col("save_id").is_in(save_ids[-1:]).any(),
            last_in_case=started.filter(same_case).max(),
        )
        .rows_by_key("fingerprint", named=True, unique=True)
    )
    for incident in incidents:
        if (row := past.get(incident.fingerprint)) is None:
            incident.history = Past("new", None, None, 0, recent.height)
            continue
        went = save_ids and row["last_in_case"] and row["last_in_case"] <= latest and not row["in_last"]

        zone = datetime.fromisoformat(incident.first_seen).tzinfo if incident.first_seen else None
        first_seen = row["first_seen"].astimezone(zone).isoformat()
        incident.history = Past(
            "returned" if went else "known", first_seen, row["first_run"], row["seen_in"], recent.height
        )
