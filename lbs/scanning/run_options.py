"""Completes the options of a scan with what the run's folder says: its times and its known losses."""

from pathlib import Path

from lbs.scanning.options import ScanOptions
from lbs.scanning.spans import Span
from lbs.workspace.run_folder import AUTOMATION, CAPTURE, FINAL, RECORD, read_run_result


def result_folder(options: ScanOptions) -> Path | None:
    """Returns the evidence folder, or else the folder of a console log that has a result beside it."""
    beside = (Path(log).parent for log in options.logs.get("console", ()) if log != "-")
    with_result = (folder for folder in beside if (folder / FINAL).exists() or (folder / AUTOMATION).exists())
    return options.evidence_dir or next(with_result, None)


def result_span(folder: Path | None) -> Span:
    """Returns the times that the result in a run's folder gives."""
    result = read_run_result(folder, (AUTOMATION, FINAL))
    start, end = (
        result.text(f"{key}_local") or result.text(key) or None for key in ("started_at", "finished_at")
    )
    # A result written without a start time has the same instant twice. That span would hide the whole run.
    return Span.of_times(None if start == end else start, end)


def with_run_window(options: ScanOptions) -> ScanOptions:
    """Adds the result's times and the stored losses."""
    return with_stored_losses(options.within(result_span(result_folder(options))))


def with_stored_losses(options: ScanOptions) -> ScanOptions:
    """Adds what the runs in the folder knew to be missing from their logs."""
    losses = []
    for name in (RECORD, CAPTURE):
        stored = read_run_result(options.evidence_dir, (name,))
        if stored.status == "invalid" and not stored.data:
            losses.append(f"What the run knew of its logs cannot be read. {stored.problem}")
        elif isinstance(listed := stored.data.get("losses"), list):
            losses += map(str, listed)
    return options.within(Span(losses=losses))
