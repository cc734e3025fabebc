"""The scan that a run made at its end stands in for logs that have been rotated away or deleted since."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from lbs.errors import FileError
from lbs.files import MAX_REPORT_BYTES, load_json
from lbs.ingest.names import family_of
from lbs.results import FAILING, Checkpoint, Report, ScanReport
from lbs.scanning.options import ScanOptions
from lbs.workspace.run_folder import REPORT_JSON

_NOTE = "Some of the run's logs are gone, so this is the scan that was stored at the run's end."


def stored_scan(folder: Path) -> ScanReport | None:
    try:
        return load_json(folder / REPORT_JSON, Report, "report", "", MAX_REPORT_BYTES).log_guard
    except FileError:
        return None


def best_scan(fresh: ScanReport, options: ScanOptions) -> ScanReport:
    """Returns the fresh scan, unless it asked the same as the stored one and had less to read."""
    folder, checkpoints = options.evidence_dir, options.span.end.checkpoints
    if folder is None or checkpoints is None or not (stored := stored_scan(folder)):
        return fresh
    if not (_reads_less(fresh, stored) and _same_logs(fresh, folder, checkpoints)):
        return fresh
    if any(each.kind == "unreadable" and each not in stored.doubts for each in fresh.doubts):
        return fresh
    if _faults(fresh) - _faults(stored) or (_sought(fresh) != _sought(stored) and not _faults(stored)):
        return fresh
    stored.saved_as = None
    stored.scan.warnings = list(dict.fromkeys([*stored.scan.warnings, _NOTE]))
    return stored


def _reads_less(fresh: ScanReport, stored: ScanReport) -> bool:
    def gaps(guard: ScanReport) -> set[str]:
        missing = {each.path for each in guard.sources if each.status in ("missing", "auto_not_found")}
        return missing | {gap.reason for gap in guard.doubts if gap.kind == "lost"}

    def records(guard: ScanReport) -> int:
        return sum(each.record_count or 0 for each in guard.sources)

    return _window(fresh) == _window(stored) and (
        bool(gaps(fresh) - gaps(stored)) or records(fresh) < records(stored)
    )


def _same_logs(fresh: ScanReport, folder: Path, checkpoints: Sequence[Checkpoint]) -> bool:
    def of_the_run(path: Path) -> bool:
        return path.is_relative_to(os.path.abspath(folder)) or any(
            family_of(Path(checkpoint.path)) == family_of(path) or fnmatch(checkpoint.path, str(path))
            for checkpoint in checkpoints
        )

    return all(of_the_run(Path(each.path)) for each in fresh.sources if each.status != "auto_not_found")


def _faults(guard: ScanReport) -> set[str]:
    return {each.fingerprint for each in guard.incidents if each.severity in FAILING}


def _window(guard: ScanReport) -> object:
    return guard.scan.since_epoch_ms, guard.scan.until_epoch_ms, guard.scan.tail_lines


def _sought(guard: ScanReport) -> object:
    return guard.scan.failure_patterns, [each.name for each in guard.criteria]
