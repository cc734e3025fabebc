"""Checks the fields of one asset, without looking at any other file."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from lbs.qa.expectations import NO_REASON, names_a_reason
from lbs.qa.readiness import members
from lbs.qa.results import EVIDENCE_KINDS
from lbs.workspace import langbot
from lbs.workspace.assets import Asset, Case, Suite, Trouble

# The line, and what is wrong there.
Fault = tuple[int, str]

ID = r"[a-z0-9][a-z0-9_-]*"
ID_RULE = "lowercase letters, digits, - and _, starting with a letter or digit"
_VARIABLE = r"[A-Z][A-Z0-9_]*"
_SHARED_TYPES = (
    "smoke",
    "regression",
    "exploratory",
    "contract",
    "performance",
    "reliability",
    "chaos",
    "security",
)
_PRIORITIES = ("p0", "p1", "p2")
CHOICES: dict[type[Asset], dict[str, tuple[str, ...]]] = {
    Case: {
        "mode": ("agent-browser", "probe"),
        "type": (*_SHARED_TYPES, "feature", "provider"),
        "priority": _PRIORITIES,
        "risk": ("low", "medium", "high"),
        "evidence_required": EVIDENCE_KINDS,
    },
    Suite: {"type": (*_SHARED_TYPES, "release_gate"), "priority": _PRIORITIES},
    Trouble: {"category": ("product", "env_issue", "external_dependency", "blocked", "flaky")},
}
_REQUIRED = {
    Case: "id title mode area type priority risk ci_eligible tags skills steps checks evidence_required",
    Suite: "id title description type priority tags cases",
    Trouble: "id title verification symptoms patterns likely_causes fix_steps",
}
_UNIQUE = """tags skills env env_any automation_env automation_env_any setup_automation setup_provides_env
    evidence_required troubleshooting cases symptoms patterns likely_causes fix_steps related_cases"""
_NEEDS = {
    "automation_env": "automation",
    "automation_env_any": "automation",
    **dict.fromkeys(langbot.ALIASES, "automation"),
    "setup_provides_env": "setup_automation",
}
# A key's pattern, its values' pattern, and that pattern in words.
_FORMS = (
    ("id", ID, ID_RULE),
    ("env|automation_env|setup_provides_env", _VARIABLE, "a variable's name, in capitals"),
    ("(automation_)?env_any", rf"{_VARIABLE}( ?\| ?{_VARIABLE})+", "variables' names joined by |"),
    *langbot.FIELD_FORMS,
)
# A declaration is a caseless piece of an event's text, or its kind. Any piece of these fits almost every fault.
_IN_ANY_ERROR = (
    "python_traceback error_log traceback (most recent call last): exception: error: errors [error] "
    "critical warning failed failure"
)


def items(asset: Asset, key: str) -> Iterator[tuple[int, Any]]:
    """Each value of a key, with its line."""
    value = asset.raw.get(key) or []
    for index, item in enumerate(value if isinstance(value, list) else [value]):
        yield asset.line_of(key, index), item


def field_faults(asset: Asset) -> Iterator[Fault]:
    required = _REQUIRED[type(asset)].split()
    if isinstance(asset, Case):
        required += ["env"] * (asset.mode != "probe")
        yield from _case_faults(asset)
    if not isinstance(asset, Trouble):
        yield from asset.unknown_keys()
    for key in required:
        if not asset.raw.get(key):
            yield asset.line_of(key), f"`{key}` is required. Give it a value."
    for key, allowed in CHOICES[type(asset)].items():
        for line, item in items(asset, key):
            if item not in allowed:
                yield line, f"`{key}` has {item!r}. Use one of {', '.join(allowed)}."
    for key in _UNIQUE.split():
        seen = []
        for line, item in items(asset, key):
            if item in seen:
                yield line, f"`{key}` repeats {item!r}. Remove one."
            seen.append(item)
    for key in asset.raw:
        for keys, form, words in _FORMS:
            for line, item in items(asset, key) if re.fullmatch(keys, key) else ():
                if not re.fullmatch(form, str(item)):
                    yield line, f"`{key}` has {item!r}. It must be {words}."


def _case_faults(case: Case) -> Iterator[Fault]:
    if case.expect_verdict == "fail" and not names_a_reason(case):
        yield case.line_of("expect_verdict"), NO_REASON
    if case.must_fail_with and case.expect_verdict != "fail":
        yield case.line_of("must_fail_with"), "`must_fail_with` needs `expect_verdict: fail`. Add that."
    for key, needed in _NEEDS.items():
        if case.raw.get(key) and not case.raw.get(needed):
            yield case.line_of(key), f"`{key}` has no effect without `{needed}`. Add that, or remove it."
    for key in dict.fromkeys((*langbot.JSON_FIELDS, *langbot.VARIABLES)):
        if not isinstance(text := case.raw.get(key, ""), str):
            yield case.line_of(key), f"`{key}` must be text. Put it in single quotes."
        elif text and key in langbot.JSON_FIELDS:
            try:
                msgspec.json.decode(text)
            except (msgspec.DecodeError, RecursionError) as error:
                yield case.line_of(key), f"`{key}` is no JSON: {error}."
    listed = members(case.env + case.env_any + case.automation_env + case.automation_env_any)
    for key in langbot.ALIASES:
        if (source := case.raw.get(key)) and source not in listed:
            yield case.line_of(key), f"`{key}` names {source}. Add it to one of the case's env lists."


def field_warnings(asset: Asset) -> Iterator[Fault]:
    for line, entry in items(asset, "expected_failures"):
        text = str(entry).strip().lower()
        if text in _IN_ANY_ERROR or (len(text) < 3 and text.isascii()):
            yield (
                line,
                f"the expected failure {entry!r} would excuse almost any error. Quote its own message.",
            )
    if isinstance(asset, Trouble):
        yield from asset.unknown_keys()
