"""Where each log and incident stands on a run's time axis, in percent."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from lbs.results import SOURCES, Incident, ScanReport

TICKS = 5


@dataclass(frozen=True)
class Span:
    left: float
    width: float


@dataclass(frozen=True)
class Checkpoint:
    number: int
    incident: Incident
    span: Span
    row: int


@dataclass(frozen=True)
class Lane:
    source: str
    logs: list[Span]
    marks: list[Checkpoint]
    rows: int


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    ticks: list[str]
    untimed: int


def timeline(guard: ScanReport, incidents: list[Incident]) -> Timeline | None:
    """None if nothing has a time."""
    logs = [(each.source, _times(each.first_seen, each.last_seen)) for each in guard.sources]
    events = [
        (number, each, _times(each.first_seen, each.last_seen)) for number, each in enumerate(incidents, 1)
    ]
    times = [time for _, pair in logs for time in pair] + [time for _, _, pair in events for time in pair]
    if not times:
        return None
    start = min(times)
    length = max(max(times) - start, timedelta(seconds=TICKS - 1))

    def span(pair: list[datetime]) -> Span:
        return Span(round((pair[0] - start) / length * 100, 2), round((pair[-1] - pair[0]) / length * 100, 2))

    lanes = []
    for source in SOURCES:
        if not any(each.source == source and each.status == "scanned" for each in guard.sources):
            continue
        marks: list[Checkpoint] = []
        read = sorted(time for name, pair in logs if name == source for time in pair)
        for number, incident, pair in events:
            excerpts = (each for sample in incident.samples for each in (sample, *sample.related))
            if pair and any(each.source == source for each in excerpts):
                # The browser may have seen only the last of the backend's many failures.
                own = span([min(max(time, read[0]), read[-1]) for time in pair] if read else pair)
                marks.append(Checkpoint(number, incident, own, _free_row(own, marks)))
        spans = [span(pair) for name, pair in logs if name == source and pair]
        lanes.append(Lane(source, spans, marks, max((mark.row + 1 for mark in marks), default=1)))
    layout = "%H:%M:%S" if length < timedelta(hours=12) else "%m-%d %H:%M"
    ticks = [(start + length * step / (TICKS - 1)).strftime(layout) for step in range(TICKS)]
    return Timeline(lanes, ticks, sum(not pair for *_, pair in events))


def _free_row(span: Span, placed: list[Checkpoint], gap: float = 8, rows: int = 5) -> int:
    """The first row in which the mark covers no other, even at phone width."""
    taken = {
        mark.row
        for mark in placed
        if mark.span.left - gap < span.left + span.width
        and span.left < mark.span.left + mark.span.width + gap
    }
    return min(set(range(rows)) - taken, default=rows - 1)


def _times(*stamps: str | None) -> list[datetime]:
    return [datetime.fromisoformat(stamp) for stamp in stamps if stamp]
