"""`lbs case`: list, show and add cases."""

from typing import Annotated

from typer import Option

from lbs.cli.invocation import open_workspace
from lbs.cli.options import SKILL_HELP, Json, Output, Ref, Skill, group, id_and_skill, matching
from lbs.cli.output import emit, print_file, print_rows, to_json

app = group("List, show and add cases.")

Only = Annotated[str | None, Option(help="Only cases with this value.")]


@app.command("list")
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


@app.command("show")
def show_case(ref: Ref) -> None:
    """Print a case's file."""
    from lbs.workspace.assets import Case

    workspace = open_workspace()
    print_file(workspace, workspace.find(Case, *id_and_skill(ref)).path)


@app.command("new")
def new_case(
    id: str,
    title: Annotated[str, Option(help="What the case shows.")],
    skill: Annotated[str | None, Option(help=SKILL_HELP)] = None,
    mode: Annotated[str, Option(help="agent-browser or probe.")] = "agent-browser",
    area: Annotated[str, Option(help="The part of the product.")] = "general",
    type: Annotated[str, Option(help="smoke, regression, feature and so on.")] = "smoke",
) -> None:
    """Write a new case's file."""
    from lbs.qa import scaffold

    print(scaffold.new_case(open_workspace(), id, title, skill, mode, area, type))
