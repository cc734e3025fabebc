"""The kinds of entry that a rule file holds. docs/rules.md describes each field."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta, Struct

Name = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]*$")]
Text = Annotated[str, Meta(min_length=1)]
SourceName = Literal["backend", "frontend", "console", "network"]


class Entry(Struct, kw_only=True, forbid_unknown_fields=True):
    id: Name
    examples: Annotated[list[str], Meta(min_length=1)]
    counterexamples: list[str] = []
    origin: str = ""  # FILE:LINE of a user's entry, set by the loader


class Prefix(Entry, kw_only=True):
    pattern: Text
    unless: Text | None = None


class Format(Entry, kw_only=True):
    pattern: Text
    lines: Literal["many", "one", "stamp-only"] = "many"
    sources: list[SourceName] = []
    glued: Text | None = None
    rewrite: list[tuple[str, str]] = []


class Marker(Entry, kw_only=True):
    role: Literal["chat", "opener", "introducer", "request", "listening", "application"]
    pattern: Text


class Detection(Entry, kw_only=True):
    kind: Name
    title: Text
    pattern: Text
    effect: Literal["unexpected", "case-expected", "warning"] = "unexpected"
    keywords: list[Text] = []
    unless: Text | None = None
    sources: list[SourceName] = []
    levels: Literal["any", "raised"] = "any"
    overrides: list[str] = []
    owns_traceback: Text | None = None
    recovered_by: Text | None = None
    recovered_kind: Name = "recovered_retry"
    retries: bool = False
    background: bool = False
    backend_only: bool = False


class Secret(Entry, kw_only=True):
    before: str = ""
    secret: Text
    after: str = ""
    harmless: Text | None = None
    shape: Name | None = None


class Trouble(Entry, kw_only=True):
    title: Text
    category: str = "product"
    patterns: list[Text] = []
    pattern: Text | None = None
    keywords: list[Text] = []
    disagree: Text | None = None
    unless: Text | None = None
    likely_causes: list[str] = []
    fix_steps: list[str] = []
    verification: str = ""


class RuleFile(Struct, forbid_unknown_fields=True):
    format_version: Literal["1"]
    prefixes: list[Prefix] = []
    formats: list[Format] = []
    markers: list[Marker] = []
    detections: list[Detection] = []
    secrets: list[Secret] = []
    troubleshooting: list[Trouble] = []


@dataclass
class Rules:
    prefixes: list[Prefix] = field(default_factory=list)
    formats: list[Format] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    detections: list[Detection] = field(default_factory=list)
    secrets: list[Secret] = field(default_factory=list)
    troubleshooting: list[Trouble] = field(default_factory=list)

    def marked(self, role: str) -> list[str]:
        return [marker.pattern for marker in self.markers if marker.role == role]

    def any_marked(self, role: str) -> str:
        return union(self.marked(role))


def union(patterns: list[str]) -> str:
    """One polars pattern that matches where any of these does."""
    unnamed = (re.sub(r"\(\?P<\w+>", "(?:", pattern) for pattern in patterns)
    return native("|".join(f"(?:{pattern})" for pattern in unnamed) or r"[^\s\S]")


_ASCII = {r"\w": "[[:word:]]", r"\W": "[[:^word:]]", r"\d": "[0-9]", r"\b": r"(?-u:\b)"}


def native(pattern: str) -> str:
    """The pattern for polars. ASCII classes are far faster, and see a word boundary beside Chinese text."""
    return re.sub(r"\\.", lambda escape: _ASCII.get(escape[0], escape[0]), pattern)
