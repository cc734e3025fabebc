"""Lists of what a workspace holds, and its index."""

import zipfile
from pathlib import Path
from typing import Any

import msgspec

from lbs.errors import FileError
from lbs.qa.readiness import readiness, script_exists
from lbs.workspace import langbot
from lbs.workspace.assets import Case, Fixture, Suite, Trouble, load_fixtures, load_skill
from lbs.workspace.project import FIXTURE_MANIFEST, Workspace

INDEX = "skills.index.json"
_LISTED = (
    *("env", "env_any", "preconditions", "setup", "setup_automation", "setup_provides_env"),
    *("cleanup", "evidence_required", "automation"),
)
_INDEXED = (
    *("id", "title", "mode", "area", "type", "priority", "risk", "ci_eligible", "tags", "automation"),
    *("setup_automation", "setup_provides_env", "evidence_required"),
)


def list_cases(workspace: Workspace, skill: str | None) -> list[dict[str, Any]]:
    redactor = workspace.redactor
    return [
        case.summary()
        | case.pick(*_LISTED)
        | {"automation_exists": script_exists(workspace, case)}
        | readiness(workspace, case, redactor)
        for case in workspace.all(Case, skill)
    ]


def list_fixtures(folder: Path) -> list[dict[str, Any]]:
    manifest = folder / FIXTURE_MANIFEST
    return [
        {
            "skill": folder.name,
            "manifest_path": str(manifest),
            **msgspec.structs.asdict(fixture),
            "absolute_path": str(folder / fixture.path),
            "exists": (folder / fixture.path).exists(),
        }
        for fixture in load_fixtures(manifest)
    ]


def check_fixtures(workspace: Workspace, skill: str | None) -> dict[str, Any]:
    fixtures, findings, notes = [], [], []
    for folder in workspace.folders(skill):
        try:
            fixtures += list_fixtures(folder)
        except FileError as error:
            findings.append({"severity": "fail", "kind": "invalid_manifest", "detail": str(error)})
    for fixture in fixtures:
        about = {key: fixture[key] for key in ("id", "path", "absolute_path")}
        if not fixture["exists"]:
            findings.append({"severity": "fail", "kind": "missing_fixture", **about})
        elif "zip_package" in fixture["checks"] and not zipfile.is_zipfile(fixture["absolute_path"]):
            findings.append({"severity": "fail", "kind": "fixture_check_invalid_zip", **about})
        if langbot.SOURCE_TREE_CHECK in fixture["checks"]:
            reason = f"It is tied to {langbot.NAME}'s source tree."
            notes.append(f"{fixture['id']}: {langbot.SOURCE_TREE_CHECK} was not run. {reason}")
    status = "fail" if findings else "pass"
    return {
        "status": status,
        "fixture_count": len(fixtures),
        "findings": findings,
        "fixtures": fixtures,
        "notes": notes,
    }


def build_index(workspace: Workspace) -> dict[str, Any]:
    return {
        "generated_by": "lbs",
        "skills": [_indexed(workspace, folder) for folder in workspace.skill_folders],
    }


def _indexed(workspace: Workspace, folder: Path) -> dict[str, Any]:
    skill = load_skill(folder)
    cases, suites = workspace.all(Case, folder.name), workspace.all(Suite, folder.name)
    entries = workspace.all(Trouble, folder.name)
    return {
        "directory": folder.name,
        "name": skill.name,
        "description": skill.description,
        "references": sorted(f"references/{path.name}" for path in folder.glob("references/*.md")),
        "cases": [case.id for case in cases],
        "case_summaries": [case.pick(*_INDEXED) for case in cases],
        "suites": [suite.id for suite in suites],
        "suite_summaries": [
            suite.pick("id", "title", "description", "type", "priority", "tags", "cases") for suite in suites
        ],
        "fixtures": [_indexed_fixture(each) for each in load_fixtures(folder / FIXTURE_MANIFEST)],
        "troubleshooting": [entry.id for entry in entries],
        "troubleshooting_summaries": [
            entry.pick("id", "title", "category", "related_cases") for entry in entries
        ],
    }


def _indexed_fixture(fixture: Fixture) -> dict[str, Any]:
    return {name: getattr(fixture, name) for name in ("id", "title", "kind", "path", "related_cases")}
