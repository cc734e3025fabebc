"""`lbs trouble`: list, search and add troubleshooting entries."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lbs.cli.invocation import open_workspace
from lbs.cli.options import SKILL_HELP, Ref, Skill, group, id_and_skill
from lbs.cli.output import emit, print_file, print_rows
from lbs.errors import LbsError

app = group("List, search and add troubleshooting entries.")


@app.command("list")
def list_entries(skill: Skill = None) -> None:
    """List the workspace's troubleshooting entries."""
    from lbs.workspace.assets import Trouble

    workspace = open_workspace()
    print_rows(workspace, ([each.skill, each.id, each.title] for each in workspace.all(Trouble, skill)))


@app.command("show")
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


@app.command()
def search(text: list[str]) -> None:
    """List the entries whose file holds this text, in any case."""
    from lbs.files import read_text

    workspace, wanted = open_workspace(), " ".join(text).casefold()
    found = (each for each in workspace.troubleshooting if wanted in read_text(each.path).casefold())
    print_rows(workspace, ([each.skill, each.id, each.title] for each in found))


@app.command()
def add(
    skill: Annotated[str | None, typer.Argument(help=SKILL_HELP)] = None,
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
