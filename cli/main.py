"""The `lbs` command: global flags, the list of commands, and errors as one line."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from lbs import diagnostics, progress
from lbs.cli import (
    capture,
    catalogue,
    evidence,
    history,
    log,
    log_live,
    log_tools,
    rules,
    suite,
    test,
    workspace,
)
from lbs.cli.common import GLOBALS, group
from lbs.errors import LbsError, explained

app = group(
    "Says whether anything went wrong behind the UI of a test run, what it was, and whether it is new."
)
log.app.add_typer(log_live.app)
log.app.add_typer(log_tools.app)
log.app.command(context_settings={"allow_interspersed_args": False})(capture.run)
app.add_typer(log.app, name="log")
app.add_typer(rules.app, name="rules")
app.add_typer(history.app, name="history")
app.add_typer(test.app, name="test")
app.add_typer(suite.app, name="suite")
app.add_typer(evidence.app, name="evidence")
app.add_typer(catalogue.case, name="case")
app.add_typer(catalogue.trouble, name="trouble")
app.add_typer(catalogue.fixture, name="fixture")
app.add_typer(workspace.env, name="env")
app.add_typer(workspace.app)

_SWITCHES = ("-v", "--verbose")
_VALUED = ("--root", "--log-format")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lbs {version('langbot-log-guard')}")
        raise typer.Exit


@app.callback()
def configure(
    root: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="The workspace. Default: found from here upward."),
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Say on stderr what lbs does.")] = False,
    log_format: Annotated[Literal["text", "json"], typer.Option(help="The format of -v.")] = "text",
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    GLOBALS.root = root
    if verbose:
        diagnostics.enable(as_json=log_format == "json")
    elif sys.stderr.isatty():
        progress.enable()


def _globals_first(arguments: list[str]) -> list[str]:
    """Global flags may stand anywhere before `--`."""
    front: list[str] = []
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif word in _VALUED:
            front += [word, next(words, "")]
        elif word in _SWITCHES or word.partition("=")[0] in _VALUED:
            front.append(word)
        else:
            rest.append(word)
    return front + rest


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(_globals_first(sys.argv[1:]), prog_name="lbs")
    except (LbsError, OSError, UnicodeEncodeError) as error:
        sys.exit(f"ERROR: {_without_secrets(explained(error))}")


def _without_secrets(message: str) -> str:
    """A message may quote a path, an id or a piece of the user's file."""
    from lbs.report.escape import visible
    from lbs.secrecy import Scrubber
    from lbs.workspace import Workspace

    try:
        env = Workspace.open(GLOBALS.root).env
    except (LbsError, OSError):
        env = os.environ
    return visible(Scrubber(env).text(message))
