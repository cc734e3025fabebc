"""Slips in the files that people edit, which would otherwise change a verdict without a word."""

import difflib
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import yaml

from lbs.errors import FileError, LbsWarning

_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_SURELY_CUT = re.compile(r"[ \t]+#[^\s#]|[ \t]#[ \t]+\d")
# Two spaces before `# ` are the usual way to write a comment. With one, it may be either.
_PERHAPS_CUT = re.compile(r"[ \t]#")


def unknown_key(key: str, known: Iterable[str]) -> str:
    (nearest,) = difflib.get_close_matches(key.lower(), list(known), 1, 0)
    return f"the key `{key[:80]}` is unknown. The nearest known key is `{nearest}`."


def check_cut_patterns(path: Path, text: str, top: yaml.Node | None, keys: Collection[str]) -> None:
    """YAML ends an unquoted value at ` #`. Checks the values of these keys, at any depth."""
    if top is None or "#" not in text:
        return
    lines = _LINE_BREAK.split(text)
    for key, node in _unquoted_values(top, "", set()):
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
