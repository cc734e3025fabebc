"""`lbs test`: choose, plan, start, run and report a case, or report a batch of runs."""

import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from lbs.cli.flag_groups import (
    ALL,
    LOGS_WITHOUT_FOLDER,
    RESULTS,
    RUN_FLAGS,
    Store,
    takes_history,
    takes_scan_options,
)
from lbs.cli.invocation import open_workspace
from lbs.cli.options import (
    DryRun,
    Format,
    Headed,
    Json,
    OptionalRef,
    Output,
    Outputs,
    Ref,
    RunId,
    StrictVerdict,
    Timeout,
    group,
    id_and_skill,
)
from lbs.cli.output import choose, emit, print_template, terminal_settings, to_json
from lbs.cli.reporting import Reporting
from lbs.history.options import HistoryOptions
from lbs.results import STRICT_EXIT, Batch
from lbs.scanning.options import ScanOptions

if TYPE_CHECKING:
    from lbs.workspace.project import Workspace


app = group("Plan, run and report one case.")
_REPORT_ENDINGS = (".json", ".md", ".html", ".htm", ".xml")


@app.command()
def plan(ref: Ref, json: Json = False, output: Output = None) -> None:
    """Show a case's steps, and whether it can run here."""
    from lbs.qa.plans import plan_case

    workspace = open_workspace()
    print_template(
        workspace, "test-plan", plan_case(workspace, workspace.case(*id_and_skill(ref))), json, output
    )


@app.command()
@takes_scan_options(LOGS_WITHOUT_FOLDER)
def start(ref: Ref, scan_options: ScanOptions, json: Json = False, output: Output = None) -> None:
    """Begin a run by hand: print its id, its start and the commands that end it."""
    from lbs.qa.plans import start_case
    from lbs.qa.runs import Run

    workspace = open_workspace()
    case = workspace.case(*id_and_skill(ref))
    print_template(
        workspace, "test-start", start_case(workspace, case, Run.new(case.id), scan_options), json, output
    )


@app.command()
@takes_history(saves=True)
@takes_scan_options(RUN_FLAGS)
def run(
    ref: Ref,
    scan_options: ScanOptions,
    history_options: HistoryOptions,
    run_id: RunId = None,
    output: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="The evidence folder, or a report if it ends in .json, .md, .html or .xml. May repeat.",
        ),
    ] = None,
    headed: Headed = False,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    plan_output: Annotated[
        Path | None, Option("--plan-output", "--plan_output", help="Write a dry run to this file.")
    ] = None,
    json: Json = False,
    format: Format = None,
) -> None:
    """Run a case's script, then check the logs of its window."""
    from lbs.qa.plans import describe_run
    from lbs.qa.runs import Run

    if plan_output and not dry_run:
        raise typer.BadParameter("--plan-output needs --dry-run.")
    folder, reports = _folder_and_reports(output or [])
    if dry_run and (reports or format):
        raise typer.BadParameter("A dry run has no report. Use --json or --plan-output.")
    json = choose(json, None, format) == "json" and (json or not reports)
    # The JSON that this command prints tells of the run as well, and is no report.
    reporting = Reporting.of(json and not reports, reports, format)
    workspace = open_workspace()
    case = workspace.case(*id_and_skill(ref))
    this_run = Run.new(case.id, run_id, folder)
    if dry_run:
        print_template(
            workspace,
            "test-dry-run",
            describe_run(workspace, case, this_run, scan_options),
            json,
            plan_output,
        )
        return
    from lbs.capture.signals import interruptions
    from lbs.history.writer import HistoryWriter
    from lbs.qa.runner import REPORT_MARKDOWN, run_case
    from lbs.qa.scripts import RunOptions
    from lbs.qa.services import services_of

    writer = HistoryWriter(workspace.root, history_options)
    with interruptions() as stop, services_of(workspace, scan_options) as services:
        outcome = run_case(
            workspace,
            case,
            this_run,
            scan_options,
            RunOptions(headed, timeout, not json and reporting.shared_stream is sys.stdout, stop, writer),
            services,
        )
    if json:
        described = to_json(open_workspace().redactor.data(outcome.described()))
        if reports:
            emit(described)
        reporting.show(outcome.report, as_json=None if reports else lambda: described, announced=False)
    else:
        reporting.show(outcome.report)
        print(f"Report: {(this_run.folder / REPORT_MARKDOWN).absolute()}", file=sys.stderr)
    raise typer.Exit(outcome.exit_status)


@app.command()
@takes_history(saves=False)
@takes_scan_options(ALL | RESULTS)
def report(
    scan_options: ScanOptions,
    history_options: HistoryOptions,
    ref: OptionalRef = None,
    batch: Annotated[
        Path | None, Option(metavar="DIR", help="Report every run folder beneath this one.")
    ] = None,
    strict: StrictVerdict = False,
    json: Json = False,
    output: Outputs = None,
    format: Format = None,
) -> None:
    """Give one verdict from a run's result and its logs."""
    from lbs.history.writer import HistoryWriter
    from lbs.qa.reports import build_report

    reporting = Reporting.of(json, output, format)
    workspace = open_workspace()
    scan_options = replace(scan_options, case=workspace.case(*id_and_skill(ref)) if ref else None)
    if batch:
        reporting = reporting.for_many_runs()
        runs = _report_batch(workspace, batch, scan_options, history_options)
        _show_batch(runs, reporting)
        raise typer.Exit(_batch_exit_status(runs, strict))
    result = build_report(workspace, scan_options, history=HistoryWriter(workspace.root, history_options))
    reporting.show(result)
    raise typer.Exit(STRICT_EXIT[result.verdict.status] if strict else 0)


