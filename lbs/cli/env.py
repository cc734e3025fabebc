"""`lbs env`: show and check the workspace's variables."""

import typer

from lbs.cli.invocation import open_workspace
from lbs.cli.options import Json, group
from lbs.cli.output import emit, print_rows, to_json
from lbs.report.escape import visible

app = group("Show and check the workspace's variables.")


@app.command()
def show(json: Json = False) -> None:
    """Print the variables of .env and .env.local as a run would see them, without secrets."""
    workspace = open_workspace()
    values = workspace.redactor.data({key: workspace.env[key] for key in workspace.file_env})
    emit(to_json(values) if json else "".join(visible(f"{key}={values[key]}\n") for key in sorted(values)))


@app.command()
def doctor() -> None:
    """Check paths, proxies and servers. Exit 1 on any FAIL."""
    from lbs.qa.doctor import examine

    workspace = open_workspace()
    checks = list(examine(workspace))
    print_rows(workspace, ([f"{label}: {text}"] for label, text in checks))
    raise typer.Exit(int(any(label == "FAIL" for label, _ in checks)))
