"""`lbs test report --batch`: the progress bar, the summary and the exit code."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import typer

from lbs.cli.common import emit, to_json
from lbs.cli.output import choose, show_page
from lbs.history.options import HistoryOptions
from lbs.qa.batch import report_folders, run_folders
from lbs.report import Format
from lbs.report.summary_pages import batch_page
from lbs.results import STRICT_EXIT, Batch
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace


def report_batch(workspace: Workspace, root: Path, request: ScanOptions, options: HistoryOptions) -> Batch:
    if request.evidence_dir or options.run_id or any("-" in logs for logs in request.logs.values()):
        raise typer.BadParameter("--batch reads many runs. Leave out --evidence-dir, --run-id and stdin.")
    folders = run_folders(root)
    with (
        closing(report_folders(workspace, folders, request, options)) as reports,
        typer.progressbar(
            reports, len(folders), "Runs", show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar,
    ):
        runs = list(bar)
    counts = dict(Counter(str(run.status) for run in runs))
    return Batch(
        folder=workspace.redactor.text(str(root)), counts=counts, runs=workspace.redactor.hide_known(runs)
    )


def show_batch(batch: Batch, json: bool, output: Path | None, format: Format | None) -> None:
    chosen = choose(json, output, format)
    if chosen == "json":
        emit(to_json(batch), output)
    elif chosen == "junit":
        from lbs.report import junit

        errors = {run.evidence_dir: run.error for run in batch.runs if run.error}
        emit(junit.render([run.report for run in batch.runs if run.report], errors), output)
    else:
        show_page(lambda _: batch_page(batch), output, format)


def exit_status(batch: Batch, strict: bool) -> int:
    """A folder without a report fails the command, as it would on its own."""
    codes = {STRICT_EXIT.get(status, 1) for status in batch.counts if strict or status == "error"}
    return min(codes - {0}, default=0)
