"""Which environment variables and keys of data hold a secret."""

import re
from collections.abc import Iterator, Mapping

from lbs.rules.loader import terms
from lbs.secrets.shapes import is_secret_name

_NAME_PIECE = re.compile(r"(?i)api[_-]?key|authorization|bearer|credential|jwt|oauth|password|secret|token")
# A name such as CACHE_KEY holds a secret only if its value looks random.
_UNSURE_NAME = re.compile(r"(?i)(?:^|[_-])(?:key|pat|pass|pwd|salt|dsn|auth|cookie)s?(?:[_-]\d+)?$")
_PUBLIC_NAME = re.compile(r"(?i)public|publishable|gpg|site_key")
_NO_SECRET = re.compile(r"[\d.,_+-]+|(?:[~.]{0,2}[/\\]|[A-Za-z]:[/\\]).*|\w+://[^@?]*|(?i:(?:dis|en)abled)")
_URL_PASSWORD = re.compile(r"://[^\s/:]*:([^\s/]+)@")


def is_secret_setting(name: str, value: str) -> bool:
    """Whether the value is not to be shown beside its name."""
    if _NAME_PIECE.search(name) or is_secret_name(name):
        return bool(value)
    return bool(_UNSURE_NAME.search(name)) and not _PUBLIC_NAME.search(name) and _looks_random(value)


def _looks_random(value: str) -> bool:
    return len(value) >= 8 and not (
        _NO_SECRET.fullmatch(value) or re.fullmatch(terms()["readable"], value[:60])
    )


def secret_values(env: Mapping[str, str]) -> Iterator[str]:
    """The values to look for in other text. A number, a path or a plain URL is none, whatever its name."""
    for name, value in env.items():
        is_path = _NO_SECRET.fullmatch(value) and not re.fullmatch(r"/[A-Za-z0-9+=]*", value)
        # A name such as JWT_ISSUER or TOKENIZER_MODEL only has a secret's name in it.
        is_certain = is_secret_name(name) or "password" in name.lower() or _looks_random(value)
        if is_secret_setting(name, value) and is_certain and not is_path:
            yield value
        yield from _URL_PASSWORD.findall(value)
