"""Turns results into text. `document` describes how pages and their renderers fit together."""

from pathlib import Path
from typing import Literal

import msgspec

from lbs.report.escape import inert_json
from lbs.results import Report, ScanReport

Format = Literal["json", "markdown", "html", "junit"]
_BY_EXTENSION: dict[str, Format] = {".json": "json", ".html": "html", ".htm": "html", ".xml": "junit"}


def format_of(output: Path | None) -> Format:
    """Returns the format that a file's extension asks for."""
    return _BY_EXTENSION.get(output.suffix.lower() if output else "", "markdown")


def render(result: ScanReport | Report, format: Format, folder: Path = Path()) -> str:
    """Writes a run's report. Links in it are relative to `folder`, where the report will be stored."""
    # Each format is imported on demand, because imports are most of the time of a small scan.
    if format == "json":
        return inert_json(msgspec.json.format(msgspec.json.encode(result), indent=2).decode()) + "\n"
    if format == "junit":
        from lbs.report import junit

        return junit.render([result])
    from lbs.report.run_page import run_page

    if format == "html":
        from lbs.report import html

        return html.render(run_page(result, "html", folder))
    from lbs.report import markdown

    return markdown.render(run_page(result, "markdown"))


def render_terminal(result: ScanReport | Report, *, colour: bool, width: int) -> str:
    """Writes the short view of a run's report, which is about one screen long."""
    from lbs.report import terminal
    from lbs.report.run_page import run_page

    return terminal.render(run_page(result, "terminal"), colour=colour, width=width)
