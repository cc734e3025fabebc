"""A case's window covers its set-up cases. What those declared and provoked must not fail it a second time."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from lbs.ingest.names import family_of
from lbs.locating import locate
from lbs.qa.runs import Excused
from lbs.request import Request
from lbs.schemas import Guard
from lbs.workspace import Workspace


def excused_in(guard: Guard) -> list[Excused]:
    return [
        Excused(each.fingerprint, each.count, each.samples[0].path)
        for each in guard.incidents
        if each.excused_by and each.samples
    ]


def inheriting(workspace: Workspace, request: Request, excused: list[Excused]) -> Request:
    """Only where the scan meets those very events. Otherwise the count would go to the case's own faults."""
    if not excused or request.since or request.until or request.tail_lines:
        return request
    read = {file.family for file in locate(workspace, request)[0]}
    counts: Counter[str] = Counter()
    for each in excused:
        if family_of(Path(each.path)) in read:
            counts[each.fingerprint] += each.count
    return replace(request, excused_in_setup=counts)
