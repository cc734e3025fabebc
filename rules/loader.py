"""Loads rule files: the built-in ones, and users' own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
import yaml

from lbs.errors import FileError
from lbs.files import read_text
from lbs.rules.model import BuiltInRuleFile, Entry, RuleFile, Rules, Secret, to_polars_regex
from lbs.yaml_files import check_cut_patterns, check_repeated_keys, load_yaml

BUILT_IN = Path(__file__).parent
SECTIONS = [section.name for section in fields(Rules)]
PATTERN_FIELDS = (
    "pattern", "error_pattern", "unless", "glued", "owns_traceback", "recovered_by", "leads_to", "follows",
    "disagree", "before", "secret", "after", "harmless", "harmless_after",
)  # fmt: skip
File = TypeVar("File", bound=RuleFile)


def load_rules(flagged: Sequence[Path] = (), configured: Sequence[Path] = ()) -> Rules:
    """Loads all rules. Users' entries are tried first, and replace a built-in one of the same id."""
    rule_files = [_checked(_read(file, RuleFile)) for path in flagged for file in _files(path)]
    for rule_file in rule_files:
        for rule in rule_file.sequences:
            rule.always = True
    rule_files += [_checked(_read(file, RuleFile)) for path in configured for file in _files(path)]
    rules = Rules()
    for section in SECTIONS:
        entries: dict[str, Entry] = {}
        own = (entry for rule_file in rule_files for entry in getattr(rule_file, section))
        for entry in (*own, *_built_in_entries(section)):
            entries.setdefault(entry.id, entry)
        setattr(rules, section, list(entries.values()))
    return rules


def _built_in_entries(section: str) -> list[Entry]:
    """Returns a section of all built-in files, in the order of the files and of their `place_before`."""
    rule_files = [built_in(file.stem) for file in _files(BUILT_IN) if file.stem != "terms"]
    # A file that places its entries comes last, so that it has the others to place them among.
    rule_files.sort(key=lambda each: bool(each.place_before))
    entries: list[Entry] = []
    for rule_file in rule_files:
        for entry in getattr(rule_file, section):
            successor = rule_file.place_before.get(entry.id)
            entries.insert(
                [each.id for each in entries].index(successor) if successor else len(entries), entry
            )
    return entries


def own_secrets(paths: Sequence[Path]) -> list[Secret]:
    """Returns the secret rules of a project's rule files. Polars is loaded only if there are any."""
    rule_files = (_read(file, RuleFile) for path in paths for file in _files(path))
    return [rule for each in rule_files if each.secrets for rule in _checked(each).secrets]


def built_in_secrets() -> list[Secret]:
    """Returns the built-in secret rules. A vendor's own format comes first, since it names the key best."""
    return [*built_in("keys").secrets, *built_in("secrets").secrets]


@cache
def built_in(name: str) -> BuiltInRuleFile:
    return _read(BUILT_IN / f"{name}.yaml", BuiltInRuleFile)


@cache
def terms() -> dict[str, str]:
    """Returns the pieces that a pattern can name as {term}."""
    known: dict[str, str] = {}
    for name, pattern in yaml.load(read_text(BUILT_IN / "terms.yaml"), yaml.CBaseLoader).items():
        known[name] = _expand(pattern, known)
    return known


def expand_terms(pattern: str) -> str:
    return _expand(pattern, terms())


def _expand(pattern: str, known: dict[str, str]) -> str:
    return re.sub(
        r"\{([a-z_]+)\}", lambda use: f"(?:{known[use[1]]})" if use[1] in known else use[0], pattern
    )


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(file for file in path.iterdir() if file.suffix in (".yaml", ".yml"))
    if not found:
        raise FileError(path, None, "holds no .yaml rule file. Check --rules, or `rules` in lbs.toml.")
    return found


def _read(path: Path, file_type: type[File]) -> File:
    try:
        file = load_yaml(path, read_text(path), trusted=path.parent == BUILT_IN)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
        raise FileError(
            path, mark and mark.line + 1, f"is no valid YAML: {problem}. Fix that line."
        ) from error
    check_repeated_keys(file)
    try:
        rule_file = msgspec.convert(file.content if file.node else {}, file_type, strict=False)
    except msgspec.ValidationError as error:
        entry_place = re.search(r"\$\.(\w+\[\d+\])", str(error))
        line = file.lines.get(entry_place[1], 1) if entry_place else 1
        raise FileError(
            path, line, f"{error}. docs/rules.md lists the fields of format_version 1."
        ) from error
    if path.parent != BUILT_IN:
        check_cut_patterns(file, (*PATTERN_FIELDS, "patterns", "keywords", "rewrite"))
    for place, entry in _entries(rule_file):
        entry.origin = "" if path.parent == BUILT_IN else f"{path}:{file.lines[place]}"
        for owner, name, pattern in _patterns(entry):
            setattr(owner, name, expand_terms(pattern))
    return rule_file


def _entries(rule_file: RuleFile) -> Iterator[tuple[str, Entry]]:
    for section in SECTIONS:
        yield from ((f"{section}[{index}]", entry) for index, entry in enumerate(getattr(rule_file, section)))


def _patterns(entry: Entry) -> list[tuple[object, str, str]]:
    owners = (entry, getattr(entry, "records", None), getattr(entry, "then", None))
    return [
        (owner, name, text)
        for owner in owners
        for name in PATTERN_FIELDS
        if (text := getattr(owner, name, None))
    ]


def _checked(rule_file: RuleFile) -> RuleFile:
    """Compiles each pattern, so that a bad one is reported with its file and line."""
    import polars as pl

    for _, entry in _entries(rule_file):
        rewrites = [(entry, "rewrite", pattern) for pattern, _ in getattr(entry, "rewrite", [])]
        for _, name, pattern in [*_patterns(entry), *rewrites]:
            try:
                pl.Series([""]).str.contains(to_polars_regex(pattern))
            except pl.exceptions.PolarsError as error:
                cause = re.search(r"error: (?!regex)(.*)", str(error))
                problem = f"`{name}` of {entry.id} is no valid pattern: {cause[1] if cause else 'too large'}."
                raise FileError(entry.origin, None, f"{problem} Fix it; see docs/rules.md.") from error
    return rule_file
