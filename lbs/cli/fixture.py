"""`lbs fixture`: list and check the files that cases need."""

import typer

from lbs.cli.invocation import open_workspace
from lbs.cli.options import Json, Skill, group
from lbs.cli.output import emit, print_rows, to_json

app = group("List and check the files that cases need.")


@app.command("list")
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


@app.command()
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
