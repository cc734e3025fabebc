"""Choosing a report's format, and showing the report."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lbs import report
from lbs.cli.common import emit
from lbs.results import Report, ScanReport

if TYPE_CHECKING:
    from lbs.report.document import Medium, Page

Format = Annotated[
    report.Format | None,
    typer.Option(help="Default: by the extension of --output, else Markdown, or a short view on a terminal."),
]

_BY_EXTENSION: dict[str, report.Format] = {".json": "json", ".html": "html", ".htm": "html", ".xml": "junit"}


def choose(json: bool, output: Path | None, format: report.Format | None) -> report.Format:
    if json and format not in (None, "json"):
        raise typer.BadParameter(f"--json contradicts --format {format}. Give one of them.")
    if json:
        return "json"
    return format or _BY_EXTENSION.get(output.suffix.lower() if output else "", "markdown")


def show(result: ScanReport | Report, json: bool, output: Path | None, format: report.Format | None) -> None:
    """Prints a run's report, or writes it to `output`."""
    if json or output or format or not sys.stdout.isatty():
        emit(report.render(result, choose(json, output, format), output.parent if output else Path()), output)
    else:
        emit(report.render_terminal(result, **_terminal_settings()))


def show_page(build: "Callable[[Medium], Page]", output: Path | None, format: report.Format | None) -> None:
    """Prints the page that `build` makes for the chosen medium, or writes it to `output`."""
    from lbs.report import markdown, terminal

    if choose(False, output, format) == "html":
        from lbs.report import html

        emit(html.render(build("html")), output)
    elif output or format or not sys.stdout.isatty():
        emit(markdown.render(build("markdown")), output)
    else:
        emit(terminal.render(build("terminal"), **_terminal_settings()))


def _terminal_settings() -> dict[str, Any]:
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return {"colour": colour, "width": shutil.get_terminal_size().columns}
