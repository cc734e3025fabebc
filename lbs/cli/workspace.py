"""The commands that belong to no group, and act on the whole workspace."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lbs.cli.invocation import current_invocation, open_workspace
from lbs.cli.output import emit, print_rows, to_json
from lbs.errors import FileError
from lbs.report.escape import line

app = typer.Typer()


@app.command()
def init() -> None:
    """Make a minimal workspace and lbs.toml in this folder."""
    from lbs.qa import scaffold

    print(*scaffold.init((current_invocation().root or Path()).absolute()), sep="\n")


@app.command("list")
def list_skills() -> None:
    """List the skills."""
    from lbs.workspace.assets import load_skill

    workspace = open_workspace()
    skills = map(load_skill, workspace.skill_folders)
    print_rows(workspace, ([skill.path.name, skill.name, skill.description] for skill in skills))


@app.command()
def validate() -> None:
    """Check every file of the workspace. Exit 1 on an error."""
    from lbs.qa.validate import Validation

    workspace = open_workspace()
    found = Validation(workspace)
    for label, problems in (("WARN", found.warnings), ("ERROR", found.errors)):
        for problem in problems:
            print(f"{label}: {line(workspace.safe_message(problem), 2000)}", file=sys.stderr)
    if found.errors:
        raise typer.Exit(1)
    print("OK")


@app.command()
def index(
    check: Annotated[bool, Option("--check", help="Write nothing. Exit 1 if it is stale.")] = False,
) -> None:
    """Write skills.index.json."""
    from lbs.files import read_text
    from lbs.qa.catalogue import INDEX, build_index

    workspace = open_workspace()
    path, text = workspace.root / INDEX, to_json(workspace.redactor.texts(build_index(workspace)))
    if not check:
        emit(text, path)
    elif path.exists() and read_text(path) == text:
        print(f"OK {path}")
    else:
        raise FileError(path, None, "is absent or out of date. Run `lbs index`.")


@app.command()
def new_skill(
    name: str, description: Annotated[str, Option(help="When to use it.")] = "Say when to use this skill."
) -> None:
    """Make a skill: a folder for cases, suites and troubleshooting entries."""
    from lbs.qa import scaffold

    print(scaffold.new_skill(open_workspace(), name, description))


@app.command()
def new_ref(skill: str, name: str) -> None:
    """Add a reference page to a skill."""
    from lbs.qa import scaffold

    print(scaffold.new_reference(open_workspace(), skill, name))
