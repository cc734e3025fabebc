"""What all commands share: the global flags, and where output goes."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from lbs.files import write_text

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Output = Annotated[Path | None, typer.Option(help="Write to this file, and print its path.")]


@dataclass
class _Globals:
    root: Path | None = None


GLOBALS = _Globals()


def group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )


def to_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode() + "\n"


def emit(text: str, output: Path | None = None) -> None:
    if output:
        write_text(output, text)
        text = f"{output.absolute()}\n"
    sys.stdout.write(text)
