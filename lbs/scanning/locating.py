"""Finds a scan's logs: by its flags, else in its evidence folder, else in lbs.toml, else by auto-detection."""

import os
from dataclasses import replace
from pathlib import Path

from lbs.errors import FileError
from lbs.ingest import discovery
from lbs.ingest.files import LogFile
from lbs.results import SOURCES, Source, SourceSummary
from lbs.scanning.options import ScanOptions
from lbs.workspace import langbot
from lbs.workspace.project import Workspace


def locate(
    workspace: Workspace, options: ScanOptions, scratch: Path | None = None
) -> tuple[list[LogFile], list[SourceSummary]]:
    """Returns the logs that exist, and those that are not."""
    folder = options.evidence_dir
    stored = discovery.survey(folder)[0] if folder and folder.is_dir() else []
    top = Path(os.path.abspath(folder or ""))
    stand_ins = {
        file.source
        for file in stored
        if file.path.parent == top
        and file.path.suffix == ".log"
        and not file.name.endswith(discovery.CAPTURED)
    }
    files: list[LogFile] = []
    absent = [_missing("backend", folder)] if folder and not folder.is_dir() else []
    for source in SOURCES:
        names, base = options.logs.get(source, ()), Path()
        if not names and options.auto_log and source not in stand_ins:
            names, base = _configured(workspace, source), workspace.root
            if not names and source == "backend":
                found, not_found = _discovered(workspace)
                files += found
                absent += not_found
        for name in names:
            found = discovery.expand(source, name, scratch, base)
            files += found
            absent += [] if found else [_missing(source, base / name)]
        files += [file for file in stored if file.source == source]
    workspace.logs.update(0 if file.name == discovery.STDIN else file.path for file in files)
    files = discovery.in_time_order(files)
    if own := {os.path.realpath(file.path) for file in stored}:
        files = [replace(file, own=os.path.realpath(file.path) in own) for file in files]
    return files, absent


def displaced(workspace: Workspace, options: ScanOptions, located: list[LogFile]) -> list[LogFile]:
    """Returns the configured logs that `locate` replaced with the evidence folder's logs of their source."""
    if not (options.evidence_dir and options.auto_log):
        return []
    configured = locate(workspace, replace(options, evidence_dir=None))[0]
    known = {os.path.realpath(file.path) for file in located} if configured else set()
    return [
        file
        for file in configured
        if not options.logs.get(file.source) and os.path.realpath(file.path) not in known
    ]


def _configured(workspace: Workspace, source: Source) -> list[str]:
    config = workspace.config
    for name, log in config.named_logs.items() if source == "backend" else ():
        # A table may hold only the zone of a log that a flag names, or that lbs captures.
        if not log.paths and name not in config.services:
            problem = f"[logs.{name}] has no `path`. Add one, or give --log {name}=PATH."
            raise FileError(workspace.root / "lbs.toml", None, problem)
    return config.log_paths(source)


def _missing(source: Source, path: Path) -> SourceSummary:
    return SourceSummary(source=source, path=os.path.abspath(path), status="missing", line_count=0)


def _discovered(workspace: Workspace) -> tuple[list[LogFile], list[SourceSummary]]:
    repo = workspace.env.get(langbot.REPO)
    base = workspace.root / os.path.expanduser(repo or "")
    if repo and (found := discovery.expand("backend", f"{langbot.LOG_GLOB}*", None, base)):
        return [replace(file, auto_detected=True) for file in found], []
    path = f"{base if repo else langbot.REPO}/{langbot.LOG_GLOB}"
    return [], [
        SourceSummary(source="backend", path=path, status="auto_not_found", line_count=0, auto_detected=True)
    ]
