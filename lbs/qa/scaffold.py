"""Writes first drafts of a workspace's files. It never overwrites one."""

import re
from pathlib import Path
from typing import Any

import msgspec
import yaml

from lbs.errors import FileError, LbsError
from lbs.files import MAX_REPORT_BYTES, load_json, read_text, write_text
from lbs.qa.fields import CHOICES, ID, ID_RULE
from lbs.qa.text import TEMPLATES
from lbs.report.escape import prose
from lbs.results import Incident, ScanReport
from lbs.times import now
from lbs.workspace import langbot
from lbs.workspace.assets import Asset, Case, Suite, Trouble
from lbs.workspace.project import Workspace

# What differs from one run to the next: redactions, addresses, ids, and numbers that are no HTTP status.
_VOLATILE = re.compile(
    r"\[[\w-]*redacted[^\]]*\]|\w+://\S+|(?<![\w-])(?![45]\d\d\b)[\w.:/-]*\d[\w.:/-]*|[\n…]", re.ASCII
)


def init(root: Path) -> list[Path]:
    """Creates the files of a new workspace that are absent, and returns their paths."""
    config, workspace, made = root / "lbs.toml", Workspace(root), []
    if not config.exists():
        made.append(_create(config, read_text(TEMPLATES / "lbs.toml")))
    if not workspace.skill_folders:
        workspace.base = root / "skills"
        made.append(new_skill(workspace, "testing", "This project's test cases."))
        workspace = Workspace(root)
        made.append(new_case(workspace, "smoke", "The main page works", None, "probe", "general", "smoke"))
        if not (ignored := workspace.base / ".gitignore").exists():
            made.append(_create(ignored, ".env.local\n"))
    if not made:
        raise LbsError(f"{root} is a workspace already. `lbs case new` adds a case.")
    return made


def new_skill(workspace: Workspace, name: str, description: str) -> Path:
    front = _yaml({"name": name, "description": description})
    return _create(workspace.base / _id(name) / "SKILL.md", f"---\n{front}---\n\n# {name}\n")


def new_reference(workspace: Workspace, skill: str, name: str) -> Path:
    name = _id(name.removesuffix(".md"))
    return _create(workspace.skill_folder(skill) / f"references/{name}.md", f"# {name}\n")


def new_case(
    workspace: Workspace, id: str, title: str, skill: str | None, mode: str, area: str, type: str
) -> Path:
    folder, probe = _folder(workspace, skill), mode == "probe"
    fields = {
        "id": id,
        "title": title,
        "mode": mode,
        "area": area,
        "type": type,
        "priority": "p2",
        "risk": "medium",
        "ci_eligible": False,
        "tags": [type],
        "skills": [folder.name],
        **({} if probe else {"env": [langbot.FRONTEND_URL]}),
        "steps": ["Say what to do."],
        "checks": ["Say what must then be true."],
        "evidence_required": ["api_diagnostic" if probe else "ui", "backend_log"],
    }
    return _create_asset(workspace, Case, folder, fields)


def new_suite(
    workspace: Workspace, id: str, title: str, skill: str | None, description: str, type: str, priority: str
) -> Path:
    """Creates a suite that holds the skill's first case, since a suite may not be empty."""
    folder = _folder(workspace, skill)
    fields = {
        "id": id,
        "title": title,
        "description": description or title,
        "type": type,
        "priority": priority,
        "tags": [type],
        "cases": [case.id for case in workspace.all(Case, folder.name)[:1]],
    }
    return _create_asset(workspace, Suite, folder, fields)


