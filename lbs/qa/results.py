"""Records the result that a tester gives with `test result`."""

from datetime import datetime
from pathlib import Path
from typing import Any

from lbs.errors import LbsError
from lbs.qa.runs import time_fields, write_json
from lbs.results import SCHEMA_VERSION
from lbs.secrets.redactor import Redactor
from lbs.times import local, now, utc
from lbs.workspace.assets import Case
from lbs.workspace.run_folder import FINAL, RESULTS, agent_words, read_run_result

EVIDENCE_KINDS = (
    *("ui", "screenshot", "console", "network", "backend_log", "frontend_log"),
    *("api_diagnostic", "filesystem", "metrics", "trace", "profile", "resource_log"),
)


def evidence_state(case: Case, collected: object) -> dict[str, Any]:
    collected = collected if isinstance(collected, list) else []
    missing = [kind for kind in case.evidence_required if kind not in collected]
    return {
        "evidence_collected": collected,
        "evidence_required": case.evidence_required,
        "evidence_missing": missing,
        "evidence_status": "incomplete" if missing else "complete",
    }


def record_result(
    case: Case,
    folder: Path,
    redactor: Redactor,
    *,
    status: str,
    reason: str,
    evidence: list[str],
    started_at: str | None,
    finished_at: str | None,
    run_id: str | None,
    details: dict[str, str],
) -> dict[str, Any]:
    if status not in RESULTS:
        raise LbsError(f"--result must be one of {', '.join(RESULTS)}.")
    if not reason.strip():
        raise LbsError("--reason is blank. Say in a few words what you saw.")
    if any(kind not in EVIDENCE_KINDS for kind in evidence):
        raise LbsError(f"--evidence takes only these, joined by commas: {', '.join(EVIDENCE_KINDS)}.")
    state = evidence_state(case, evidence)
    if status == "pass" and state["evidence_missing"]:
        raise LbsError(
            f"A pass of {case.id} also needs this evidence: {', '.join(state['evidence_missing'])}. "
            "Collect it and name it in --evidence, or record another result."
        )
    written = now()
    end, end_text = _time("--finished-at", finished_at) if finished_at else (written, local(written))
    start, start_text = _time("--started-at", started_at) if started_at else (end, end_text)
    if start > end:
        raise LbsError("--started-at is later than the run's end. Check its date and offset.")
    result = redactor.data(
        {
            "schema_version": SCHEMA_VERSION,
            "source": "final",
            "case_id": case.id,
            "run_id": run_id or folder.resolve().name,
            **time_fields("written_at", written),
            "started_at": utc(start),
            "started_at_local": start_text,
            "finished_at": utc(end),
            "finished_at_local": end_text,
            "status": status,
            "reason": reason,
            "evidence_dir": str(folder),
            **state,
            **details,
        }
    )
    write_json(folder / FINAL, redactor.data(agent_words(folder)) | result)
    return read_run_result(folder).data


def _time(flag: str, text: str) -> tuple[datetime, str]:
    """Returns the time, and its text with an offset."""
    try:
        time = datetime.fromisoformat(text)
        here = time.astimezone()
    except (ValueError, OverflowError) as error:
        raise LbsError(f"{flag} is no ISO 8601 time. Write it like 2026-03-14T10:00:00+08:00.") from error
    return here, text if time.tzinfo else local(here)
