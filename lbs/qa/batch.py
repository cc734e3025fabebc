"""Reports on every run folder beneath a folder."""

import os
from collections.abc import Generator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from lbs.errors import FileError, explained
from lbs.history.options import HistoryOptions
from lbs.history.writer import HistoryWriter
from lbs.ingest.discovery import PARTS_OF_A_RUN
from lbs.ingest.names import is_log_name
from lbs.qa.reports import build_report, recorded_options
from lbs.qa.workers import scanners
from lbs.results import BatchRun
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.scanning.run_options import result_span
from lbs.times import parse_utc
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import AUTOMATION, FINAL, RECORD


def run_folders(root: Path) -> list[Path]:
    """Finds folders with a result, or with logs outside any run. History needs them oldest first."""
    found: list[Path] = []
    runs: set[Path] = set()
    if not root.is_dir():
        raise FileError(root, None, "is no folder. Give --batch the folder that holds the runs' folders.")
    for parent, children, names in os.walk(root, onerror=lambda error: found.append(Path(error.filename))):
        folder = Path(parent)
        has_result = not {FINAL, AUTOMATION, RECORD}.isdisjoint(names)
        has_logs = folder != root and any(map(is_log_name, names))
        # A run's scan reads the logs in its subfolders.
        if has_result or (has_logs and runs.isdisjoint(folder.parents)):
            found.append(folder)
            runs.add(folder)
        skipped = PARTS_OF_A_RUN if has_result else ()
        children[:] = [name for name in children if name not in skipped and not name.startswith(".")]
        # The walk follows no link, for fear of cycles. A link to a run's folder is still a run.
        links = (folder / name for name in children if (folder / name).is_symlink())
        found.extend(
            link for link in links if any(os.path.exists(link / name) for name in (FINAL, AUTOMATION))
        )
    if not found:
        raise FileError(root, None, f"has no folder with a {FINAL} or a log beneath it. Check the path.")
    return sorted({folder.resolve(): folder for folder in sorted(found)}.values(), key=_started)


def report_folders(
    workspace: Workspace, folders: list[Path], options: ScanOptions, history_options: HistoryOptions
) -> Generator[BatchRun, None, None]:
    """Scans a few folders at a time, and takes them to the history in the order given."""
    history, redact = (
        HistoryWriter(workspace.root, replace(history_options, old_runs=True)),
        workspace.redactor.text,
    )

    def failed(folder: Path, error: Exception) -> BatchRun:
        return BatchRun(redact(str(folder)), "error", redact(explained(error)), None)

    with scanners(workspace, history.scan, len(folders)) as begin:
        begun, errors = {}, {}
        for folder in folders:
            try:
                # Locating the logs here keeps this process from writing its output over one.
                locate(workspace, replace(options, evidence_dir=folder))
                locate(workspace, asked := recorded_options(workspace, replace(options, evidence_dir=folder)))
                begun[folder] = asked, begin(asked)
            except Exception as error:  # noqa: BLE001 - whatever one folder holds, the rest are reported
                errors[folder] = error
        for folder in folders:
            if folder in errors:
                yield failed(folder, errors[folder])
                continue
            asked, wait = begun.pop(folder)
            try:
                report = build_report(workspace, replace(options, evidence_dir=folder), guard=wait())
                history.record(workspace, asked, report)
            except Exception as error:  # noqa: BLE001 - as above
                yield failed(folder, error)
            else:
                yield BatchRun(redact(str(folder)), report.verdict.status, None, report)


def _started(folder: Path) -> datetime:
    last = datetime.max.replace(tzinfo=UTC)
    try:
        span = result_span(folder)
    except OSError:
        return last
    return parse_utc(span.start.time or span.end.time) or last
