"""The flags and arguments that several commands share, each declared once."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option
from typer.core import TyperGroup

from lbs import report
from lbs.errors import LbsError
from lbs.workspace.langbot import DEFAULT_SKILL

if TYPE_CHECKING:
    from lbs.workspace.assets import Asset

SKILL_HELP = f"Default: the only skill, else {DEFAULT_SKILL}."
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Output = Annotated[Path | None, Option(help="Write to this file, and print its path.")]
Outputs = Annotated[
    list[Path] | None,
    Option(metavar="PATH", help="Write the report here, by extension: .json, .md, .html, .xml. May repeat."),
]
Format = Annotated[
    report.Format | None,
    Option(help="Default: by the extension of --output, else Markdown, or a short view on a terminal."),
]
CaseId = Annotated[str | None, Option(metavar="ID", help="Use this case's patterns and declarations.")]
StrictScan = Annotated[bool, Option("--strict", help="Exit 1 on a failure, and 3 if inconclusive.")]
RunId = Annotated[str | None, Option(metavar="ID", help="The run's id. Default: the time and the id.")]
Headed = Annotated[bool, Option("--headed", help="Tell scripts to show the browser.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would run, and run nothing.")]
Timeout = Annotated[
    float | None,
    Option(min=0.001, metavar="SECONDS", help="For each script. Default: the case's, else 1800."),
]
StrictVerdict = Annotated[
    bool, Option("--strict", help="Exit 1 on a verdict that is no pass, or 3 if inconclusive.")
]


class _Group(TyperGroup):
    """Refuses a second `--output` where a command has one, of which the parser would silently keep the last."""

    # `--help` lists these commands first, in this order.
    everyday: Sequence[str] = ()

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        others = [name for name in self.commands if name not in self.everyday]
        sections = {
            "Everyday commands": self.everyday,
            "Other commands" if self.everyday else "Commands": others,
        }
        for heading, names in sections.items():
            commands = [(name, self.commands[name]) for name in names]
            if rows := [(name, each.get_short_help_str(200)) for name, each in commands if not each.hidden]:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        flags = [word.partition("=")[0] for word in takewhile("--".__ne__, rest)]
        for each in command.params if command and not ctx.resilient_parsing else ():
            is_single = each.name in ("output", "plan_output") and not each.multiple
            if is_single and sum(flag in each.opts for flag in flags) > 1:
                ctx.fail(f"`{ctx.command_path} {name}` writes one output. Give {each.opts[0]} once.")
        return name, command, rest


def group(description: str, everyday: Sequence[str] = ()) -> typer.Typer:
    return typer.Typer(
        cls=type("Group", (_Group,), {"everyday": everyday}),
        help=description,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def _complete_ids(context: typer.Context, incomplete: str) -> list[str]:
    """Completes from the files' names alone, so that a broken file does not spoil the prompt."""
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
        metavar="[SKILL] ID", help="Name the skill only if the id is in two.", autocompletion=_complete_ids
    ),
]
OptionalRef = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[[SKILL] ID]", help="Default: the case that the result names.", autocompletion=_complete_ids
    ),
]
Skill = Annotated[str | None, typer.Argument(help="Only this skill.")]


def id_and_skill(ref: list[str]) -> tuple[str, str | None]:
    if len(ref) > 2:
        raise typer.BadParameter("give an id, or a skill and an id.")
    return ref[-1], ref[0] if len(ref) == 2 else None


def matching(rows: list[dict[str, Any]], wanted: Mapping[str, str | None]) -> list[dict[str, Any]]:
    """Keeps the rows that have the value of each filter flag that was given."""
    return [row for row in rows if all(value in (None, row[key]) for key, value in wanted.items())]
