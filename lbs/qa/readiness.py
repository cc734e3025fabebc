"""Whether a case can run here: its variables, script, fixtures and manual steps."""

from collections.abc import Mapping
from typing import Any

from lbs.qa.automation import aliases, env_defaults
from lbs.secrets.redactor import Redactor
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace


def members(groups: list[str]) -> list[str]:
    """The variables of entries such as `A` and `B|C`."""
    return list(dict.fromkeys(name.strip() for group in groups for name in group.split("|")))


def environment(workspace: Workspace, case: Case) -> dict[str, str]:
    return {name: workspace.env.get(name, "") for name in members(case.env + case.env_any)}


def script_exists(workspace: Workspace, case: Case) -> bool:
    return bool(case.automation) and (workspace.root / case.automation).is_file()


def readiness(workspace: Workspace, case: Case, redactor: Redactor) -> dict[str, Any]:
    """The four `*_readiness` objects, and `readiness`, which sums them up."""
    sources = aliases(case).values()
    needed = [name for name in case.env if name not in sources] + case.env_any
    fixtures = [
        {"id": each.id, "kind": each.kind, "path": each.path, "exists": (folder / each.path).exists()}
        for folder, each in workspace.fixtures
        if case.id in each.related_cases
    ]
    absent = [each["id"] for each in fixtures if not each["exists"]]
    manual = "manual_check" if case.preconditions or case.setup else "not_required"
    parts: dict[str, Any] = {
        "env_readiness": _variables(case, needed, workspace.env),
        "automation_readiness": _automation(workspace, case, redactor),
        "fixture_readiness": {"status": _status(fixtures, absent), "required": fixtures, "missing": absent},
        "manual_readiness": {"status": manual, **case.pick("preconditions", "setup", "cleanup")},
    }
    states = {part["status"] for part in parts.values()}
    overall = "not-ready" if "missing" in states else "manual-check" if "manual_check" in states else "ready"
    return parts | {"readiness": overall}


def what_is_missing(parts: Mapping[str, Any]) -> list[str]:
    automation = parts["automation_readiness"]
    missing = [*parts["env_readiness"]["missing"], *automation["missing"]]
    missing += [f"the fixture {name}" for name in parts["fixture_readiness"]["missing"]]
    if automation["script"] and not automation["script_exists"]:
        missing.append(f"the script {automation['script']}")
    return list(dict.fromkeys(missing))


def _automation(workspace: Workspace, case: Case, redactor: Redactor) -> dict[str, Any]:
    env, sources = workspace.env, list(aliases(case).values())
    defaults = {
        name: text for name, text in env_defaults(case, env, redactor.setting).items() if not env.get(name)
    }
    listed = [name for name in case.automation_env if name not in sources] + case.automation_env_any
    state = _variables(case, listed + ["|".join(sources)] * bool(sources), {**env, **defaults})
    exists = script_exists(workspace, case)
    return state | {
        "status": _status(case.automation, state["missing"] or not exists),
        "required": listed + sources,
        "script": case.automation,
        "script_exists": exists,
        "defaulted": [name for name in members(listed) if name in defaults],
        "pipeline_env_required": bool(sources),
        "env_aliases": [
            {"target": target, "source": source, "configured": source in state["configured"]}
            for target, source in aliases(case).items()
        ],
    }


def _variables(case: Case, groups: list[str], env: Mapping[str, str]) -> dict[str, Any]:
    provided = dict.fromkeys(case.setup_provides_env, "[provided by setup_automation]")
    values = {name: env.get(name) or provided.get(name, "") for name in members(groups)}
    missing = [group for group in groups if not any(values[name] for name in members([group]))]
    return {
        "status": _status(groups, missing),
        "required": groups,
        "configured": [name for name, value in values.items() if value],
        "missing": missing,
        "values": values,
    }


def _status(required: object, missing: object) -> str:
    return "not_required" if not required else "missing" if missing else "ready"
