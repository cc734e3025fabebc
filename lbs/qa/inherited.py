"""A case's window covers its set-up cases. What those declared and provoked must not fail it a second time."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from lbs.ingest.names import family_of
from lbs.qa.runs import Excused
from lbs.results import ScanReport
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace


def excused_in(guard: ScanReport) -> list[Excused]:
    return [
        Excused(each.fingerprint, each.count, each.samples[0].path)
        for each in guard.incidents
        if each.excused_by and each.samples
    ]


def inheriting(workspace: Workspace, request: ScanOptions, excused: list[Excused]) -> ScanOptions:
    """Only where the scan meets those very events. Otherwise the count would go to the case's own faults."""
    if not excused or request.since or request.until or request.tail_lines:
        return request
    read = {file.family for file in locate(workspace, request)[0]}
    counts: Counter[str] = Counter()
    for each in excused:
        if family_of(Path(each.path)) in read:
            counts[each.fingerprint] += each.count
    return replace(request, excused_in_setup=counts)
