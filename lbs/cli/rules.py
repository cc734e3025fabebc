"""`lbs rules`: list the rules, and try each on its examples."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from lbs.cli.flag_groups import READING, takes_scan_options
from lbs.cli.invocation import open_workspace
from lbs.cli.options import Json, group
from lbs.cli.output import emit, to_json
from lbs.report.escape import line
from lbs.scanning.options import ScanOptions

if TYPE_CHECKING:
    from lbs.rules.model import Entry, Rules


app = group("List and test the rules.")
takes_rules = takes_scan_options({"rules": READING["rules"]})


def _load(scan_options: ScanOptions) -> "Rules":
    from lbs.scanning.rule_choice import all_rules

    workspace = open_workspace()
    return all_rules(workspace, workspace.config, scan_options)


def _entries(rules: "Rules") -> Iterator[tuple[str, "Entry"]]:
    return ((section, entry) for section, entries in vars(rules).items() for entry in entries)


@app.command("list")
@takes_rules
def list_rules(scan_options: ScanOptions, json: Json = False) -> None:
    """Print each rule: section, id, kind, effect, title, and where it is written."""
    rows = [
        {"section": section, "id": entry.id}
        | {name: getattr(entry, name, "") for name in ("kind", "effect", "title")}
        | {"origin": entry.origin or "built in"}
        for section, entry in _entries(_load(scan_options))
    ]
    rows = open_workspace().redactor.texts(rows)
    emit(to_json(rows) if json else "".join("\t".join(map(line, row.values())) + "\n" for row in rows))


@app.command()
@takes_rules
def test(scan_options: ScanOptions) -> None:
    """Try every rule on its examples and counterexamples. Exit 1 if one is wrong."""
    from lbs.scanning.rule_examples import failures

    rules = _load(scan_options)
    entries = [entry for _, entry in _entries(rules) if entry.examples]
    wrong = [f"{entry.origin or 'built in'}: {entry.id}: {failure}" for entry, failure in failures(rules)]
    examples = sum(len(entry.examples) + len(entry.counterexamples) for entry in entries)
    emit("".join(f"FAIL: {line(each)}\n" for each in wrong))
    emit(f"{examples - len(wrong)} of {examples} examples of {len(entries)} rules are right.\n")
    raise typer.Exit(bool(wrong))
