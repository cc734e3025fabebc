"""Every run folder beneath a folder, reported one by one."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from lbs.errors import FileError, LbsError
from lbs.history.ledger import Ledger
from lbs.history.snapshots import utc
from lbs.ingest.discovery import LOG_NAME
from lbs.qa.reports import build_report
from lbs.qa.runs import RECORD
from lbs.request import Request
from lbs.run_result import AUTOMATION, FINAL, with_run_window
from lbs.schemas import BatchRun
from lbs.secrecy import Scrubber
from lbs.workspace import Workspace

_PARTS_OF_A_RUN = ("setup", "earlier")


def run_folders(root: Path) -> list[Path]:
    """Folders that hold a result, or logs outside any run. Oldest first, so that each meets its own past."""
    found: list[Path] = []
    with_result: set[Path] = set()
    if not root.is_dir():
        raise FileError(root, None, "is no folder. Give --batch the folder that holds the runs' folders.")
    for parent, children, names in os.walk(root, onerror=lambda error: found.append(Path(error.filename))):
        folder = Path(parent)
        if has_result := not {FINAL, AUTOMATION, RECORD}.isdisjoint(names):
            with_result.add(folder)
        has_logs = folder != root and any(map(LOG_NAME.fullmatch, names))
        if has_result or (has_logs and with_result.isdisjoint(folder.parents)):
            found.append(folder)
        skipped = _PARTS_OF_A_RUN if has_result else ()
        children[:] = [name for name in children if name not in skipped and not name.startswith(".")]
        # The walk follows no link, for fear of cycles. A link to a run's folder is still a run.
        links = (folder / name for name in children if (folder / name).is_symlink())
        found.extend(
            link for link in links if any(os.path.exists(link / name) for name in (FINAL, AUTOMATION))
        )
    if not found:
        raise FileError(root, None, f"has no folder with a {FINAL} or a log beneath it. Check the path.")
    return sorted({folder.resolve(): folder for folder in sorted(found)}.values(), key=_started)


def report_folder(workspace: Workspace, folder: Path, request: Request, ledger: Ledger) -> BatchRun:
    scrub = Scrubber(workspace.env).text
    try:
        report = build_report(workspace, replace(request, evidence_dir=folder), ledger=ledger)
    except (LbsError, OSError) as error:
        return BatchRun(scrub(str(folder)), "error", scrub(str(error)), None)
    return BatchRun(scrub(str(folder)), report.verdict.status, None, report)


def _started(folder: Path) -> datetime:
    last = datetime.max.replace(tzinfo=UTC)
    try:
        times = with_run_window(Request(evidence_dir=folder))
    except OSError:
        return last
    return utc(times.started_at or times.finished_at) or last
