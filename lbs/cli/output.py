"""Choosing a report's format, and showing the report."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from lbs import report
from lbs.cli.common import emit
from lbs.report import tables
from lbs.results import Report, ScanReport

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
    if json or output or format or not sys.stdout.isatty():
        emit(report.render(result, choose(json, output, format), output.parent if output else Path()), output)
        return
    from lbs.report import terminal

    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    emit(terminal.render(result, colour=colour, width=shutil.get_terminal_size().columns))


def show_page(page: list[tables.Section], output: Path | None, format: report.Format | None) -> None:
    if output or format or not sys.stdout.isatty():
        emit(tables.markdown(page), output)
    else:
        tables.print_to_terminal(page)
