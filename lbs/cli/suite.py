"""`lbs suite`: plan, start, run and report a list of cases."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from lbs.cli.flag_groups import RUN_FLAGS, takes_history, takes_scan_options
from lbs.cli.invocation import open_workspace
from lbs.cli.options import (
    SKILL_HELP,
    DryRun,
    Format,
    Headed,
    Json,
    Output,
    Outputs,
    Ref,
    RunId,
    Skill,
    StrictVerdict,
    Timeout,
    group,
    id_and_skill,
    matching,
)
from lbs.cli.output import emit, print_file, print_rows, print_template, to_json
from lbs.cli.reporting import Reporting
from lbs.history.options import HistoryOptions
from lbs.report.escape import line
from lbs.results import FAILING, STRICT_EXIT
from lbs.scanning.options import ScanOptions
from lbs.workspace.project import Workspace

app = group("Plan, run and report a suite of cases.")

Folder = Annotated[
    Path | None,
    Option("--evidence-dir", metavar="DIR", help="Holds a folder for each case. Default: under reports/."),
]


@app.command("list")
def list_suites(
    skill: Skill = None,
    type: Annotated[str | None, Option(help="Only this type.")] = None,
    priority: Annotated[str | None, Option(help="Only this priority.")] = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """List the suites."""
    from lbs.workspace.assets import Suite

    workspace = open_workspace()
    suites = matching(
        [each.summary() for each in workspace.all(Suite, skill)], {"type": type, "priority": priority}
    )
    if json:
        emit(to_json(workspace.redactor.data(suites)), output)
    else:
        rows = ([s["skill"], s["id"], s["type"], s["priority"], len(s["cases"]), s["title"]] for s in suites)
        print_rows(workspace, rows, output)


@app.command()
def show(ref: Ref) -> None:
    """Print a suite's file."""
    from lbs.workspace.assets import Suite

    workspace = open_workspace()
    print_file(workspace, workspace.find(Suite, *id_and_skill(ref)).path)


@app.command()
def new(
    id: str,
    title: Annotated[str, Option(help="What the suite is for.")],
    skill: Annotated[str | None, Option(help=SKILL_HELP)] = None,
    description: Annotated[str, Option(help="Default: the title.")] = "",
    type: Annotated[str, Option(help="smoke, regression, release_gate and so on.")] = "smoke",
    priority: Annotated[str, Option(help="p0, p1 or p2.")] = "p2",
) -> None:
    """Write a new suite's file."""
    from lbs.qa.scaffold import new_suite

    print(new_suite(open_workspace(), id, title, skill, description, type, priority))


@app.command()
def plan(ref: Ref, json: Json = False, output: Output = None) -> None:
    """Show a suite's cases, and whether each can run here."""
    from lbs.qa.suites import plan_suite

    workspace = open_workspace()
    print_template(
        workspace, "suite-plan", plan_suite(workspace, workspace.suite(*id_and_skill(ref))), json, output
    )


@app.command()
def start(
    ref: Ref, run_id: RunId = None, folder: Folder = None, json: Json = False, output: Output = None
) -> None:
    """Make the evidence folders for a run by hand, and print each case's commands."""
    from lbs.qa.runs import Run
    from lbs.qa.suites import start_suite

    workspace = open_workspace()
    suite = workspace.suite(*id_and_skill(ref))
    print_template(
        workspace,
        "suite-start",
        start_suite(workspace, suite, Run.new(suite.id, run_id, folder), ScanOptions()),
        json,
        output,
    )


