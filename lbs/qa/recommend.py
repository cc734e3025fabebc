"""`lbs test recommend`: the cases that bear on some changed files, each with its reason."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from lbs.history.options import DEFAULT_FOLDER
from lbs.qa.changes import Change, named, uncommitted
from lbs.qa.commands import Commands
from lbs.results import SCHEMA_VERSION
from lbs.times import now, utc
from lbs.workspace.assets import Case
from lbs.workspace.project import Workspace

# The files that a case bears on, and the words that follow their names in its reason.
Match = tuple[list[Change], str]

_NAMED = 3


def recommend(workspace: Workspace, files: Sequence[str], history: Path | None) -> dict[str, Any]:
    changes, notes = (named(workspace, files), []) if files else uncommitted(workspace)
    if not changes and not notes:
        notes.append("No file has changed. Name one with --file.")
    cases = workspace.all(Case)
    found = {case.id: list(_declared(workspace, case, changes)) for case in cases}
    for id in sorted(workspace.config.covers.keys() - found.keys()):
        notes.append(f"[covers] in lbs.toml names the case {id!r}, which does not exist. Correct it.")
    folder = history or workspace.root / DEFAULT_FOLDER
    if changes and (history or (folder / "runs").is_dir()):
        from lbs.history.api import open_store
        from lbs.qa.past_frames import faults_in

        contents = open_store(folder)
        notes += contents.skipped
        for fault in faults_in(contents, changes):
            if fault.case_id in found:
                why = f"was in the traceback of an incident in its run {fault.run_id}: {fault.title}"
                found[fault.case_id].append(([fault.change], why))
    matched = {change for matches in found.values() for each, _ in matches for change in each}
    if not cases:
        notes.append(
            "This project has no cases, which are tests described in YAML. This command chooses only among "
            "those, and not among pytest or Playwright tests. To check such tests, use lbs check."
        )
    elif rest := [change for change in changes if change not in matched]:
        notes.append(
            f"No case is known to cover {_listed(rest)}. "
            "Add the path to the covers key of a case, or to the covers table in lbs.toml."
        )
    chosen = sorted((case for case in cases if found[case.id]), key=lambda case: case.priority or "p2")
    commands = Commands(workspace)
    return {
        "generated_at": utc(now()),
        "changed_files": [change.shown for change in changes],
        "recommendations": [{"id": case.id, "reason": _reason(found[case.id])} for case in chosen],
        "commands": [
            line
            for case in chosen
            for line in (
                commands.line("test", "plan", case.id),
                commands.line("test", "run", case.id, "--dry-run"),
            )
        ],
        "notes": notes,
        "schema_version": SCHEMA_VERSION,
    }


def _declared(workspace: Workspace, case: Case, changes: list[Change]) -> Iterator[Match]:
    for patterns, place in (
        (case.covers, "its `covers`"),
        (workspace.config.covers.get(case.id, []), "lbs.toml"),
    ):
        for pattern in patterns:
            steps = [step for step in re.split(r"[/\\]", pattern) if step not in ("", ".", "..")]
            if matching := [each for each in changes if _matches(["**", *steps], each.shown.split("/"))]:
                yield matching, f"matched {pattern} in {place}"
    own = [f"/{name}" for name in (case.path.relative_to(workspace.root).as_posix(), case.automation) if name]
    if matching := [each for each in changes if f"/{each.shown}".endswith(tuple(own))]:
        yield matching, "changed the case itself"


def _matches(steps: Sequence[str], parts: Sequence[str]) -> bool:
    """Tells whether the pattern names the path, or a folder above it."""
    reached = {0}
    for step in steps:
        if step == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            # A folder such as [id] in a web project's routes is no set of characters.
            pattern = step.replace("[", "[[]")
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], pattern)}
    return bool(reached)


def _reason(matches: list[Match]) -> str:
    reasons = [f"{_listed(changes)} {why.rstrip('.')}." for changes, why in matches[:_NAMED]]
    more = len(matches) - _NAMED
    return " ".join(reasons + [f"And {more:,} more."] * (more > 0))


def _listed(changes: list[Change]) -> str:
    more = len(changes) - _NAMED
    return ", ".join(each.shown for each in changes[:_NAMED]) + f" and {more:,} more" * (more > 0)