@app.command()
def result(
    ref: Ref,
    result: Annotated[str, Option(help="pass, fail, blocked, env_issue or flaky.")],
    reason: Annotated[str, Option(help="What you saw.")],
    evidence_dir: Annotated[Path, Option(metavar="DIR", help="Where result.json goes.")],
    evidence: Annotated[list[str] | None, Option(help="The kinds that you collected: ui,console.")] = None,
    started_at: Annotated[
        str | None, Option(metavar="TIME", help="ISO 8601. It opens the logs' window.")
    ] = None,
    finished_at: Annotated[str | None, Option(metavar="TIME", help="ISO 8601. Default: now.")] = None,
    run_id: Annotated[str | None, Option(metavar="ID", help="Default: the folder's name.")] = None,
    url: Annotated[str, Option(help="The page that you tested.")] = "",
    browser_path: Annotated[str, Option(help="How you drove the browser.")] = "",
    report: Annotated[str, Option(metavar="FILE", help="The run's report.")] = "",
    notes: Annotated[str, Option(help="Anything else.")] = "",
    json: Json = False,
) -> None:
    """Record what you saw in a run's result.json."""
    from lbs.qa.results import record_result
    from lbs.qa.sessions import Session

    workspace = open_workspace()
    kinds = [kind.strip() for each in evidence or () for kind in each.split(",") if kind.strip()]
    written = record_result(
        workspace.case(*id_and_skill(ref)),
        evidence_dir,
        workspace.redactor,
        status=result,
        reason=reason,
        evidence=list(dict.fromkeys(kinds)),
        started_at=started_at,
        finished_at=finished_at,
        run_id=run_id,
        details={"url": url, "browser_path": browser_path, "report_path": report, "notes": notes},
    )
    if session := Session.of_run(evidence_dir):
        session.finish(workspace, evidence_dir)
    print_template(workspace, "test-result", written, json)


@app.command()
def recommend(
    file: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="A changed file. May repeat. Default: what git has not committed."),
    ] = None,
    history: Store = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """Name the cases to run for some changed files, and say why."""
    from lbs.qa.recommend import recommend

    workspace = open_workspace()
    print_template(workspace, "test-recommend", recommend(workspace, file or [], history), json, output)


def _folder_and_reports(outputs: list[Path]) -> tuple[Path | None, list[Path]]:
    reports = [each for each in outputs if each.suffix.lower() in _REPORT_ENDINGS and not each.is_dir()]
    folders = [each for each in outputs if each not in reports]
    if len(folders) > 1:
        raise typer.BadParameter(
            "A run has one evidence folder. End each other --output in .json, .md, .html or .xml."
        )
    return next(iter(folders), None), reports


def _report_batch(
    workspace: "Workspace", root: Path, scan_options: ScanOptions, options: HistoryOptions
) -> Batch:
    from lbs.qa.batch import report_folders, run_folders

    if scan_options.evidence_dir or options.run_id or any("-" in logs for logs in scan_options.logs.values()):
        raise typer.BadParameter("--batch reads many runs. Leave out --evidence-dir, --run-id and stdin.")
    folders = run_folders(root)
    with (
        closing(report_folders(workspace, folders, scan_options, options)) as reports,
        typer.progressbar(
            reports, len(folders), "Runs", show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar,
    ):
        runs = list(bar)
    counts = dict(Counter(str(run.status) for run in runs))
    return Batch(
        folder=workspace.redactor.text(str(root)), counts=counts, runs=workspace.redactor.hide_known(runs)
    )


def _show_batch(batch: Batch, reporting: Reporting) -> None:
    from lbs.report import markdown, terminal
    from lbs.report.summary_pages import batch_page

    reports = [run.report for run in batch.runs if run.report]

    def render(format: str, _: Path) -> str:
        if format == "json":
            return to_json(batch)
        if format == "junit":
            from lbs.report import junit

            return junit.render(reports, {run.evidence_dir: run.error for run in batch.runs if run.error})
        if format == "html":
            from lbs.report import html

            return html.render(batch_page(batch))
        return markdown.render(batch_page(batch))

    scans = [each.log_guard for each in reports if each.verdict.status != each.expect_verdict]
    reporting.deliver(render, scans, lambda: terminal.render(batch_page(batch), **terminal_settings()))


def _batch_exit_status(batch: Batch, strict: bool) -> int:
    """A folder without a report fails the command, as it would on its own."""
    codes = {STRICT_EXIT.get(status, 1) for status in batch.counts if strict or status == "error"}
    return min(codes - {0}, default=0)
