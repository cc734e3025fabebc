"""What the commands over a workspace share: naming an asset, and printing without secrets."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lbs.cli.common import emit, to_json
from lbs.errors import LbsError

if TYPE_CHECKING:
    from lbs.workspace.assets import Asset
    from lbs.workspace.project import Workspace


def complete_ids(context: typer.Context, incomplete: str) -> list[str]:
    """By the files' names, so that a broken file does not spoil the prompt."""
    from lbs.workspace.assets import Case, Suite, Trouble
    from lbs.workspace.project import Workspace

    kinds: dict[str | None, type[Asset]] = {"suite": Suite, "trouble": Trouble}
    kind = kinds.get(context.parent.info_name if context.parent else None, Case)
    try:
        root = context.find_root().params.get("root")
        names = {path.stem for path in Workspace.open(root and Path(root)).files(kind)}
    except (LbsError, OSError):
        return []
    return sorted(name for name in names if name.startswith(incomplete) and re.fullmatch(r"[\w-]+", name))


Ref = Annotated[
    list[str],
    typer.Argument(
        metavar="[SKILL] ID", help="Name the skill only if the id is in two.", autocompletion=complete_ids
    ),
]
Skill = Annotated[str | None, typer.Argument(help="Only this skill.")]


def id_and_skill(ref: list[str]) -> tuple[str, str | None]:
    if len(ref) > 2:
        raise typer.BadParameter("give an id, or a skill and an id.")
    return ref[-1], ref[0] if len(ref) == 2 else None


def print_page(
    workspace: "Workspace", template: str, data: Any, json: bool, output: Path | None = None
) -> None:
    from lbs.qa.text import markdown

    data = workspace.redactor.data(data)
    emit(to_json(data) if json or (output and output.suffix == ".json") else markdown(template, data), output)


def print_rows(workspace: "Workspace", rows: Iterable[Iterable[object]], output: Path | None = None) -> None:
    from lbs.report.escape import line

    cells = workspace.redactor.data([[str(cell) for cell in row] for row in rows])
    emit("".join("\t".join(line(cell, 10_000) for cell in row) + "\n" for row in cells), output)


def print_file(workspace: "Workspace", path: Path) -> None:
    from lbs.files import read_text
    from lbs.report.escape import visible

    emit(visible(workspace.redactor.data(read_text(path))))


def matching(rows: list[dict[str, Any]], wanted: Mapping[str, str | None]) -> list[dict[str, Any]]:
    return [row for row in rows if all(value in (None, row[key]) for key, value in wanted.items())]
