"""Keeps two runs apart that would get the same name, as folders called `logs` or `latest` do."""

import hashlib
import os
import re

import polars as pl

from lbs.history.snapshots import saved_runs
from lbs.history.store import Contents
from lbs.history_results import SavedRun, Snapshot


def unique_name(snapshot: Snapshot, contents: Contents, *, dated: bool) -> str:
    """The name under which this very run is saved already, else one that no other run of its case has.

    A run that is not `dated` has no time of its own, so its start is only when it was reported.
    """
    run = snapshot.run
    runs = contents.runs.filter(
        pl.col("run_id").str.starts_with(run.run_id), pl.col("case_id").eq_missing(run.case_id)
    )
    found = {each.fingerprint for each in snapshot.incidents}
    for saved, save_id in zip(saved_runs(runs), runs["save_id"], strict=True):
        if re.fullmatch(r"(-[0-9a-f]{8})?", saved.run_id.removeprefix(run.run_id)):
            same_incidents = found == set(contents.incidents.filter(save_id=save_id)["fingerprint"])
            if _is_same(run, saved, dated, same_incidents):
                return saved.run_id
    if run.run_id not in runs["run_id"]:
        return run.run_id
    origin = ascii((os.path.realpath(run.evidence_dir or ""), run.started_at, run.finished_at, sorted(found)))
    return f"{run.run_id}-{hashlib.sha256(origin.encode()).hexdigest()[:8]}"


def _is_same(run: SavedRun, saved: SavedRun, dated: bool, same_incidents: bool) -> bool:
    here, there = run.evidence_dir, saved.evidence_dir
    same_times = (run.started_at, run.finished_at) == (saved.started_at, saved.finished_at)
    if here and there and os.path.realpath(here) == os.path.realpath(there):
        overlap = run.started_at < saved.finished_at and saved.started_at < run.finished_at
        return (overlap or run.started_at == saved.started_at) if dated else same_incidents
    if not there:  # A scan may have been saved without its folder.
        return same_times if dated else same_incidents
    # The folder was moved, or copied under an id that does not come from its name.
    own_id = not run.run_id.endswith(os.path.basename(os.path.realpath(here or there)))
    return same_times and (own_id or (same_incidents and not os.path.exists(there)))
