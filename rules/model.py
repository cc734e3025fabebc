"""The kinds of entry that a rule file holds. docs/rules.md describes each field."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

from lbs.results import Source

Name = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]*$")]
Text = Annotated[str, Meta(min_length=1)]
FieldName = Annotated[str, Meta(pattern=r"^[\w@ .-]+$")]
Seconds = Annotated[float, Meta(ge=0, le=1e8)]


class Entry(Struct, kw_only=True, forbid_unknown_fields=True):
    id: Name
    examples: Annotated[list[str], Meta(min_length=1)]
    counterexamples: list[str] = []
    origin: str = ""  # FILE:LINE of a user's entry, set by the loader


class Prefix(Entry, kw_only=True):
    """What a container runtime or a process manager puts before each line."""

    pattern: Text
    unless: Text | None = None


class Format(Entry, kw_only=True):
    """The header that starts a record."""

    pattern: Text
    lines: Literal["many", "one", "stamp-only", "continuation"] = "many"
    sources: list[Source] = []
    glued: Text | None = None
    rewrite: list[tuple[str, str]] = []
    levels: dict[str, Literal["debug", "info", "warning", "error", "critical"]] = {}


class Hint(Entry, kw_only=True):
    """A pattern that tells what a text is, without making it a fault. Rule files list these as `markers`."""

    role: Literal[
        "chat", "opener", "introducer", "request", "follow-up", "kill", "listening", "application",
        "retry", "recovery", "error-label", "no-error", "fetch-error", "request-id", "trace-id", "task-id",
        "outage", "refused-address", "lost-connection", "error-above", "error-below", "remote-failure",
    ]  # fmt: skip
    pattern: Text
    dependency: str = ""

    def __post_init__(self) -> None:
        if bool(self.dependency) != (self.role == "outage"):
            raise ValueError("a marker with the role `outage`, and no other, needs a `dependency`")


class Searching(Entry, kw_only=True):
    """An entry whose patterns are tried only on records that hold one of its keywords."""

    keywords: list[Text] = []
    unless: Text | None = None


class Detection(Searching, kw_only=True):
    """A message that is a fault or a warning."""

    kind: Name
    title: Text
    pattern: str = ""
    effect: Literal["unexpected", "case-expected", "warning"] = "unexpected"
    harmless_because: str = ""
    sources: list[Source] = []
    formats: list[str] = []
    levels: Literal["any", "raised", "below-error"] = "any"
    error_pattern: Text | None = None
    overrides: list[str] = []
    owns_traceback: Text | None = None
    recovered_by: Text | None = None
    recovered_kind: Name = "recovered_retry"
    retries: bool = False
    background: bool = False
    ends_process: bool = False
    leads_to: Text | None = None
    follows: Text | None = None
    backend_only: bool = False

    def __post_init__(self) -> None:
        if not (self.pattern or self.error_pattern):
            raise ValueError("a detection needs `pattern` or `error_pattern`")


class Secret(Entry, kw_only=True):
    before: str = ""
    secret: Text
    after: str = ""
    harmless: Text | None = None
    harmless_after: Text | None = None
    shape: Name | None = None


class KnownIssue(Searching, kw_only=True):
    """A troubleshooting entry: how to recognise a known problem, and how to fix it."""

    title: Text
    category: str = "product"
    patterns: list[Text] = []
    pattern: Text | None = None
    disagree: Text | None = None
    likely_causes: list[str] = []
    fix_steps: list[str] = []
    verification: str = ""


class Selector(Struct, forbid_unknown_fields=True):
    """Chooses the records of a sequence rule, and says where their key and values are."""

    pattern: Text | None = None
    where: dict[FieldName, str | list[str]] = {}
    key: FieldName | list[FieldName] = []
    value: FieldName | None = None
    previous: FieldName | None = None

    def __post_init__(self) -> None:
        for form, name in re.findall(r"(?<!\\)\(\?(P?)<(\w+)>", self.pattern or ""):
            if not form or name not in ("key", "value", "previous"):
                raise ValueError(f"write the group `{name}` as (?P<key>…), (?P<value>…) or (?P<previous>…)")

    def gives(self, part: str) -> bool:
        return bool(getattr(self, part)) or f"(?P<{part}>" in (self.pattern or "")


class SequenceRule(Entry, kw_only=True):
    """A check across records."""

    check: Literal["pairing", "at-most-once", "same-value", "transitions", "chain"]
    title: Text
    records: Selector
    then: Selector | None = None
    kind: Name = "sequence_violation"
    effect: Literal["unexpected", "warning"] = "unexpected"
    always: bool = False
    per_file: bool = False
    within: Annotated[float, Meta(gt=0, le=1e8)] | None = None
    grace: Seconds = 0
    start: list[str] = []
    allowed: dict[str, list[str]] = {}
    unresolved: list[str] = []

    def __post_init__(self) -> None:
        if (self.then is None) == (self.check in ("pairing", "same-value")):
            raise ValueError("pairing and same-value need `then`, and the other checks take none")
        if self.check == "transitions" and not self.allowed:
            raise ValueError("transitions needs `allowed`")
        owners = {
            "within": ["pairing"],
            "grace": ["pairing"],
            "start": ["transitions", "chain"],
            "allowed": ["transitions"],
            "unresolved": ["transitions"],
        }
        for name, checks in owners.items():
            if getattr(self, name) and self.check not in checks:
                raise ValueError(f"`{name}` goes with {' or '.join(checks)}, not with {self.check}")
        states = {*self.start, *self.allowed, *(state for each in self.allowed.values() for state in each)}
        for state in sorted(set(self.unresolved) - states):
            raise ValueError(f"`unresolved` has the state {state}, which is not in `start` or `allowed`")
        if self.then and self.then.gives("key") != self.records.gives("key"):
            raise ValueError("`records` and `then` need a `key` each, or neither has one")
        needed = {"same-value": ["value"], "transitions": ["value"], "chain": ["value", "previous"]}
        for selector in filter(None, (self.records, self.then)):
            for part in needed.get(self.check, []):
                if not selector.gives(part):
                    raise ValueError(f"{self.check} needs `{part}`, as a field or as a group of the pattern")
            if not (selector.pattern or selector.where or selector.key or selector.value):
                raise ValueError("a selector needs `pattern`, `where`, `key` or `value`")


class RuleFile(Struct, forbid_unknown_fields=True):
    format_version: Literal["1"]
    prefixes: list[Prefix] = []
    formats: list[Format] = []
    markers: list[Hint] = []
    detections: list[Detection] = []
    secrets: list[Secret] = []
    troubleshooting: list[KnownIssue] = []
    sequences: list[SequenceRule] = []


class BuiltInRuleFile(RuleFile):
    # For an entry's id, the entry of another built-in file that it is tried just before.
    place_before: dict[str, str] = {}


@dataclass
class Rules:
    """The entries of all rule files, in the order in which they are tried."""

    prefixes: list[Prefix] = field(default_factory=list)
    formats: list[Format] = field(default_factory=list)
    markers: list[Hint] = field(default_factory=list)
    detections: list[Detection] = field(default_factory=list)
    secrets: list[Secret] = field(default_factory=list)
    troubleshooting: list[KnownIssue] = field(default_factory=list)
    sequences: list[SequenceRule] = field(default_factory=list)

    def hints(self, role: str) -> list[str]:
        """Returns the patterns of the hints with this role."""
        return [hint.pattern for hint in self.markers if hint.role == role]

    def any_hint(self, role: str) -> str:
        """Returns one polars pattern for all hints with this role."""
        return union(self.hints(role))


def union(patterns: list[str]) -> str:
    """Returns one polars pattern that matches where any of these does."""
    unnamed = (re.sub(r"\(\?P<\w+>", "(?:", pattern) for pattern in patterns)
    return to_polars_regex("|".join(f"(?:{pattern})" for pattern in unnamed) or r"[^\s\S]")


_ASCII = {r"\w": "[[:word:]]", r"\W": "[[:^word:]]", r"\d": "[0-9]", r"\b": r"(?-u:\b)"}


@lru_cache(maxsize=2048)
def to_polars_regex(pattern: str) -> str:
    """Makes a pattern's classes ASCII, which is far faster and sees a word boundary beside Chinese text."""
    return re.sub(r"\\.", lambda escape: _ASCII.get(escape[0], escape[0]), pattern)
