"""Writes the command reference from the commands, and the rule catalogue from rules/*.yaml."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import typer

from lbs.cli.main import build_app
from lbs.files import write_text
from lbs.report.escape import code, line
from lbs.rules.loader import load_rules
from lbs.rules.model import Entry

COMPLETION = """\
## Shell completion

`lbs --install-completion` sets up bash, zsh, fish or PowerShell for good. For the current bash:

```sh
eval "$(lbs --show-completion)"
```

Tab then completes commands, flags and their choices, and the ids of cases, suites and troubleshooting entries. Only bash is tested."""
EFFECTS = {
    "unexpected": ("Faults", "Each fails the run unless it is declared."),
    "case-expected": (
        "Faults that a test may provoke",
        "Each fails the run unless it is declared. The report shows the line that would declare it.",
    ),
    "warning": ("Warnings", "Each is reported, and does not fail the run."),
}


def command_reference() -> Iterator[str]:
    root = typer.main.get_command(build_app())
    commands = dict(leaves(root, "lbs"))
    yield "# Commands"
    yield "`bin/make-docs` writes this page from the commands' own help. `lbs COMMAND --help` says the same."
    yield table(
        ("Command", "What it does"),
        ((f"[`{name}`](#{name.replace(' ', '-')})", summary(each)) for name, each in commands.items()),
    )
    yield "## Global flags"
    yield "`--root`, `-v` and `--log-format` may stand anywhere before `--`."
    yield parameters(root)
    yield COMPLETION
    for name, command in commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        yield f"## {name}"
        yield text(command.help)
        yield f"```text\n{' '.join([name, '[FLAGS]', *map(argument_name, arguments)])}\n```"
        if rows := parameters(command):
            yield rows


def leaves(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in sorted(getattr(command, "commands", {}).items()):
        if not inner.hidden:
            yield from leaves(inner, f"{name} {word}")


def summary(command: Any) -> str:
    return text(command.help.split("\n\n")[0])


def argument_name(argument: Any) -> str:
    name = argument.name.upper() + "..." * (argument.nargs == -1)
    return str(argument.metavar or (name if argument.required else f"[{name}]"))


def parameters(command: Any) -> str:
    context, rows = typer.Context(command), []
    for each in command.params:
        if each.param_type_name == "argument":
            rows += [(code(argument_name(each)), text(each.help))] if each.help else []
        elif record := each.get_help_record(context):
            rows.append((code(record[0]), text(record[1])))
    return table(("Parameter", "Meaning"), rows) if rows else ""


def rule_catalogue() -> Iterator[str]:
    rules = load_rules()
    yield "# Rule catalogue"
    yield (
        "`bin/make-docs` writes this page from `rules/*.yaml`. Each example is the start of the rule's first one, "
        "which `lbs rules test` runs. `lbs rules list` also shows a workspace's own rules."
    )
    yield "To declare a failure, name its kind in a case's `expected_failures` or in `--expected-failure`."
    for effect, (heading, meaning) in EFFECTS.items():
        found = sorted(
            (each for each in rules.detections if each.effect == effect), key=lambda each: each.kind
        )
        why = ["harmless_because"] * (effect == "warning")
        yield from section(heading, meaning, found, "kind", "title", *why)
    about = "Rules that check several records together."
    yield from section("Sequences", about, rules.sequences, "check", "kind", "effect", "title")
    about = "A match puts the entry's causes and fix into the report."
    yield from section("Troubleshooting entries", about, rules.troubleshooting, "title")
    about = "Each is redacted, and fails the run as `secret_leak`. `FILL`, `CAPS`, `<uuid>` and `<32:hex>` stand for random characters."
    yield from section("Secrets", about, rules.secrets)
    about = "The header that starts a record. The first match wins."
    yield from section("Log formats", about, rules.formats)
    about = "What a container runtime or a process manager puts before each line."
    yield from section("Line prefixes", about, rules.prefixes)
    about = "Patterns that label a piece of text, such as a request id, without making it a fault."
    yield from section("Markers", about, rules.markers, "role")


def section(heading: str, meaning: str, entries: Sequence[Entry], *fields: str) -> list[str]:
    rows = (
        [
            code(entry.id),
            *(
                (text if name in ("title", "harmless_because") else code)(getattr(entry, name))
                for name in fields
            ),
            code(entry.examples[0], 110),
        ]
        for entry in entries
    )
    return [
        f"## {heading}",
        meaning,
        table(("Rule", *(name.replace("_", " ").capitalize() for name in fields), "Example"), rows),
    ]


def text(words: str) -> str:
    """Our own prose, which may hold code spans. Outside them nothing is markup, and flags become code."""
    pieces = re.split(r"(`[^`]*`)", line(words, 2000))
    escaped = (re.sub(r"[*<]", r"\\\g<0>", piece) for piece in pieces[::2])
    pieces[::2] = [re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"`\g<0>`", piece) for piece in escaped]
    return "".join(pieces)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = ([cell.replace("|", r"\|") for cell in row] for row in [header, ["---"] * len(header), *rows])
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bin/make-docs", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if a page is out of date")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).resolve().parents[1] / "docs")
    options = parser.parse_args()
    stale = []
    for name, blocks in (("commands.md", command_reference()), ("rule-catalogue.md", rule_catalogue())):
        path, page = options.folder / name, "\n\n".join(blocks) + "\n"
        if not options.check:
            write_text(path, page)
        elif not path.exists() or path.read_text("utf-8") != page:
            stale.append(f"{path} is out of date. Run bin/make-docs.")
    sys.exit("\n".join(stale) or None)


if __name__ == "__main__":
    main()
