"""The `lbs` command."""

import json
from pathlib import Path
from typing import Annotated

import typer
from lbs.report.markdown import render

STRICT_EXIT_CODES = {"fail": 1, "inconclusive": 3, "not_run": 3}
Logs = Annotated[list[Path] | None, typer.Option(help="A log file. May repeat.")]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
log = typer.Typer(no_args_is_help=True)
app.add_typer(log, name="log", help="Read logs.")


@log.command()
def scan(
    backend_log: Logs = None,
    frontend_log: Logs = None,
    console_log: Logs = None,
    network_log: Logs = None,
    since: Annotated[str | None, typer.Option(help="Start of the window: ISO 8601, or 10m.")] = None,
    until: Annotated[str | None, typer.Option(help="End of the window.")] = None,
    tz: Annotated[str | None, typer.Option(help="Zone of stamps that name none.")] = None,
    expected_failure: Annotated[list[str] | None, typer.Option(help="A kind or text to excuse.")] = None,
    no_auto_log: Annotated[
        bool, typer.Option("--no-auto-log", help="Read only the named logs, as is the default.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a fault, 3 on doubt.")] = False,
) -> None:
    """Say whether the logs hold a fault."""
    from lbs import pipeline  # Keeps polars out of --help.

    given = {"backend": backend_log, "frontend": frontend_log, "console": console_log, "network": network_log}
    logs = [(source, path) for source, paths in given.items() for path in paths or []]
    result = pipeline.scan(logs, since, until, tz, expected_failure or [])
    typer.echo(json.dumps(result, indent=2) if as_json else render(result))
    raise typer.Exit(STRICT_EXIT_CODES.get(result["status"], 0) if strict else 0)
