"""Checks whether a run has the evidence that its case requires."""

from pathlib import Path

from lbs.results import ScanReport
from lbs.scanning.locating import locate
from lbs.scanning.options import ScanOptions
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace
from lbs.workspace.run_folder import EARLIER, RunResult, read_run_result

_SOURCE_OF = {"console": "console", "network": "network", "frontend_log": "frontend"}
_IMAGES = (".png", ".jpg", ".jpeg", ".webp", ".gif")


def absent_evidence(workspace: Workspace, case: Case, options: ScanOptions, folder: Path) -> list[str]:
    """Checks a script's evidence. A log or a screenshot must exist. For other kinds, the result is trusted."""
    sources = {file.source for file in locate(workspace, options)[0]}
    declared = read_run_result(folder).data.get("evidence_collected")

    def present(kind: str) -> bool:
        if kind in _SOURCE_OF:
            return _SOURCE_OF[kind] in sources
        if kind == "screenshot":
            paths = (path for path in folder.rglob("*") if folder / EARLIER not in path.parents)
            return any(path.suffix.lower() in _IMAGES for path in paths)
        return isinstance(declared, list) and kind in declared

    return [kind for kind in case.evidence_required if kind != "backend_log" and not present(kind)]


def missing_evidence(case: Case, result: RunResult, guard: ScanReport) -> list[str]:
    """A log that the guard read is not missing. The verdict has rules of its own for the backend's log."""
    absent, declared = result.evidence_absent, result.data.get("evidence_collected")
    if absent is None:
        absent = [
            kind for kind in case.evidence_required if isinstance(declared, list) and kind not in declared
        ]
    read = {each.source for each in guard.sources if each.status == "scanned"}
    return [kind for kind in absent if kind != "backend_log" and _SOURCE_OF.get(kind) not in read]
