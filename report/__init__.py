"""Turns results into text. `document` describes how pages and their renderers fit together."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from lbs.report.escape import inert_json, without_ci_commands
from lbs.results import Report, ScanReport

if TYPE_CHECKING:
    from lbs.report.document import Medium, Page

Format = Literal["json", "markdown", "html", "junit", "brief"]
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
    if format == "brief":
        from lbs.report import brief

        return brief.render(result)
    if format == "html":
        from lbs.report import html

        return html.render(page_of(result, "html", folder))
    from lbs.report import markdown

    return without_ci_commands(markdown.render(page_of(result, "markdown")))


def render_terminal(result: ScanReport | Report, *, colour: bool, width: int) -> str:
    """Writes the short view of a run's report, which is about one screen long."""
    from lbs.report import terminal

    # Wrapping may move log text to the start of a line.
    return without_ci_commands(terminal.render(page_of(result, "terminal"), colour=colour, width=width))


def page_of(result: ScanReport | Report, medium: "Medium", folder: Path = Path()) -> "Page":
    from lbs.report.heading import with_command_failure
    from lbs.report.run_page import run_page

    scan = result if isinstance(result, ScanReport) else result.log_guard
    return with_command_failure(run_page(result, medium, folder), scan.command_failure)
