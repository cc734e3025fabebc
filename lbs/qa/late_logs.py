"""Waits at the end of a run, because a server often logs a fault after it has answered."""

import threading
from dataclasses import replace

from lbs.capture.quiet import wait_for_quiet
from lbs.results import Source
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.workspace import langbot
from lbs.workspace.project import Workspace

CUT_SHORT = "The run was interrupted before its logs were quiet, so a late fault may be missing."


def log_sizes(
    workspace: Workspace, options: ScanOptions, source: Source | None = None
) -> set[tuple[object, ...]]:
    """Changes whenever a log is written to."""
    # A log in the evidence folder would otherwise hide the configured log of its source.
    files = locate(workspace, options)[0] + locate(workspace, replace(options, evidence_dir=None))[0]
    return {(file.path, file.size, file.modified) for file in files if source in (None, file.source)}


def await_late_logs(
    workspace: Workspace,
    options: ScanOptions,
    stop: threading.Event | None = None,
    at_most: float = float("inf"),
) -> None:
    files, absent = locate(workspace, options)
    if files or any(not each.path.startswith(langbot.REPO) for each in absent):
        seconds = min(workspace.config.quiet_seconds, at_most)
        wait_for_quiet(lambda: log_sizes(workspace, options), seconds, stop)
