"""The history flags of every command that judges a run, declared once."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from lbs.cli.flag_group import Command, flag_group
from lbs.history.options import DEFAULT_FOLDER, HistoryOptions

Folder = Annotated[
    Path | None,
    Option(file_okay=False, metavar="DIR", help=f"The store. Default: {DEFAULT_FOLDER} in the root."),
]
_ON_REQUEST = {
    "save": Annotated[bool, Option("--save", help="Save this run to the history.")],
    "run_id": Annotated[str | None, Option(metavar="ID", help="The run's name in the history.")],
}
_BY_DEFAULT = {"no_save": Annotated[bool, Option("--no-save", help="Do not save this run to the history.")]}
_SHARED = {
    "save_records": Annotated[bool, Option("--save-records", help="Save the run with its log records.")],
    "history": Folder,
    "label": Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Saved with the run. May repeat.")],
    "baseline": Annotated[
        str | None, Option(metavar="RUN_OR_REPORT", help="A saved run or a JSON report to compare with.")
    ],
    "fail_on": Annotated[
        Literal["any", "new"] | None,
        Option(help="With `new`, what the baseline has does not fail. Secrets do."),
    ],
}


def takes_history(*, saves: bool) -> Callable[[Command], Command]:
    """Fills the command's `history_options` parameter. `saves` says whether it saves without being asked."""

    def build(values: dict[str, Any]) -> HistoryOptions:
        if values["fail_on"] == "new" and not values["baseline"]:
            raise typer.BadParameter(
                "--fail-on new needs --baseline, with a saved run's id or a JSON report."
            )
        if values.get("no_save") and values["save_records"]:
            raise typer.BadParameter("--no-save contradicts --save-records. Give one of them.")
        return HistoryOptions(
            folder=values["history"],
            save=not values["no_save"] if saves else values["save"] or values["save_records"],
            best_effort=saves,
            records=values["save_records"],
            run_id=values.get("run_id"),
            labels=parse_labels(values["label"]),
            baseline=values["baseline"],
            only_new_fails=values["fail_on"] == "new",
            any_fails=values["fail_on"] == "any",
        )

    return flag_group("history_options", (_BY_DEFAULT if saves else _ON_REQUEST) | _SHARED, build)


def parse_labels(labels: list[str] | None) -> dict[str, str]:
    pairs = [label.partition("=") for label in labels or ()]
    if not all(key.strip() and equals for key, equals, _ in pairs):
        raise typer.BadParameter("--label takes KEY=VALUE, such as --label branch=main.")
    return {key.strip(): value.strip() for key, _, value in pairs}
