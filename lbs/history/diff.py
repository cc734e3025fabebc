"""What changed between two runs."""

from collections import Counter

from msgspec.structs import replace

from lbs.history.fingerprints import completed
from lbs.history.novelty import UNREAD
from lbs.history_results import Change, CriterionChange, Diff, Snapshot


def diff(before: Snapshot, after: Snapshot) -> Diff:
    current = {each.fingerprint for each in before.incidents + after.incidents}
    before, after = _comparable(before, current), _comparable(after, current)
    was, now = _counts(before), _counts(after)
    incidents = {each.fingerprint: each for each in reversed(after.incidents + before.incidents)}
    changes = [
        Change(id, incidents[id].severity, incidents[id].title, was[id], now[id]) for id in {**now, **was}
    ]
    earlier, later = ({each.name: each.status for each in side.run.criteria} for side in (before, after))
    return Diff(
        before=before.run,
        after=after.run,
        new=[each for each in changes if not each.before],
        gone=[each for each in changes if not each.after],
        more=[each for each in changes if 0 < each.before < each.after],
        less=[each for each in changes if 0 < each.after < each.before],
        unchanged=[each for each in changes if each.before == each.after],
        criteria=[CriterionChange(name, earlier.get(name), later.get(name)) for name in later | earlier],
        warnings=[
            f"Not all of {run.run_id} is known (guard: {run.guard_status}, {run.incidents_left_out:,} incidents "
            "left out), so what it seems to lack may have been there."
            for run in (before.run, after.run)
            if run.guard_status in UNREAD or run.incidents_left_out
        ],
        skipped=before.skipped or after.skipped,
    )


def _comparable(snapshot: Snapshot, current: set[str]) -> Snapshot:
    pairs = zip(snapshot.incidents, completed(snapshot.incidents), strict=True)
    incidents = [replace(each, fingerprint=today) if today in current else each for each, today in pairs]
    return replace(snapshot, incidents=incidents)


def _counts(snapshot: Snapshot) -> Counter[str]:
    counts: Counter[str] = Counter()
    for incident in snapshot.incidents:
        counts[incident.fingerprint] += incident.count
    return counts
