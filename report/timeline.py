"""Places each log and incident of a run on a time axis."""

from datetime import datetime, timedelta

from lbs.report import wording
from lbs.report.document import Block, Extent, Heading, Lane, Mark, Paragraph, Timeline
from lbs.report.escape import counted, line
from lbs.results import SOURCES, Incident, ScanReport

TICKS = 5


def timeline(scan: ScanReport, incidents: list[Incident]) -> list[Block]:
    """Returns the section, which is empty if no incident has a time."""
    logs = [(each.source, _times(each.first_seen, each.last_seen)) for each in scan.sources]
    events = [
        (number, each, _times(each.first_seen, each.last_seen)) for number, each in enumerate(incidents, 1)
    ]
    times = [time for _, pair in logs for time in pair] + [time for _, _, pair in events for time in pair]
    if not any(pair for *_, pair in events):
        return []
    start = min(times)
    length = max(max(times) - start, timedelta(seconds=TICKS - 1))

    def extent(pair: list[datetime]) -> Extent:
        return Extent(
            round((pair[0] - start) / length * 100, 2), round((pair[-1] - pair[0]) / length * 100, 2)
        )

    lanes = []
    for source in SOURCES:
        if not any(each.source == source and each.status == "scanned" for each in scan.sources):
            continue
        marks: list[Mark] = []
        read = sorted(time for name, pair in logs if name == source for time in pair)
        for number, incident, pair in events:
            excerpts = (each for sample in incident.samples for each in (sample, *sample.related))
            if pair and any(each.source == source for each in excerpts):
                # The browser may have seen only the last of the backend's many failures.
                own = extent([min(max(time, read[0]), read[-1]) for time in pair] if read else pair)
                tooltip = f"{line(incident.title, 200)} ({wording.seen(incident)})"
                marks.append(Mark(number, incident.severity, tooltip, own, _free_row(own, marks)))
        covered = [extent(pair) for name, pair in logs if name == source and pair]
        lanes.append(Lane(source, covered, marks, max((mark.row + 1 for mark in marks), default=1)))
    layout = "%H:%M:%S" if length < timedelta(hours=12) else "%m-%d %H:%M"
    ticks = [(start + length * step / (TICKS - 1)).strftime(layout) for step in range(TICKS)]
    blocks: list[Block] = [Heading("Timeline"), Timeline(lanes, ticks)]
    if untimed := sum(not pair for *_, pair in events):
        blocks.append(
            Paragraph(f"Not on the timeline: {counted(untimed, 'incident')} without a time.", quiet=True)
        )
    return blocks


def _free_row(extent: Extent, placed: list[Mark], gap: float = 8, rows: int = 5) -> int:
    """Finds the first row in which the mark covers no other, even at phone width."""
    taken = {
        mark.row
        for mark in placed
        if mark.extent.left - gap < extent.left + extent.width
        and extent.left < mark.extent.left + mark.extent.width + gap
    }
    return min(set(range(rows)) - taken, default=rows - 1)


def _times(*stamps: str | None) -> list[datetime]:
    return [datetime.fromisoformat(stamp) for stamp in stamps if stamp]