@app.command()
@takes_history(saves=True)
@takes_scan_options(RUN_FLAGS)
def run(
    ref: Ref,
    scan_options: ScanOptions,
    history_options: HistoryOptions,
    run_id: RunId = None,
    folder: Folder = None,
    headed: Headed = False,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    include_manual_check: Annotated[
        bool, Option("--include-manual-check", help="Also run cases with preconditions or manual set-up.")
    ] = False,
    include_not_ready: Annotated[
        bool, Option("--include-not-ready", help="Also run cases that lack a variable or a fixture.")
    ] = False,
    json: Json = False,
    output: Outputs = None,
    format: Format = None,
) -> None:
    """Run each case with the guard, and decide GO or NO-GO."""
    from lbs.capture.signals import interruptions
    from lbs.files import write_text
    from lbs.history.writer import HistoryWriter
    from lbs.qa.runner import EXIT
    from lbs.qa.runs import Run
    from lbs.qa.scripts import INTERRUPTED, RunOptions
    from lbs.qa.services import services_of
    from lbs.qa.suite_report import report_suite
    from lbs.qa.suites import run_suite
    from lbs.qa.text import markdown

    reporting = Reporting.of(json, output, format).for_many_runs()
    if dry_run and (unfit := reporting.formats & {"html", "junit"}):
        raise typer.BadParameter(f"A dry run has no {min(unfit)}. Ask for Markdown or JSON.")
    echo = not json and bool(output or reporting.formats == {"markdown"})
    workspace = open_workspace()
    suite = workspace.suite(*id_and_skill(ref))
    this_run = Run.new(suite.id, run_id, folder)
    included = {"manual-check": include_manual_check, "not-ready": include_not_ready}
    writer = HistoryWriter(workspace.root, replace(history_options, suite_id=suite.id))
    with interruptions() as stop, services_of(workspace, scan_options) as services:
        executions = run_suite(
            workspace,
            suite,
            this_run,
            scan_options,
            RunOptions(headed, timeout, echo, stop, writer),
            services,
            included={kind for kind, wanted in included.items() if wanted},
            dry_run=dry_run,
            progress=lambda text: print(
                line(workspace.redactor.data(text), 2000), file=sys.stderr, flush=True
            ),
        )
    workspace = open_workspace()
    report = report_suite(workspace, suite, this_run, scan_options, executions=executions)
    result = {
        "run_id": this_run.id,
        "evidence_root": str(this_run.folder),
        "executions": executions,
        "report": report,
    }
    if not dry_run:
        write_text(this_run.report_path, markdown("suite-run", workspace.redactor.data(result)))
    _show(workspace, "suite-dry-run" if dry_run else "suite-run", result, reporting)
    raise typer.Exit(INTERRUPTED if stop.is_set() else 0 if dry_run else EXIT.get(report["status"], 1))


@app.command()
@takes_scan_options(RUN_FLAGS)
def report(
    ref: Ref,
    scan_options: ScanOptions,
    run_id: Annotated[str | None, Option(metavar="ID", help="Default: the suite's latest run.")] = None,
    folder: Folder = None,
    strict: StrictVerdict = False,
    json: Json = False,
    output: Outputs = None,
    format: Format = None,
) -> None:
    """Show each case's result, guard status and verdict, and decide GO or NO-GO."""
    from lbs.qa.suite_report import find_run, report_suite

    reporting = Reporting.of(json, output, format).for_many_runs()
    workspace = open_workspace()
    suite = workspace.suite(*id_and_skill(ref))
    result = report_suite(
        workspace, suite, find_run(suite, run_id, folder), scan_options, check_run_id=bool(run_id)
    )
    _show(workspace, "suite-report", result, reporting)
    raise typer.Exit(STRICT_EXIT.get(result["status"], 1) if strict else 0)


def _show(workspace: Workspace, template: str, data: dict[str, Any], reporting: Reporting) -> None:
    from lbs.qa.text import markdown
    from lbs.scanning.stored_scan import stored_scan

    unmet = [case for case in data.get("report", data)["cases"] if case["outcome"] != "pass"]
    folders = [Path(case["evidence_dir"]) for case in unmet if case.get("guard_status") in FAILING]
    scans = (workspace.redactor.hide_known(scan) for scan in map(stored_scan, folders) if scan)
    data = workspace.redactor.data(data)

    def render(format: str, _: Path) -> str:
        if format == "html":
            from lbs.report import html
            from lbs.report.summary_pages import suite_page

            return html.render(suite_page(data.get("report", data)))
        if format == "junit":
            from lbs.report import junit

            return junit.render_suite(data.get("report", data))
        return to_json(data) if format == "json" else markdown(template, data)

    reporting.deliver(render, None if template == "suite-dry-run" else scans)
