"""Writes the files of one run into a bundle, and checks that they give the run's verdict."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import get_args

import msgspec

from lbs import report as formats
from lbs.errors import LbsError
from lbs.qa.bundle.format import (
    INDEX,
    POLICY_FIELDS,
    REPORT,
    RUN,
    Index,
    PackedLog,
    StoredPlan,
    semantic_digest,
)
from lbs.qa.bundle.hiding import Hider, relocated
from lbs.qa.bundle.inputs import pack_case, pack_rules, pack_run_files
from lbs.qa.bundle.logs import pack_logs, withhold_escaped_secrets
from lbs.qa.bundle.replay import Replay, plan_of, replay
from lbs.qa.reports import build_report, recorded_options
from lbs.qa.runs import write_json
from lbs.results import Report, ScanReport, VerdictStatus
from lbs.scanning.engine import run_plan
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import ScanPlan, missing_message, resolve
from lbs.scanning.run_options import result_folder
from lbs.times import utc
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import is_result, read_run_result

_REPORTS: dict[str, formats.Format] = {
    REPORT: "json",
    "report.md": "markdown",
    "report.html": "html",
    "report.xml": "junit",
}


@dataclass(frozen=True)
class Packed:
    index: Index
    original: Report
    copy: Replay


def pack_run(workspace: Workspace, options: ScanOptions, folder: Path) -> Packed | None:
    """Returns None if there is no log and no result to pack."""
    run = result_folder(options)
    with resolve(workspace, recorded_options(workspace, options)) as plan:
        if plan.bad_options:
            raise LbsError(" ".join(plan.bad_options))
        original = build_report(workspace, options, guard=run_plan(plan))
        if not plan.files and original.run_result["status"] in ("missing", "not_provided"):
            return None
        folder.mkdir(parents=True, exist_ok=True)
        case = plan.options.case
        hider = Hider(plan.redactor, case.criteria if case else ())
        logs = pack_logs(plan, original.log_guard, folder, hider)
        left_out = pack_run_files(run, case, folder / RUN, hider)
        pack_case(case, folder, hider)
        pack_rules(plan.policy.rules, folder, hider)

        places: dict[Path | str, str] = {workspace.root: "", folder: "", **({run: RUN} if run else {})}
        places |= {old: log.name for old, log in logs.items()}
        plain = msgspec.to_builtins(_stored_plan(plan, original.log_guard, list(logs.values())))
        scan = msgspec.convert(hider.texts(relocated(plain, places)), StoredPlan)
        withhold_escaped_secrets(plan_of(folder, scan), plan.redactor)
        found = replay(folder, scan)
        notes = _check_replay(original, found) + left_out
        notes += [missing_message(each) for each in scan.absent if each.status == "missing"]

        packed = build_report(workspace, replace(options, evidence_dir=folder / RUN), guard=found.guard)
        _write_reports(folder, packed, scan, places, hider)
        index = Index(
            lbs_version=version("langbot-log-guard"),
            verdict=found.verdict.status,
            semantic_digest=found.semantic_digest,
            rules_digest=found.rules_digest,
            notes=notes + _against_stored_report(run, found),
            scan=scan,
        )
        write_json(folder / INDEX, index)
    return Packed(index, original, found)


def _stored_plan(plan: ScanPlan, guard: ScanReport, logs: list[PackedLog]) -> StoredPlan:
    policy = plan.policy
    # Records that did not count for the window could count in a copy that has lost their neighbours.
    has_records = any(
        each.record_count for each in guard.sources if each.source == "backend" and not is_result(each.path)
    )
    carried = ("unreadable", "lost", "silent") if has_records else ("unreadable", "lost")
    return StoredPlan(
        logs=logs,
        absent=list(plan.absent),
        # The copy of an unreadable log is sound text, so the gap has to come along.
        losses=[gap.reason for gap in guard.doubts if gap.kind in carried],
        captured=plan.options.captured,
        zone=str(plan.zone),
        since=plan.explicit.since,
        until=plan.explicit.until,
        started_at=plan.window.since,
        finished_at=plan.window.until,
        backend_url=plan.backend_url,
        sequences=[rule.id for rule in policy.sequences],
        **{name: getattr(policy, name) for name in POLICY_FIELDS},
    )


def _check_replay(original: Report, found: Replay) -> list[str]:
    status, case_id = original.verdict.status, (original.case or {}).get("id")
    if found.verdict.status != status:
        reasons = found.verdict.reasons if status == "pass" else original.verdict.reasons
        raise LbsError(
            f"The run's verdict is {status}, but its redacted copy gives {found.verdict.status}, so nothing "
            f"was packed. They differ in this: {reasons[0]} Look for a secret there, or for a value named like one."
        )
    meaning = semantic_digest(status, original.log_guard, case_id, original.run_result.get("result"))
    same = meaning == found.semantic_digest
    return (
        []
        if same
        else ["The redacted copy gives the run's verdict, but not all the same incidents or criteria."]
    )


def _against_stored_report(run: Path | None, found: Replay) -> list[str]:
    stored = read_run_result(run, (REPORT,)).data.get("verdict")
    status = stored.get("status") if isinstance(stored, dict) else None
    if status not in get_args(VerdictStatus) or status == found.verdict.status:
        return []
    return [f"The run's own {REPORT} says {status}. Its logs, result, flags or rules have changed since."]


def _write_reports(
    folder: Path, report: Report, scan: StoredPlan, places: dict[Path | str, str], hider: Hider
) -> None:
    ended = scan.finished_at or max(
        (log.written_at for log in scan.logs), default=datetime.fromtimestamp(0, UTC)
    )
    plain = msgspec.to_builtins(report)
    # The guard's quotes stay as the packed logs have them.
    guard = plain.pop("log_guard")
    guard |= {key: relocated(guard[key], {folder: ""}) for key in ("reasons", "doubts", "criteria")}
    plain = hider.texts(relocated(plain, places))
    # Without a folder, the HTML report embeds no screenshot, which could not be redacted.
    plain |= {"log_guard": guard, "evidence_dir": None, "generated_at": utc(ended)}
    for name, format in _REPORTS.items():
        (folder / name).write_bytes(formats.render(msgspec.convert(plain, Report), format).encode())