def add_trouble(workspace: Workspace, skill: str | None, given: dict[str, str]) -> Path:
    """Adds a troubleshooting entry. `given` has title, symptom, cause and fix, and may have id, pattern and verify."""
    folder, redactor = _folder(workspace, skill), workspace.redactor
    given = {key: redactor.text(text).replace("\n", " ") for key, text in given.items()}
    slug = "-".join(re.findall(r"[a-z0-9]+", given["title"].lower())[:8])
    if not (id := given.get("id") or slug):
        raise LbsError("No id can be made from this title. Give --id.")
    fields = {
        "id": id,
        "title": given["title"],
        "date": now().date(),
        "category": "product",
        "symptoms": [given["symptom"]],
        "patterns": [given.get("pattern") or given["symptom"]],
        "likely_causes": [given["cause"]],
        "fix_steps": [given["fix"]],
        "verification": given.get("verify") or "Run the case again: the fault is gone from its report.",
    }
    guide = folder / "references/troubleshooting.md"
    before = read_text(guide).rstrip() if guide.exists() else "# Troubleshooting"
    path = _create_asset(workspace, Trouble, folder, fields)
    parts = "".join(
        f"\n### {key.title()}\n\n{prose(given[key], 2000)}\n" for key in ("symptom", "cause", "fix")
    )
    write_text(guide, f"{before}\n\n## {prose(given['title'])}\n{parts}")
    return path


def draft_trouble(report: Path, fingerprint: str) -> dict[str, str]:
    """Drafts the fields for `add_trouble` from an incident of a JSON report."""
    advice = "Write one with --json."
    data = load_json(report, dict[str, Any], "JSON report", advice, MAX_REPORT_BYTES)
    try:
        incidents = msgspec.convert(data.get("log_guard", data), ScanReport).incidents
    except msgspec.ValidationError as error:
        raise FileError(report, None, f"is no JSON report: {error}. {advice}") from error
    found = [each for each in incidents if each.fingerprint.startswith(fingerprint)]
    if len(found) != 1:
        known = ", ".join(each.fingerprint for each in incidents[:10]) or "none"
        raise LbsError(f"--incident must pick one incident of {report}. It has: {known}.")
    (incident,) = found
    place = f" It was raised at {incident.location}." if incident.location else ""
    return {
        "title": incident.title,
        "symptom": incident.root_cause or incident.title,
        "pattern": _stable_text(incident),
        "cause": f"Not yet known.{place}",
        "fix": "Not yet known.",
    }


def _stable_text(incident: Incident) -> str:
    """The longest piece of the incident's own message that the next run will print too."""
    texts = [sample.text for sample in incident.samples]
    raised = re.compile(rf"^[ |]*({re.escape(incident.exception_type or '')}: .+)", re.MULTILINE)
    last_raised = [line for text in texts[:1] for line in raised.findall(text)[-1:]]
    for message in (*last_raised, incident.root_cause or "", incident.title, *texts[:1]):
        pieces = (piece.strip()[:120] for piece in _VOLATILE.split(message))
        usable = [piece for piece in pieces if len(piece) >= 8 and any(piece in text for text in texts)]
        if usable:
            return max(usable, key=len)
    return ""


def _folder(workspace: Workspace, skill: str | None) -> Path:
    folders = workspace.skill_folders
    if not skill and len(folders) == 1:
        return folders[0]
    return workspace.skill_folder(skill or langbot.DEFAULT_SKILL)


def _id(text: str) -> str:
    if not re.fullmatch(ID, text) or len(text) > 100:
        raise LbsError(f"{text[:100]!r} is no id. Use up to 100 {ID_RULE}.")
    return text


def _yaml(fields: dict[str, Any]) -> str:
    return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=2**30)


def _create_asset(workspace: Workspace, kind: type[Asset], folder: Path, fields: dict[str, Any]) -> Path:
    id = _id(fields["id"])
    for key, value in fields.items():
        allowed = CHOICES[kind].get(key)
        if allowed and isinstance(value, str) and value not in allowed:
            raise LbsError(f"--{key} must be one of {', '.join(allowed)}.")
        if isinstance(value, str) and not value.strip():
            raise LbsError(f"--{key} is blank. Give it a value.")
    taken = [path for path in workspace.files(kind) if path.stem == id]
    text = langbot.indent_list_items(_yaml(fields))
    return _create(taken[0] if taken else folder / kind.folder / f"{id}.yaml", text)


def _create(path: Path, text: str) -> Path:
    if path.exists():
        raise FileError(path, None, "exists already. Edit it, or choose another name.")
    write_text(path, text)
    return path
