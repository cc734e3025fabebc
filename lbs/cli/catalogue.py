"""`lbs case`, `lbs trouble` and `lbs fixture`: what a workspace holds."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lbs.cli.assets import (
    Ref,
    Skill,
    id_and_skill,
    matching,
    print_file,
    print_rows,
)
from lbs.cli.common import Json, Output, emit, group, open_workspace, to_json
from lbs.errors import LbsError

case = group("List, show and add cases.")
trouble = group("List, search and add troubleshooting entries.")
fixture = group("List and check the files that cases need.")

Only = Annotated[str | None, Option(help="Only cases with this value.")]


@case.command("list")
def list_cases(
    skill: Skill = None,
    type: Only = None,
    area: Only = None,
    tag: Only = None,
    priority: Only = None,
    risk: Only = None,
    automation: Annotated[bool, Option("--automation", help="Only cases with a script.")] = False,
    ci: Annotated[bool, Option("--ci", help="Only cases that may run in CI.")] = False,
    ready: Annotated[bool, Option("--ready", help="Only cases that can run now.")] = False,
    machine_ready: Annotated[bool, Option("--machine-ready", help="Those, and manual-check ones.")] = False,
    json: Json = False,
    output: Output = None,
) -> None:
    """List the cases, and whether each can run here."""
    from lbs.qa import catalogue

    workspace = open_workspace()
    wanted = {
        "type": type,
        "area": area,
        "priority": priority,
        "risk": risk,
        "readiness": "ready" if ready else None,
    }
    cases = [
        each
        for each in matching(catalogue.list_cases(workspace, skill), wanted)
        if (tag is None or tag in each["tags"])
        and (each["automation"] or not automation)
        and (each["ci_eligible"] or not ci)
        and (each["readiness"] != "not-ready" or not machine_ready)
    ]
    if json:
        emit(to_json(workspace.redactor.data(cases)), output)
        return
    rows = (
        [
            *(each[key] for key in ("skill", "id", "type", "area", "priority", "risk")),
            "ci" if each["ci_eligible"] else "manual",
            "automated" if each["automation"] else "manual-path",
            each["readiness"],
            each["title"],
        ]
        for each in cases
    )
    print_rows(workspace, rows, output)


@case.command("show")
def show_case(ref: Ref) -> None:
    """Print a case's file."""
    from lbs.workspace.assets import Case

    workspace = open_workspace()
    print_file(workspace, workspace.find(Case, *id_and_skill(ref)).path)


@case.command("new")
def new_case(
    id: str,
    title: Annotated[str, Option(help="What the case shows.")],
    skill: Annotated[str | None, Option(help="Default: the only skill, else langbot-testing.")] = None,
    mode: Annotated[str, Option(help="agent-browser or probe.")] = "agent-browser",
    area: Annotated[str, Option(help="The part of the product.")] = "general",
    type: Annotated[str, Option(help="smoke, regression, feature and so on.")] = "smoke",
) -> None:
    """Write a new case's file."""
    from lbs.qa import scaffold

    print(scaffold.new_case(open_workspace(), id, title, skill, mode, area, type))


@trouble.command("list")
def list_entries(skill: Skill = None) -> None:
    """List the workspace's troubleshooting entries."""
    from lbs.workspace.assets import Trouble

    workspace = open_workspace()
    print_rows(workspace, ([each.skill, each.id, each.title] for each in workspace.all(Trouble, skill)))


@trouble.command("show")
def show_entry(ref: Ref) -> None:
    """Print an entry's file, or the built-in entry."""
    import msgspec

    from lbs.results import Advice
    from lbs.rules.loader import load_rules
    from lbs.workspace.assets import Trouble

    workspace = open_workspace()
    entry = next((each for each in load_rules().troubleshooting if [each.id] == ref), None)
    if entry and all(each.id != entry.id for each in workspace.troubleshooting):
        emit(msgspec.yaml.encode(msgspec.convert(entry, Advice, from_attributes=True)).decode())
    else:
        print_file(workspace, workspace.find(Trouble, *id_and_skill(ref)).path)


@trouble.command()
def search(text: list[str]) -> None:
    """List the entries whose file holds this text, in any case."""
    from lbs.files import read_text

    workspace, wanted = open_workspace(), " ".join(text).casefold()
    found = (each for each in workspace.troubleshooting if wanted in read_text(each.path).casefold())
    print_rows(workspace, ([each.skill, each.id, each.title] for each in found))


@trouble.command()
def add(
    skill: Annotated[
        str | None, typer.Argument(help="Default: the only skill, else langbot-testing.")
    ] = None,
    title: Annotated[str, Option(help="The fault in a few words.")] = "",
    symptom: Annotated[str, Option(help="Text from the log. It is also the pattern.")] = "",
    cause: Annotated[str, Option(help="Its likely cause.")] = "",
    fix: Annotated[str, Option(help="What to do.")] = "",
    id: Annotated[str, Option(help="Default: from the title.")] = "",
    verify: Annotated[str, Option(help="How to tell that the fix worked.")] = "",
    from_report: Annotated[
        Path | None, Option(metavar="FILE", help="Draft it from this JSON report.")
    ] = None,
    incident: Annotated[str, Option(metavar="FINGERPRINT", help="The incident of that report.")] = "",
) -> None:
    """Write an entry, so that the next report explains this fault."""
    from lbs.qa.scaffold import add_trouble, draft_trouble

    if incident and not from_report:
        raise typer.BadParameter("--incident needs --from-report.")
    flags = {"title": title, "symptom": symptom, "pattern": symptom, "cause": cause, "fix": fix}
    given = draft_trouble(from_report, incident) if from_report else {}
    given |= {key: text for key, text in (flags | {"id": id, "verify": verify}).items() if text.strip()}
    if from_report and not given["pattern"]:
        raise LbsError("The incident has no text that would be the same next time. Give --symptom.")
    if absent := [f"--{key}" for key in ("title", "symptom", "cause", "fix") if key not in given]:
        raise typer.BadParameter(f"give {', '.join(absent)}, or --from-report and --incident.")
    print(add_trouble(open_workspace(), skill, given))


@fixture.command("list")
def list_fixtures(skill: Skill = None, json: Json = False) -> None:
    """List the fixtures, and whether each is there."""
    from lbs.qa import catalogue

    workspace = open_workspace()
    found = [each for folder in workspace.folders(skill) for each in catalogue.list_fixtures(folder)]
    if json:
        emit(to_json(workspace.redactor.data(found)))
        return
    state = {True: "present", False: "missing"}
    print_rows(
        workspace,
        ([f["skill"], f["id"], f["kind"], state[f["exists"]], f["path"], f["title"]] for f in found),
    )


@fixture.command()
def check(skill: Skill = None, json: Json = False) -> None:
    """Exit 1 if a fixture is absent or damaged."""
    from lbs.qa.catalogue import check_fixtures

    workspace = open_workspace()
    result = check_fixtures(workspace, skill)
    if json:
        emit(to_json(workspace.redactor.data(result)))
    else:
        lines = [
            f"FAIL: {each['kind']}: {each.get('detail') or each['absolute_path']}"
            for each in result["findings"]
        ]
        lines += [f"WARN: {note}" for note in result["notes"]]
        lines.append(f"{result['status']}: {result['fixture_count']} fixture(s) checked")
        print_rows(workspace, ([line] for line in lines))
    raise typer.Exit(int(result["status"] == "fail"))
