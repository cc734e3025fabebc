"""Chooses the format of what a command says, and prints it or writes it to `--output`."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import typer

from lbs import report
from lbs.cli.invocation import current_invocation, open_workspace
from lbs.files import is_stream, read_text, write_text
from lbs.report.escape import inert_json, line, visible

if TYPE_CHECKING:
    from lbs.report.document import Medium, Page
    from lbs.workspace.project import Workspace


def to_json(value: object) -> str:
    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:  # It holds a name or a variable that is no UTF-8.
        data = dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace")
    return inert_json(msgspec.json.format(data, indent=2).decode()) + "\n"


def emit(text: str, output: Path | None = None) -> None:
    """Prints the text, or writes it to `output` and prints that path."""
    if output:
        workspace = current_invocation().workspace
        write_text(output, text, workspace.logs if workspace else ())
        announce(output)
    else:
        sys.stdout.write(text)


def announce(output: Path) -> None:
    """Prints the path of a written file. A stream may be stdout itself, where the path would spoil the data."""
    if not is_stream(output):
        sys.stdout.write(f"{output.absolute()}\n")


def choose(json: bool, output: Path | None, format: report.Format | None) -> report.Format:
    if json and format not in (None, "json"):
        raise typer.BadParameter(f"--json contradicts --format {format}. Give one of them.")
    if json:
        return "json"
    return format or report.format_of(output)


def show_page(build: "Callable[[Medium], Page]", output: Path | None, format: report.Format | None) -> None:
    """Prints the page that `build` makes for the chosen medium, or writes it to `output`."""
    from lbs.report import markdown, terminal

    if choose(False, output, format) == "html":
        from lbs.report import html

        emit(html.render(build("html")), output)
    elif output or format or not sys.stdout.isatty():
        emit(markdown.render(build("markdown")), output)
    else:
        emit(terminal.render(build("terminal"), **terminal_settings()))


def show_answer(answer: Any, build: "Callable[[Any], Page]", json: bool, output: Path | None) -> None:
    """Prints the answer to a query, redacted, as JSON or as the page that `build` makes of it."""
    chosen, answer = choose(json, output, None), open_workspace().redactor.texts(answer)
    if chosen == "json":
        emit(to_json(answer), output)
    else:
        require_format(chosen, "markdown")
        show_page(lambda _: build(answer), output, None)


def require_format(chosen: str, *offered: str) -> None:
    if chosen not in offered:
        raise typer.BadParameter(f"This command does not write {chosen}. End --output in .md or .json.")


def terminal_settings() -> dict[str, Any]:
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return {"colour": colour, "width": shutil.get_terminal_size().columns}


def print_template(
    workspace: "Workspace", template: str, data: Any, json: bool, output: Path | None = None
) -> None:
    """Prints the data, redacted, as JSON or through a template of `lbs/qa/templates`."""
    from lbs.qa.text import markdown

    data = workspace.redactor.data(data)
    emit(to_json(data) if json or (output and output.suffix == ".json") else markdown(template, data), output)


def print_rows(workspace: "Workspace", rows: Iterable[Iterable[object]], output: Path | None = None) -> None:
    cells = workspace.redactor.data([[str(cell) for cell in row] for row in rows])
    emit("".join("\t".join(line(cell, 10_000) for cell in row) + "\n" for row in cells), output)


def print_file(workspace: "Workspace", path: Path) -> None:
    emit(visible(workspace.redactor.data(read_text(path))))
