"""Runs one case: its set-up, its script, and then the guard over the run's own window."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from lbs.capture.process_tree import Leftovers
from lbs.errors import FileError, LbsError
from lbs.files import write_text
from lbs.history_results import BASELINE
from lbs.ingest.discovery import in_folder
from lbs.qa.automation import SetupStep, setup_steps
from lbs.qa.evidence import absent_evidence
from lbs.qa.evidence_redaction import list_evidence, redacting_evidence
from lbs.qa.late_logs import CUT_SHORT, await_late_logs, log_sizes
from lbs.qa.plans import describe_run, describe_setup, setup_run
from lbs.qa.records import Excused, ReadingFlags, RunRecord
from lbs.qa.reports import build_report, recorded_options
from lbs.qa.runs import Run, time_fields, write_json
from lbs.qa.scripts import OUTPUT_LOG, Execution, RunOptions, run_script
from lbs.qa.services import Services
from lbs.report import render
from lbs.results import SCHEMA_VERSION, Report
from lbs.scanning.checkpoints import forgive_emptied, take_checkpoints
from lbs.scanning.criteria import files_of
from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Boundary, Span
from lbs.scanning.stored_scan import stored_scan
from lbs.times import local, now
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import AUTOMATION, EARLIER, FINAL, RECORD, REPORT_JSON, read_run_result

REPORT_MARKDOWN = "report.md"
EXIT = {"pass": 0, "blocked": 2, "env_issue": 2, "flaky": 2, "inconclusive": 3}
# A service's start-up lines may still be on their way when it is ready.
_START_UP_SECONDS = 0.3
_SILENT = "The backend wrote nothing while this browser case ran, so its output proves nothing."


@dataclass(frozen=True)
class Outcome:
    plan: dict[str, Any]
    setups: list[tuple[SetupStep, Execution]]
    automation: Execution | None
    finished: datetime
    span: Span
    report: Report

    @property
    def last(self) -> Execution:
        return self.automation or self.setups[-1][1]

    @property
    def exit_status(self) -> int:
        if self.report.verdict.status == "env_issue" and self.last.exit_status == 1:
            return EXIT["env_issue"]
        return self.last.exit_status or EXIT.get(self.report.verdict.status, 1)

    def described(self) -> dict[str, Any]:
        verdict = self.report.verdict
        return {
            "run": self.plan,
            "setup_executions": [{"entry": step.entry, **done.described()} for step, done in self.setups],
            "automation_execution": self.automation.described() if self.automation else None,
            "exit_status": self.exit_status,
            "verdict": {"status": verdict.status, "reasons": verdict.reasons},
            "guard_status": self.report.log_guard.status,
            "report_path": str(Path(self.plan["automation"]["evidence_dir"], REPORT_JSON)),
        }


def run_case(
    workspace: Workspace,
    case: Case,
    run: Run,
    options: ScanOptions,
    run_options: RunOptions,
    services: Services | None = None,
    more_follow: bool = False,
) -> Outcome:
    """`options` names the logs. Its span may start before the run does.

    Unless more cases follow, the services stop before the scan, so that it covers their shutdown.
    """
    check_runnable(workspace, case)
    _check_guard_settings(workspace, replace(options, case=case))
    plan = describe_run(workspace, case, run, options)
    files_before = list_evidence(workspace, run.folder)
    _move_earlier_run(
        run, [*(services.log_names() if services else []), *_stale_evidence(case, run, options)]
    )
    logs = {source: [os.path.abspath(path) for path in paths] for source, paths in options.logs.items()}
    start = options.span.start
    since = start.time or local(run.started)
    record = RunRecord(case_id=case.id, run_id=run.id, started_at_local=since, logs=logs)
    record.auto_log, record.flags = options.auto_log, ReadingFlags.of(options)
    record.checkpoints = (
        take_checkpoints(workspace, options) if start.checkpoints is None else list(start.checkpoints)
    )
    record.save(run.folder)

    setups: list[tuple[SetupStep, Execution]] = []
    automation = services.begin_case(run.folder, run_options.stop) if services else None
    if services and services.log_names() and start.checkpoints is None:
        record.checkpoints = forgive_emptied(workspace, options, record.checkpoints)
    leftovers = Leftovers(any(each.left_running for each in case.criteria))
    record.failed_in_setup = True
    watched = replace(options, evidence_dir=run.folder)
    at_start = None
    if not automation:
        if case.mode != "probe" and services and services.has_backend():
            await_late_logs(workspace, watched, run_options.stop, _START_UP_SECONDS)
            at_start = log_sizes(workspace, watched, "backend")
        inner = replace(options, span=Span(), logs=services.with_own(logs) if services else logs)
        setups, automation = _run_scripts(workspace, case, run, inner, run_options)
        record.excused_in_setup = _excused_in_setup(workspace, run, inner, run_options, setups)
        record.failed_in_setup = automation is None
        record.env_issues_in_setup = _env_issues_in_setup(run, setups)
    last = automation or setups[-1][1]
    workspace = workspace.reloaded()
    await_late_logs(workspace, watched, run_options.stop)
    if run_options.stop.is_set() and not last.exit_status:
        record.losses.append(CUT_SHORT)
    # A service's own start and shutdown say nothing of the case.
    if not record.failed_in_setup and at_start == log_sizes(workspace, watched, "backend"):
        record.losses.append(_SILENT)
    if services:
        record.losses += services.end_case(last=not more_follow or run_options.stop.is_set())
    record.left_running = leftovers.names()
    finished = now()

    record.evidence_absent = absent_evidence(workspace, case, watched, run.folder)
    record.finished_at_local, record.end_checkpoints = local(finished), take_checkpoints(workspace, options)
    record.status, record.reason = last.result, workspace.redactor.text(last.reason)
    record.exit_status = last.exit_status if last.ended_itself else None
    record.save(run.folder)
    # The report takes the end checkpoints from the record. The search for secrets reads past them.
    span = Span(record.span.start, Boundary(record.finished_at_local))
    options = replace(options, case=case, evidence_dir=run.folder, span=span)
    with redacting_evidence(workspace, run.folder, files_before, options):
        report = build_report(workspace, options, history=run_options.history)
    record.reason = workspace.redactor.hide_known(record.reason)
    if excused := [each.fingerprint for each in report.log_guard.incidents if each.excused_by == BASELINE]:
        record.excused_by_baseline = excused
        record.save(run.folder)
    write_text(run.folder / REPORT_JSON, render(report, "json"), workspace.logs)
    write_text(run.folder / REPORT_MARKDOWN, render(report, "markdown"), workspace.logs)
    return Outcome(plan, setups, automation, finished, record.span, report)


def check_runnable(workspace: Workspace, case: Case, parents: tuple[str, ...] = ()) -> None:
    """Refuses, before anything has run, what would stop the run half-way."""
    if not case.automation:
        raise LbsError(f"{case.id} has no `automation` script. Run it by hand: `lbs test start {case.id}`.")
    if case.id in parents:
        cycle = " -> ".join((*parents, case.id))
        raise FileError(case.path, case.line_of("setup_automation"), f"set-up cases form a cycle: {cycle}.")
    for step in setup_steps(case):
        if step.kind == "case":
            check_runnable(workspace, workspace.case(step.target), (*parents, case.id))


def _check_guard_settings(workspace: Workspace, options: ScanOptions) -> None:
    """A wrong zone, encoding or rule is an error now, not at the end of a long run."""
    from lbs.scanning.plan import resolve

    with resolve(workspace, replace(options, logs={}, auto_log=False)):
        pass


def _run_scripts(
    workspace: Workspace, case: Case, run: Run, options: ScanOptions, run_options: RunOptions
) -> tuple[list[tuple[SetupStep, Execution]], Execution | None]:
    setups = []
    for step in setup_steps(case):
        done = _run_setup(workspace, case, step, setup_run(step, run), options, run_options)
        setups.append((step, done))
        if done.exit_status:
            _record_failed_setup(workspace, case, run, options, step, done)
            return setups, None
    return setups, run_script(workspace, case, run, case.automation, [], options, run_options)


def _run_setup(
    workspace: Workspace, case: Case, step: SetupStep, run: Run, options: ScanOptions, run_options: RunOptions
) -> Execution:
    if step.kind == "case":
        outcome = run_case(workspace, workspace.case(step.target), run, options, run_options)
        verdict = outcome.report.verdict
        result = "blocked" if verdict.status == "inconclusive" else verdict.status
        reason = verdict.reasons[0]
        if result == "fail" and outcome.report.log_guard.status == "env_issue":
            result, reason = "env_issue", outcome.report.log_guard.reasons[0]
        return replace(outcome.last, exit_status=outcome.exit_status, result=result, reason=reason)
    _move_earlier_run(run)
    done = run_script(workspace, case, run, step.target, step.args, options, run_options)
    own = read_run_result(run.folder)
    if done.ended_itself and done.exit_status and own.result and own.result != "pass":
        return replace(done, result=own.result, reason=own.text("reason") or done.reason)
    return done


def _excused_in_setup(
    workspace: Workspace,
    run: Run,
    options: ScanOptions,
    run_options: RunOptions,
    setups: list[tuple[SetupStep, Execution]],
) -> list[Excused]:
    """Scans each set-up case's window again without its own folder, which this case does not read."""
    from lbs.scanning.engine import run_scan

    scan, excused = run_options.history.scan if run_options.history else run_scan, []
    for step in (step for step, _ in setups if step.kind == "case"):
        own = replace(options, case=workspace.case(step.target), evidence_dir=setup_run(step, run).folder)
        guard = scan(workspace, replace(recorded_options(workspace, own), evidence_dir=None))
        excused += [
            Excused(each.fingerprint, each.count, each.samples[0].path)
            for each in guard.incidents
            if each.excused_by and each.samples
        ]
    return excused


