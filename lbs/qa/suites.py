"""Plans, starts and runs a suite's cases in order."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from lbs.files import write_text
from lbs.qa import guidance
from lbs.qa.commands import Commands
from lbs.qa.readiness import readiness, what_is_missing
from lbs.qa.runs import Run, write_json
from lbs.qa.scripts import RunOptions
from lbs.qa.text import markdown
from lbs.results import SCHEMA_VERSION
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Boundary, Span
from lbs.times import local, now
from lbs.workspace.assets import Case, Suite
from lbs.workspace.project import Workspace

if TYPE_CHECKING:
    from lbs.qa.services import Services

MANIFEST, HANDOFF = "suite-start.json", "suite-start.md"
_GAPS = {
    "missing_env_cases": ("env_readiness", "missing"),
    "missing_automation_env_cases": ("automation_readiness", "missing"),
    "missing_fixture_cases": ("fixture_readiness", "missing"),
    "manual_check_cases": ("manual_readiness", "manual_check"),
}


def suite_members(workspace: Workspace, suite: Suite) -> list[tuple[Case, dict[str, Any]]]:
    """Returns each case, with what every suite command says of it."""
    redactor = workspace.redactor
    fields = (
        "preconditions",
        "setup",
        "setup_automation",
        "setup_provides_env",
        "automation",
        "evidence_required",
    )
    cases = [workspace.case(id) for id in dict.fromkeys(suite.cases)]
    return [
        (case, case.summary() | case.pick(*fields) | readiness(workspace, case, redactor)) for case in cases
    ]


def plan_suite(workspace: Workspace, suite: Suite) -> dict[str, Any]:
    members = [member for _, member in suite_members(workspace, suite)]
    states = {member["readiness"] for member in members}
    status = "missing" if "not-ready" in states else "manual_check" if "manual-check" in states else "ready"
    gaps = {
        key: [member["id"] for member in members if member[part]["status"] == state]
        for key, (part, state) in _GAPS.items()
    }
    line = Commands(workspace).line
    commands = [
        {
            "id": member["id"],
            "plan": line("test", "plan", member["id"]),
            "start": line("test", "start", member["id"]),
            "automation": line("test", "run", member["id"], "--dry-run") if member["automation"] else "",
        }
        for member in members
    ]
    return suite.summary() | {
        "cases": members,
        "readiness": {"status": status, **gaps},
        "commands": commands,
        "report_guidance": guidance.SUITE_GUIDANCE,
    }


def start_suite(workspace: Workspace, suite: Suite, run: Run, options: ScanOptions) -> dict[str, Any]:
    commands = Commands(workspace)
    cases = []
    for case, member in suite_members(workspace, suite):
        own = run.member(case.id)
        cases.append(
            member
            | {
                "run_id": own.id,
                "evidence_dir": str(own.folder),
                "plan_command": commands.line("test", "plan", case.id),
                "start_command": commands.line("test", "start", case.id),
                "automation_command": commands.run(case.id, own, options) if case.automation else "",
                "report_command": commands.report(case, own),
                "result_command_template": commands.result(case, own),
            }
        )
    report = commands.line(
        "suite", "report", suite.id, run_id=run.id, evidence_dir=run.folder, output=run.report_path
    )
    manifest: dict[str, Any] = workspace.redactor.data(
        {
            "schema_version": SCHEMA_VERSION,
            **run.header(),
            "suite": suite.summary(),
            "evidence_root": str(run.folder),
            "manifest_path": str(run.folder / MANIFEST),
            "handoff_path": str(run.folder / HANDOFF),
            "cases": cases,
            "suite_report_path": str(run.report_path),
            "plan_command": commands.line("suite", "plan", suite.id),
            "report_command": report,
            "evidence_policy": guidance.EVIDENCE_POLICY,
        }
    )
    write_json(run.folder / MANIFEST, manifest)
    write_text(run.folder / HANDOFF, markdown("suite-start", manifest))
    for member in cases:
        run.member(member["id"]).folder.mkdir(exist_ok=True)
    return manifest


def run_suite(
    workspace: Workspace,
    suite: Suite,
    run: Run,
    options: ScanOptions,
    run_options: RunOptions,
    services: "Services",
    *,
    included: set[str],
    dry_run: bool,
    progress: Callable[[str], None],
) -> list[dict[str, Any]]:
    """`included` holds the kinds of readiness that are run besides `ready`. Returns the executions."""
    from lbs.qa.evidence_redaction import list_evidence, redact_evidence
    from lbs.qa.runner import check_runnable, run_case

    members = suite_members(workspace, suite)
    for case, member in members:
        if not _why_skipped(member, included):
            check_runnable(workspace, case)
    files_before = list_evidence(workspace, run.folder)
    if not dry_run:
        start_suite(workspace, suite, run, options)
    executions: list[dict[str, Any]] = []
    start = Boundary(local(run.started))
    for number, (case, member) in enumerate(members, 1):
        # An earlier case may have written the variables that this one needs.
        workspace = workspace.reloaded()
        member |= readiness(workspace, case, workspace.redactor)
        own, label = replace(run.member(case.id), started=now()), f"[{number}/{len(members)}] {case.id}"
        if (
            reason := "The run was interrupted."
            if run_options.stop.is_set()
            else _why_skipped(member, included)
        ):
            executions.append({"id": case.id, "status": "skipped", "reason": reason})
            if not dry_run:
                progress(f"{label}: skipped. {reason}")
        elif dry_run:
            command = Commands(workspace).run(case.id, own, options)
            executions.append({"id": case.id, "status": "planned", "reason": "", "command": command})
        else:
            progress(f"{label} ...")
            in_span = replace(options, span=Span(start))
            more_follow = any(not _why_skipped(later, included) for _, later in members[number:])
            outcome = run_case(workspace, case, own, in_span, run_options, services, more_follow)
            # The spans touch, so that no fault falls between two cases.
            start = Boundary(
                local(outcome.finished + timedelta(milliseconds=1)), outcome.span.end.checkpoints
            )
            executions.append({"id": case.id, "reason": "", **outcome.last.described()})
            seconds = (outcome.finished - own.started).total_seconds()
            progress(f"{label}: {outcome.report.verdict.status} ({seconds:.1f} s)")
    if not dry_run and workspace.redactor.found_count:
        # A later case may have shown that a word in an earlier one's files is a secret.
        # It is hidden there, but not marked as a leak, which would change that case's verdict afterwards.
        hiding = Workspace(workspace.root)
        hiding.redactor.hide_also(workspace.redactor)
        redact_evidence(hiding, run.folder, files_before, options)
    return executions


def _why_skipped(member: dict[str, Any], included: set[str]) -> str:
    if not member["automation"]:
        return "It has no automation script."
    if member["readiness"] == "not-ready" and "not-ready" not in included:
        return f"It lacks {', '.join(what_is_missing(member))}. --include-not-ready runs it anyway."
    if member["manual_readiness"]["status"] == "manual_check" and "manual-check" not in included:
        return "It has preconditions or set-up to check by hand. Then give --include-manual-check."
    return ""
