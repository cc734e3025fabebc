"""Completes the options of a scan with what the run's folder says: its window, and its known losses."""

from dataclasses import replace
from pathlib import Path

from lbs.scanning.options import ScanOptions
from lbs.workspace.run_folder import AUTOMATION, CAPTURE, FINAL, RECORD, read_run_result


def result_folder(request: ScanOptions) -> Path | None:
    """The evidence folder, else the folder of a console log that has a result beside it."""
    beside = (Path(log).parent for log in request.logs.get("console", ()) if log != "-")
    with_result = (folder for folder in beside if (folder / FINAL).exists() or (folder / AUTOMATION).exists())
    return request.evidence_dir or next(with_result, None)


def with_run_window(request: ScanOptions) -> ScanOptions:
    result = read_run_result(result_folder(request), (AUTOMATION, FINAL))
    start, end = (
        result.text(f"{key}_local") or result.text(key) or None for key in ("started_at", "finished_at")
    )
    # A result written without a start time has the same instant twice. That window would hide the whole run.
    if start == end:
        start = None
    request = replace(request, started_at=request.started_at or start, finished_at=request.finished_at or end)
    return with_stored_losses(request)


def with_stored_losses(request: ScanOptions) -> ScanOptions:
    """Adds what the runs in the folder knew to be missing from their logs."""
    losses = list(request.losses)
    for name in (RECORD, CAPTURE):
        stored = read_run_result(request.evidence_dir, (name,))
        if stored.status == "invalid" and not stored.data:
            losses.append(f"What the run knew of its logs cannot be read. {stored.problem}")
        elif isinstance(told := stored.data.get("losses"), list):
            losses += map(str, told)
    return replace(request, losses=list(dict.fromkeys(losses)))
