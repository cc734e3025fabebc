"""A secret rule as a list of pattern replacements, which polars and Python's re can both carry out.

Neither engine may look around, so a candidate is first fenced, and then freed again if it is harmless.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

from lbs.rules.loader import terms
from lbs.rules.model import Secret
from lbs.secrets.markers import leak_marker
from lbs.secrets.variables import secret_variables

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
FENCES = f"[{_OPEN}{_CLOSE}]"
FENCED = f"{_OPEN}([^{_CLOSE}]*){_CLOSE}"
# A line of a loguru traceback that shows a variable's value.
SHOWN_VARIABLE = r"(?m)^[ │|]+(?:└|->) \S"
Learn = Callable[[Sequence[str]], None]


def fencing_steps(rule: Secret) -> list[tuple[str, str]]:
    """Returns pairs of pattern and replacement, with groups written ${name}. They leave each secret FENCED."""
    found = f"(?P<before>{rule.before})(?P<secret>{rule.secret})(?P<after>{rule.after})"
    steps = [(found, f"${{before}}{_OPEN}${{secret}}{_CLOSE}${{after}}")]
    if rule.harmless:
        # One candidate at a time: a harmless pattern must not reach over a fence.
        harmless = rule.harmless.replace(r"[^\n]", f"[^\\n{_CLOSE}]")
        steps.append((f"{_OPEN}(?P<kept>{harmless}){_CLOSE}", "${kept}"))
    if rule.harmless_after:
        named = f"(?P<name>{rule.harmless_after}){_OPEN}(?P<kept>[^{_CLOSE}]*){_CLOSE}"
        steps.append((named, "${name}${kept}"))
    return steps


def candidate_pattern(rule: Secret) -> str:
    return f"(?:{rule.before})(?:{rule.secret})(?:{rule.after})"


def marker_of(rule: Secret) -> str:
    return leak_marker(rule.shape or rule.id)


def redact_text(text: str, rules: Sequence[Secret], learn: Learn) -> str:
    """Redacts with Python's re, for commands that start without polars."""
    text = redact_variables(re.sub(FENCES, "", text), learn)
    for rule in rules:
        (pattern, fence), *rest = fencing_steps(rule)
        if not re.search(pattern, text, re.ASCII):
            continue
        for step, replacement in ((pattern, fence), *rest):
            text = re.sub(step, re.sub(r"\$\{(\w+)\}", r"\\g<\1>", replacement), text, flags=re.ASCII)
        learn(re.findall(FENCED, text))
        text = re.sub(FENCED, marker_of(rule), text)
    return text


def redact_variables(text: str, learn: Learn) -> str:
    """Redacts the values in a loguru traceback, which are tied to their variables by column."""
    if not re.search(SHOWN_VARIABLE, text):
        return text
    for start, end in sorted(secret_variables(text, is_secret_name), reverse=True):
        if not re.fullmatch(terms()["placeholder"], value := text[start:end]):
            learn([value])
            text = text[:start] + leak_marker("named") + text[end:]
    return text


def is_secret_name(name: str) -> bool:
    """Tells whether a log's text would be searched for a secret after this name."""
    secret, harmless = _name_patterns()
    return bool(secret.search(name)) and not harmless.search(name)


@cache
def _name_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    secret, harmless = terms()["secret_name"], terms()["harmless_name"]
    return re.compile(rf"(?:{secret})(?i:s|[_-]?\d+|[_-](?:value|base))?$"), re.compile(rf"(?:{harmless})$")
