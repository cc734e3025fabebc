"""`lbs log diff`: what one run's logs say that those of passing runs do not, and the reverse."""

from typing import Annotated

import typer

from lbs.cli.flag_groups import READING, takes_scan_options
from lbs.cli.invocation import open_workspace
from lbs.cli.options import Json, Output
from lbs.cli.output import show_answer
from lbs.scanning.options import ScanOptions

app = typer.Typer()


@app.command()
@takes_scan_options(READING)
def diff(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="GOOD... BAD",
            help="A log or a folder for each passing run, then one for the run to explain.",
        ),
    ],
    scan_options: ScanOptions,
    json: Json = False,
    output: Output = None,
) -> None:
    """Compare a run's logs with those of passing runs."""
    from lbs.report.differences import diff_page
    from lbs.scanning.log_diff import diff_logs

    found = diff_logs(open_workspace(), paths[:-1], paths[-1], scan_options)
    show_answer(found, diff_page, json, output)
