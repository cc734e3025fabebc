"""Redaction as a list of pattern replacements, which polars and Python's re can both carry out."""

import base64
import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote, quote_plus

from lbs.rules.model import Secret

LEAK = r"\[lbs-redacted:([a-z0-9_-]+)\]"
SECRET_NAME = re.compile(
    r"api[_-]?key|authorization|bearer|credential|jwt|oauth|password|secret|token", re.IGNORECASE
)
_NO_SECRET = re.compile(
    r"[\d.,_+-]+|(?:[~.]{0,2}[/\\]|[A-Za-z]:[/\\]).*[/\\.].*|\w+://[^@?]*|(?i:(?:dis|en)abled)"
)

# Neither engine may look around, so a candidate is fenced, freed again if harmless, and only then replaced.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"


def fenced_steps(secret: Secret) -> list[tuple[str, str]]:
    """Pairs of pattern and replacement, with groups written ${name}."""
    found = f"(?P<before>{secret.before})(?P<secret>{secret.secret})(?P<after>{secret.after})"
    steps = [(found, f"${{before}}{_OPEN}${{secret}}{_CLOSE}${{after}}")]
    if secret.harmless:
        # One candidate at a time: a harmless pattern must not reach over a fence.
        harmless = secret.harmless.replace(r"[^\n]", f"[^\\n{_CLOSE}]")
        steps.append((f"{_OPEN}(?P<kept>{harmless}){_CLOSE}", "${kept}"))
    if secret.harmless_after:
        named = f"(?P<name>{secret.harmless_after}){_OPEN}(?P<kept>[^{_CLOSE}]*){_CLOSE}"
        steps.append((named, "${name}${kept}"))
    return [*steps, (f"{_OPEN}[^{_CLOSE}]*{_CLOSE}", marker(secret.shape or secret.id))]


FENCES = f"[{_OPEN}{_CLOSE}]"


def marker(shape: str) -> str:
    return f"[lbs-redacted:{shape}]"


def candidates(secrets: Sequence[Secret]) -> list[str]:
    return [f"(?:{secret.before})(?:{secret.secret})(?:{secret.after})" for secret in secrets]


def known_values(env: Mapping[str, str]) -> list[str]:
    """The spellings of the environment's secrets, longest first."""
    values = {
        value
        for name, value in env.items()
        if SECRET_NAME.search(name) and len(value) >= 8 and not _NO_SECRET.fullmatch(value)
    }
    spellings = {spelling for value in values for spelling in _spellings(value.encode(errors="replace"))}
    return sorted(spellings, key=lambda spelling: (-len(spelling), spelling))


def _spellings(value: bytes) -> set[str]:
    text = value.decode()
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    spellings = {text, escaped, quote(value), quote(value, safe=""), quote_plus(value)}
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        spellings.add(encode(value).decode())
        # Inside longer base64 text, such as user:password, the value can start at three offsets.
        for shift in range(3):
            whole_groups = value[shift : len(value) - (len(value) - shift) % 3]
            spellings.add(encode(whole_groups).decode())
    return {spelling for spelling in spellings if len(spelling) >= 8}
