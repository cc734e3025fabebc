"""Builds the short pages that quote one log record, for `log watch` and `log explain`."""

from collections.abc import Iterator, Mapping
from typing import Any

from lbs.report.document import Line, Page, Verbatim
from lbs.report.escape import visible
from lbs.results import Incident


def incident_page(incident: Incident) -> Page:
    sample = incident.samples[0]
    facts = {
        "Root cause": incident.root_cause,
        "Place": incident.location,
        "Log": f"{sample.path}:{sample.line}",
    }
    lines = [Line(incident.title, f"{incident.severity.upper()} ")]
    lines += [Line(text, f"  {name}: ") for name, text in facts.items() if text]
    return Page(incident.title, [*lines, Verbatim(sample.text, quoted=True), Line("")])


def explanation_page(explanation: Mapping[str, Any]) -> Page:
    """`explanation` is the JSON of `lbs log explain`."""
    fields = dict(explanation["record"])
    title = f"{fields.pop('path')}:{fields.pop('line')}-{fields.pop('end_line')}"
    message = fields.pop("message")
    lines = [title, f"format: {explanation['format'] or 'none, so it has no header'}"]
    lines += [f"{name}: {value}" for name, value in fields.items() if value]
    lines += [explanation["note"]] if explanation["note"] else []
    lines += [text for event in explanation["events"] for text in _event_lines(event)]
    entry = []
    if learned := explanation["learned"]:
        advice = "This layout was learned from the log. To correct it, save it as a file for --rules:"
        entry = [Line(""), Line(advice), Line("")]
        # As a line's prefix, the text keeps its indent and its length.
        entry += [Line("", visible(each)) for each in learned.split("\n")]
    return Page(title, [*map(Line, lines), Line(""), Verbatim(message, quoted=True), *entry])


def _event_lines(event: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"matched: {each['kind']}, by {each['by']}; {each['effect']}" for each in event["matches"])
    yield from (
        f"set aside: rule {name}; another rule or a traceback says more" for name in event["set_aside"]
    )
    if excuse := event["excused_by"]:
        yield f"excused by: {excuse['match']} ({excuse['origin']}) {excuse['reason']}"
    for place, why in zip(event["same_event"], event["joined_because"], strict=True):
        yield f"same event: {place}, because {why}"
    if event["severity"]:
        yield f"incident: {event['fingerprint']}, {event['severity']}"
