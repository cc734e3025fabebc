"""The `lbs` command: global flags, the list of commands, and errors as one line."""

import atexit
import gc
import os
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from lbs import diagnostics, progress
from lbs.cli import streams
from lbs.cli.invocation import current_invocation, new_invocation, open_workspace
from lbs.cli.options import group
from lbs.errors import LbsError, LbsWarning, explained

# Each first word has a module of its name in lbs.cli. The commands without one are in `workspace`.
_FIRST_WORDS = ("log", "rules", "history", "test", "suite", "evidence", "case", "trouble", "fixture", "env")
# These words are whole commands, so their modules' apps are added without a name.
_SINGLE_WORDS = ("check",)
_EVERYDAY = ("check", "log", "history", "init")
_ABOUT = """Finds faults in the logs of a test run, and names the test that caused each one.

\b
Run your tests and check the log:  lbs check --log server.log -- pytest
Check a log that you already have: lbs log scan --log server.log
Run a server and check its output: lbs log run -- python app.py
"""
_SWITCHES = ("-v", "--verbose")
_VALUED = ("--root", "--log-format")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lbs {version('langbot-log-guard')}")
        raise typer.Exit


def _configure(
    context: typer.Context,
    root: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="The project's folder. Default: found from here upward."
        ),
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Say on stderr what lbs does.")] = False,
    log_format: Annotated[Literal["text", "json"], typer.Option(help="The format of -v.")] = "text",
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    current_invocation().root = root
    if verbose:
        context.with_resource(diagnostics.enabled(as_json=log_format == "json"))
    elif sys.stderr.isatty():
        context.with_resource(progress.enabled())


def build_app(first_word: str = "") -> typer.Typer:
    """Loading every command would be a tenth of a small scan, so a known first word loads only its own."""
    words = (*_SINGLE_WORDS, *_FIRST_WORDS)
    app = group(_ABOUT, () if first_word in words else _EVERYDAY)
    app.callback()(_configure)
    for word in [first_word] if first_word in words else [*words, "workspace"]:
        app.add_typer(import_module(f"lbs.cli.{word}").app, name=word if word in _FIRST_WORDS else None)
    return app


def _globals_and_rest(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Picks out the global flags, which may stand anywhere before `--`."""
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
    return front, rest


def main() -> None:
    # Most of a small scan is imports, whose many objects are no garbage.
    gc.set_threshold(100_000)
    codes: list[object] = []
    atexit.register(_leave, codes)
    streams.prepare()
    try:
        run(sys.argv[1:])
    except SystemExit as end:
        if failure := streams.stdout_failure():
            print(f"ERROR: stdout cannot be written: {failure}. Send it to another place.", file=sys.stderr)
            end.code = end.code or 1
        codes.append(end.code or 0)
        raise


def _leave(codes: list[object]) -> None:
    """Runs after the threads and the later exit handlers. Taking the modules apart would only cost time."""
    if codes and isinstance(codes[0], int):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(codes[0])


def run(arguments: list[str]) -> None:
    """Carries out one command line, and raises SystemExit with its exit code."""
    shown: set[str] = set()

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        if (text := str(message)) not in shown:
            shown.add(text)
            print(f"WARN: {_without_secrets(text)}", file=sys.stderr)

    with new_invocation(), warnings.catch_warnings():
        warnings.simplefilter("default", LbsWarning)
        warnings.showwarning = show_warning
        try:
            flags, rest = _globals_and_rest(arguments)
            build_app(rest[0] if rest else "")(flags + rest, prog_name="lbs")
        except (LbsError, OSError, UnicodeEncodeError) as error:
            print(f"ERROR: {_without_secrets(explained(error))}", file=sys.stderr)
            sys.exit(1)


def _without_secrets(message: str) -> str:
    """Redacts a message, because it may quote a path, an id or a piece of the user's file."""
    from lbs.report.escape import visible
    from lbs.workspace.project import Workspace

    try:
        workspace = open_workspace()
    except (LbsError, OSError):
        workspace = Workspace(Path(os.devnull))
    return visible(workspace.safe_message(message))
