"""Describes what a case would do, for `test plan`, `test start` and dry runs. The caller redacts the result."""

import shlex
from dataclasses import replace
from typing import Any

from lbs.errors import LbsError
from lbs.qa import guidance
from lbs.qa.automation import SetupStep, env_defaults, setup_steps
from lbs.qa.commands import Commands
from lbs.qa.readiness import environment, readiness, script_exists
from lbs.qa.runs import Run, write_json
from lbs.qa.sessions import IN_RUN, Session
from lbs.scanning.options import ScanOptions
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import AUTOMATION, FINAL

_PROCEDURE = (
    "preconditions",
    "setup",
    "setup_automation",
    "setup_provides_env",
    "cleanup",
    "steps",
    "checks",
)
_SIGNALS = ("evidence_required", "success_patterns", "failure_patterns")


def plan_case(workspace: Workspace, case: Case) -> dict[str, Any]:
    probe = case.mode == "probe"
    return {
        **case.pick("id", "title", "mode"),
        "principle": guidance.PROBE_PRINCIPLE if probe else guidance.BROWSER_PRINCIPLE,
        "env": environment(workspace, case),
        **readiness(workspace, case, workspace.redactor),
        "required_skills": case.skills,
        **case.pick(*_PROCEDURE, "diagnostics"),
        "visual_checks": [] if probe else guidance.VISUAL_CHECKS,
        **case.pick(*_SIGNALS, "expected_failures"),
        "troubleshooting": listed_troubleshooting(workspace, case),
        "report_template": guidance.report_template(case),
    }


def listed_troubleshooting(workspace: Workspace, case: Case) -> list[dict[str, Any]]:
    entries = {entry.id: entry for entry in workspace.troubleshooting}
    listed = (entries[id] for id in case.troubleshooting if id in entries)
    return [entry.pick("id", "title", "patterns", "verification") for entry in listed]


def start_case(workspace: Workspace, case: Case, run: Run, options: ScanOptions) -> dict[str, Any]:
    session = Session.start(workspace, replace(options, case=case), run.id)
    if session.logs or any(each.live for each in session.checkpoints or ()):
        write_json(run.folder / IN_RUN, session)
    commands = Commands(workspace)
    automation = {
        "script": case.automation,
        "command": commands.run(case.id, run, options),
        "evidence_dir": str(run.folder),
    }
    return {
        **run.header(),
        "case": case.summary(),
        "environment": environment(workspace, case),
        "required_skills": case.skills,
        **case.pick(*_PROCEDURE, *_SIGNALS),
        **({"automation": automation} if case.automation else {}),
        "recommended_report_path": str(run.report_path),
        "plan_command": commands.line("test", "plan", case.id),
        "report_command": commands.report(case, run),
        "result_command_template": commands.result(case, run),
        "evidence_checklist": guidance.EVIDENCE_CHECKLIST,
    }


def describe_run(workspace: Workspace, case: Case, run: Run, options: ScanOptions) -> dict[str, Any]:
    commands, redactor = Commands(workspace), workspace.redactor
    state = readiness(workspace, case, redactor)["automation_readiness"]
    files = {
        "console_log": "console.log",
        "network_log": "network.log",
        "screenshot": "screenshot.png",
        "automation_result_json": AUTOMATION,
        "result_json": FINAL,
    }
    return {
        **run.header(),
        "case": case.summary(),
        "setup_automation": [describe_setup(workspace, step, run, options) for step in setup_steps(case)],
        "automation": {
            "script": case.automation,
            "script_path": str(workspace.root / case.automation) if case.automation else "",
            "exists": script_exists(workspace, case),
            "required_env": case.automation_env + case.automation_env_any,
            "evidence_dir": str(run.folder),
            **{key: str(run.folder / name) for key, name in files.items()},
            "command": commands.run(case.id, run, options),
            "report_command": commands.report(case, run),
            "env_defaults": env_defaults(case, workspace.env, redactor.setting),
            "env_aliases": state["env_aliases"],
            "pipeline_env_required": state["pipeline_env_required"],
        },
    }


def setup_run(step: SetupStep, run: Run) -> Run:
    return Run(f"{run.id}-{step.target}" if step.kind == "case" else run.id, run.folder / step.folder)


def describe_setup(workspace: Workspace, step: SetupStep, run: Run, options: ScanOptions) -> dict[str, Any]:
    nested = setup_run(step, run)
    if step.kind == "case":
        command = Commands(workspace).run(step.target, nested, options)
        exists = _has_case(workspace, step.target)
    else:
        command = shlex.join([step.kind, step.target, *step.args])
        exists = (workspace.root / step.target).is_file()
    return {
        "entry": step.entry,
        "kind": step.kind,
        "target": step.target,
        "args": step.args,
        "command": command,
        "dry_run_command": f"{command} --dry-run" if step.kind == "case" else "",
        "evidence_dir": str(nested.folder),
        "exists": exists,
    }


def _has_case(workspace: Workspace, id: str) -> bool:
    try:
        workspace.case(id)
    except LbsError:
        return False
    return True
