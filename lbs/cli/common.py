"""What all commands share: the global flags, and where output goes."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from lbs.files import is_stream, write_text

if TYPE_CHECKING:
    from lbs.workspace.project import Workspace

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Output = Annotated[Path | None, typer.Option(help="Write to this file, and print its path.")]


@dataclass
class _Globals:
    root: Path | None = None
    workspace: "Workspace | None" = None


GLOBALS = _Globals()


def open_workspace() -> "Workspace":
    """Each call reads the files anew, and keeps the secrets that this command has found."""
    from lbs.workspace.project import Workspace

    GLOBALS.workspace = GLOBALS.workspace.reloaded() if GLOBALS.workspace else Workspace.open(GLOBALS.root)
    return GLOBALS.workspace


def group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )


def to_json(value: object) -> str:
    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:  # It holds a name or a variable that is no UTF-8.
        data = json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace")
    return msgspec.json.format(data, indent=2).decode() + "\n"


def emit(text: str, output: Path | None = None) -> None:
    if output:
        write_text(output, text, GLOBALS.workspace.logs if GLOBALS.workspace else ())
        announce(output)
    else:
        sys.stdout.write(text)


def announce(output: Path) -> None:
    """Prints the path of a written file. A stream may be stdout itself, where the path would spoil the data."""
    if not is_stream(output):
        sys.stdout.write(f"{output.absolute()}\n")
