"""A result as text, in each format."""

from importlib import import_module
from pathlib import Path
from typing import Literal

import msgspec

from lbs.report.escape import inert_json, line, visible
from lbs.results import Incident, Report, ScanReport

Format = Literal["json", "markdown", "html", "junit"]


def render_incident(incident: Incident) -> str:
    """One incident, whole, as plain text for a terminal or a pipe."""
    sample = incident.samples[0]
    facts = {
        "Root cause": incident.root_cause,
        "Place": incident.location,
        "Log": f"{sample.path}:{sample.line}",
    }
    rows = [f"{incident.severity.upper()} {line(incident.title)}"]
    rows += [f"  {name}: {line(text)}" for name, text in facts.items() if text]
    rows += [f"  | {each}" for each in visible(sample.text).split("\n")]
    return "\n".join(rows) + "\n\n"


def render(result: ScanReport | Report, format: Format, folder: Path = Path()) -> str:
    """`folder` is where the report will lie, for the links in it."""
    if format == "json":
        return inert_json(msgspec.json.format(msgspec.json.encode(result), indent=2).decode()) + "\n"
    renderer = import_module(f"lbs.report.{format}")
    text: str = renderer.render(result, folder) if format == "html" else renderer.render(result)
    return text
