"""Loads YAML with line numbers, for assets and rule files."""

import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lbs.errors import FileError, LbsWarning

MAX_NESTING = 20
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_SURELY_CUT = re.compile(r"[ \t]+#[^\s#]|[ \t]#[ \t]+\d")
# Two spaces before `# ` are the usual way to write a comment. With one, it may be either.
_PERHAPS_CUT = re.compile(r"[ \t]#")


@dataclass(frozen=True)
class YamlFile:
    path: Path
    text: str
    node: yaml.Node | None
    # Every scalar in it is text. An empty file gives None.
    content: Any
    # The line of each top-level `key`, and of each `key[index]`.
    lines: dict[str, int]


def load_yaml(path: Path, text: str, *, trusted: bool = False) -> YamlFile:
    """Parses a file's text. Bad syntax raises `yaml.YAMLError`, for which the caller knows the best advice."""
    if not trusted:
        _refuse_deep_nesting(path, text)
    loader = yaml.CBaseLoader(text)
    node = loader.get_single_node()
    content = loader.construct_document(node) if node else None
    lines: dict[str, int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        lines[key.value] = key.start_mark.line + 1
        if isinstance(value, yaml.SequenceNode):
            lines |= {f"{key.value}[{n}]": item.start_mark.line + 1 for n, item in enumerate(value.value)}
    return YamlFile(path, text, node, content, lines)


def _refuse_deep_nesting(path: Path, text: str) -> None:
    """Checks the depth first, because the C composer recurses without a limit and would crash the process."""
    depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            line = event.start_mark.line + 1 if event.start_mark else None
            raise FileError(path, line, f"is nested over {MAX_NESTING} levels deep. Flatten it.")


def check_repeated_keys(file: YamlFile) -> None:
    """Refuses a top-level key that is set twice, since YAML would silently keep only the last value."""
    first_lines: dict[str, int] = {}
    for key, _ in file.node.value if isinstance(file.node, yaml.MappingNode) else ():
        line = key.start_mark.line + 1
        if first := first_lines.get(key.value):
            raise FileError(file.path, line, f"`{key.value}` is also set on line {first}. Keep one.")
        first_lines[key.value] = line


def check_cut_patterns(file: YamlFile, keys: Collection[str]) -> None:
    """Reports unquoted values of these keys, at any depth, that YAML has cut short at ` #`."""
    if file.node is None or "#" not in file.text:
        return
    path, lines = file.path, _LINE_BREAK.split(file.text)
    for key, node in _unquoted_values(file.node, "", set()):
        end = node.end_mark
        rest = lines[end.line][end.column :] if key in keys and end.line < len(lines) else ""
        problem = f"YAML cuts this value of `{key}` at ` #`, and drops the rest. Put the value in quotes."
        if _SURELY_CUT.match(rest):
            raise FileError(path, end.line + 1, problem)
        if _PERHAPS_CUT.match(rest):
            warnings.warn(f"{path}:{end.line + 1}: {problem}", LbsWarning, stacklevel=1)


def _unquoted_values(
    node: yaml.Node, key: str, seen: set[tuple[int, str]]
) -> Iterator[tuple[str, yaml.Node]]:
    if (id(node), key) in seen:  # An alias repeats a node.
        return
    seen.add((id(node), key))
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from _unquoted_values(value, str(name.value), seen)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _unquoted_values(item, key, seen)
    elif isinstance(node, yaml.ScalarNode) and not node.style:
        yield key, node
