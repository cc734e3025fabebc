"""Commands over the workspace as a whole."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lbs.cli.assets import print_rows
from lbs.cli.common import GLOBALS, Json, emit, group, open_workspace, to_json
from lbs.errors import FileError

app = typer.Typer()
env = group("Show and check the workspace's variables.")


@app.command()
def init() -> None:
    """Make a minimal workspace and lbs.toml in this folder."""
    from lbs.qa import scaffold

    print(*scaffold.init((GLOBALS.root or Path()).absolute()), sep="\n")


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
    from lbs.report.escape import line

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


@env.command()
def show(json: Json = False) -> None:
    """Print the variables of .env and .env.local as a run would see them, without secrets."""
    from lbs.report.escape import visible

    workspace = open_workspace()
    values = workspace.redactor.data({key: workspace.env[key] for key in workspace.file_env})
    emit(to_json(values) if json else "".join(visible(f"{key}={values[key]}\n") for key in sorted(values)))


@env.command()
def doctor() -> None:
    """Check paths, proxies and servers. Exit 1 on any FAIL."""
    from lbs.qa.doctor import examine

    workspace = open_workspace()
    checks = list(examine(workspace))
    print_rows(workspace, ([f"{label}: {text}"] for label, text in checks))
    raise typer.Exit(int(any(label == "FAIL" for label, _ in checks)))