def _env_issues_in_setup(run: Run, setups: list[tuple[SetupStep, Execution]]) -> list[str]:
    """This case's window holds the same fault, and it need not list the entry that explains it."""
    guards = (stored_scan(setup_run(step, run).folder) for step, done in setups if done.exit_status)
    incidents = (each for guard in guards if guard for each in guard.incidents)
    return [name for each in incidents if each.severity == "env_issue" for name in each.troubleshooting]


def _record_failed_setup(
    workspace: Workspace, case: Case, run: Run, options: ScanOptions, step: SetupStep, done: Execution
) -> None:
    result = {
        "schema_version": SCHEMA_VERSION,
        "source": "setup_automation",
        "case_id": case.id,
        "status": done.result,
        "reason": f"The set-up step {step.entry} did not pass. {done.reason}",
        "failed_setup": describe_setup(workspace, step, run, options),
        "exit_status": done.exit_status,
        **run.header(),
        **time_fields("finished_at", now()),
        "evidence_collected": ["api_diagnostic"],
    }
    for name in (AUTOMATION, FINAL):
        write_json(run.folder / name, workspace.reloaded().redactor.data(result))


def _stale_evidence(case: Case, run: Run, options: ScanOptions) -> list[str]:
    """Lists the files of an earlier run here that could meet the case's criteria. A named log stays."""
    if not ((case.criteria or case.sequences) and (run.folder / RECORD).exists()):
        return []
    folder = Path(os.path.abspath(run.folder))
    paths = [file.path for file in in_folder(folder)]
    paths += [
        path for each in case.criteria for name in (each.file, each.json) for path in files_of(name, folder)
    ]
    named = {Path(os.path.abspath(name)) for names in options.logs.values() for name in names}
    return [str(path.relative_to(folder)) for path in paths if path not in named]


def _move_earlier_run(run: Run, others: Sequence[str] = ()) -> None:
    """Sets an earlier run's files aside, so that its pass cannot stand for this one."""
    names = [FINAL, AUTOMATION, RECORD, REPORT_JSON, REPORT_MARKDOWN, OUTPUT_LOG, *others]
    if (run.folder / RECORD).exists():
        names += ["console.log", "network.log", "screenshot.png"]
    aside = run.folder / EARLIER / re.sub(r"\D", "-", local(now()))
    try:
        run.folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            if (run.folder / name).exists():
                (aside / name).parent.mkdir(parents=True, exist_ok=True)
                (run.folder / name).rename(aside / name)
    except OSError as error:
        raise FileError(
            run.folder, None, f"cannot hold evidence: {error.strerror}. Choose another."
        ) from error
