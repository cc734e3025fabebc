"""`lbs test`: plan, start, run and report one case."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lbs.cli.assets import Ref, complete_ids, id_and_skill, print_page
from lbs.cli.common import Json, Output, emit, group, open_workspace, to_json
from lbs.cli.history_flags import takes_history
from lbs.cli.output import Format, show
from lbs.cli.scan_flags import LOGS, READING, takes_scan_options
from lbs.errors import LbsError
from lbs.history.options import HistoryOptions
from lbs.results import STRICT_EXIT
from lbs.scanning.options import ScanOptions

app = group("Plan, run and report one case.")

# A run has its own folder and window.
RUN_FLAGS = {name: flag for name, flag in (LOGS | READING).items() if name != "evidence_dir"}
RunId = Annotated[str | None, Option(metavar="ID", help="The run's id. Default: the time and the id.")]
Headed = Annotated[bool, Option("--headed", help="Tell scripts to show the browser.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would run, and run nothing.")]
Timeout = Annotated[
    float | None,
    Option(min=0.001, metavar="SECONDS", help="For each script. Default: the case's, else 1800."),
]
Strict = Annotated[
    bool, Option("--strict", help="Exit 1 on a verdict that is no pass, or 3 if inconclusive.")
]


@app.command()
def plan(ref: Ref, json: Json = False, output: Output = None) -> None:
    """Show a case's steps, and whether it can run here."""
    from lbs.qa.plans import plan_case

    workspace = open_workspace()
    print_page(workspace, "test-plan", plan_case(workspace, workspace.case(*id_and_skill(ref))), json, output)


@app.command()
@takes_scan_options({name: flag for name, flag in LOGS.items() if name != "evidence_dir"})
def start(ref: Ref, request: ScanOptions, json: Json = False, output: Output = None) -> None:
    """Begin a run by hand: print its id, its start and the commands that end it."""
    from lbs.qa.plans import start_case
    from lbs.qa.runs import Run

    workspace = open_workspace()
    case = workspace.case(*id_and_skill(ref))
    print_page(workspace, "test-start", start_case(workspace, case, Run.new(case.id), request), json, output)


@app.command()
@takes_history(saves=True)
@takes_scan_options(RUN_FLAGS)
def run(
    ref: Ref,
    request: ScanOptions,
    history_options: HistoryOptions,
    run_id: RunId = None,
    output: Annotated[Path | None, Option(metavar="DIR", help="The evidence folder.")] = None,
    headed: Headed = False,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    plan_output: Annotated[
        Path | None, Option("--plan-output", "--plan_output", help="Write a dry run to this file.")
    ] = None,
    json: Json = False,
) -> None:
    """Run a case's script, then check the logs of its window."""
    from lbs.qa.plans import describe_run
    from lbs.qa.runs import Run

    if plan_output and not dry_run:
        raise typer.BadParameter("--plan-output needs --dry-run.")
    workspace = open_workspace()
    case = workspace.case(*id_and_skill(ref))
    this = Run.new(case.id, run_id, output)
    if dry_run:
        print_page(workspace, "test-dry-run", describe_run(workspace, case, this, request), json, plan_output)
        return
    from lbs.capture.signals import interruptions
    from lbs.history.writer import HistoryWriter
    from lbs.qa.runner import REPORT_MARKDOWN, run_case
    from lbs.qa.scripts import RunOptions
    from lbs.qa.services import services_of

    writer = HistoryWriter(workspace.root, history_options)
    with interruptions() as stop, services_of(workspace, request) as services:
        outcome = run_case(
            workspace, case, this, request, RunOptions(headed, timeout, not json, stop, writer), services
        )
    if json:
        emit(to_json(open_workspace().redactor.data(outcome.described())))
    else:
        show(outcome.report, False, None, None)
        print(f"Report: {(this.folder / REPORT_MARKDOWN).absolute()}", file=sys.stderr)
    raise typer.Exit(outcome.exit_status)


@app.command()
@takes_history(saves=False)
@takes_scan_options()
def report(
    request: ScanOptions,
    history_options: HistoryOptions,
    ref: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[[SKILL] ID]",
            help="Default: the case that the result names.",
            autocompletion=complete_ids,
        ),
    ] = None,
    batch: Annotated[
        Path | None, Option(metavar="DIR", help="Report every run folder beneath this one.")
    ] = None,
    strict: Strict = False,
    json: Json = False,
    output: Output = None,
    format: Format = None,
) -> None:
    """Give one verdict from a run's result and its logs."""
    from lbs.history.writer import HistoryWriter
    from lbs.qa.reports import build_report

    workspace = open_workspace()
    request = replace(request, case=workspace.case(*id_and_skill(ref)) if ref else None)
    if batch:
        from lbs.cli.batch import exit_status, report_batch, show_batch

        runs = report_batch(workspace, batch, request, history_options)
        show_batch(runs, json, output, format)
        raise typer.Exit(exit_status(runs, strict))
    result = build_report(workspace, request, history=HistoryWriter(workspace.root, history_options))
    show(result, json, output, format)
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
    print_page(workspace, "test-result", written, json)


@app.command(hidden=True, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def recommend() -> None:
    """Not offered: it is tied to LangBot's source tree."""
    raise LbsError(
        "`test recommend` is left out, because its rules are tied to LangBot's source tree. "
        "Pick cases with `lbs case list --area AREA`, or use LangBot's own lbs for this command."
    )
