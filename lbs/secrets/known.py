"""Secret values that are known, and the forms in which programs print them."""

import base64
import html
import json
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from os.path import commonprefix
from typing import get_args
from urllib.parse import quote, quote_plus, unquote

from lbs.results import SEVERITIES, SOURCES, Status, VerdictStatus
from lbs.secrets.markers import LEAK_PATTERN
from lbs.secrets.shapes import is_secret_name

MIN_LENGTH = 6
MIN_LENGTH_INSIDE_A_WORD = 8
# Values beyond this many, as where each request logs a new token, are hidden only as they were written.
MAX_SPELLED_OUT = 2000
_OUR_OWN_WORDS = {*SEVERITIES, *SOURCES, *get_args(Status), *get_args(VerdictStatus), "redacted", "missing"}
# A default password such as `postgres` is a word that healthy logs hold too.
PLAIN_WORD = re.compile(r"[A-Z]?[a-z_-]{1,12}|[A-Z]{1,12}")
# What follows where a report has shortened a text.
_CUT = re.compile(r"$|…|\n\[\.\.\. ")


class KnownValues:
    """Values that are replaced by one marker wherever they stand. Several threads may add to them."""

    def __init__(self, marker: str) -> None:
        self.marker = marker
        self.values: set[str] = set()
        self._by_start: dict[str, set[str]] = {}
        self._lock = threading.Lock()

    def add(self, values: Iterable[str]) -> None:
        with self._lock:
            for value in values:
                if value in self.values or not _is_distinctive(value):
                    continue
                self.values.add(value)
                for spelling in _spellings(value) if len(self.values) <= MAX_SPELLED_OUT else [value]:
                    self._by_start.setdefault(spelling[:MIN_LENGTH], set()).add(spelling)

    def spellings(self) -> list[str]:
        """Returns every spelling of every value, longest first."""
        with self._lock:
            return sorted(set().union(*self._by_start.values()), key=lambda each: (-len(each), each))

    def hide(self, text: str) -> str:
        """Hides the values, and also the start of a value at which the text was cut."""
        if not self._by_start:
            return text
        pieces, done = [], 0
        with self._lock:
            for start in self._starts_in(text):
                spellings = self._by_start[text[start : start + MIN_LENGTH]]
                end = max(_end_of(each, text, start) for each in spellings)
                if end > max(start, done):
                    pieces += [text[done:start], self.marker] if start >= done else []
                    done = end
        return "".join(pieces) + text[done:]

    def _starts_in(self, text: str) -> list[int]:
        if len(self._by_start) > 500:
            return [at for at in range(len(text)) if text[at : at + MIN_LENGTH] in self._by_start]
        present = (re.escape(start) for start in self._by_start if start in text)
        return sorted(found.start() for start in present for found in re.finditer(f"(?={start})", text))

    def __getstate__(self) -> tuple[str, set[str]]:
        return self.marker, self.values

    def __setstate__(self, state: tuple[str, set[str]]) -> None:
        KnownValues.__init__(self, state[0])
        self.add(state[1])


def is_word(spelling: str) -> bool:
    """Tells whether a value may be part of another word or number. It is then hidden only where it stands alone."""
    return (
        len(spelling) < MIN_LENGTH_INSIDE_A_WORD
        or spelling.isdecimal()
        or bool(PLAIN_WORD.fullmatch(spelling))
    )


def _end_of(spelling: str, text: str, start: int) -> int:
    """Returns where the spelling ends in the text, or `start` if it does not stand there."""
    end = start + len(commonprefix([spelling, text[start : start + len(spelling)]]))
    if end - start < len(spelling):
        return end if _CUT.match(text, end) else start
    inside_a_word = re.search("[A-Za-z0-9]", text[max(start - 1, 0) : start] + text[end : end + 1])
    return start if inside_a_word and is_word(spelling) else end


def _is_distinctive(value: str) -> bool:
    """Is false for a password such as `password`: hiding it everywhere would show what it is."""
    common = value in _OUR_OWN_WORDS or (value.isalpha() and len(value) < 12 and is_secret_name(value))
    return len(value) >= MIN_LENGTH and not common and not re.search(LEAK_PATTERN, value)


def _spellings(value: str) -> set[str]:
    value = value.encode(errors="replace").decode()
    spellings = {spelling for plain in _decodings(value) for spelling in _encodings(plain)}
    return {each for each in spellings if _is_distinctive(each)}


def _decodings(value: str) -> set[str]:
    """Returns what the value may have been before a program escaped it, or put it into a Basic header."""
    plain = {value, unquote(value)}
    with suppress(ValueError):
        plain.add(json.loads(f'"{value}"').encode(errors="replace").decode())
    with suppress(ValueError):
        user, _, password = base64.b64decode(value, validate=True).decode().partition(":")
        plain.add(password or user)
    # One find may be several cookies, a list of keys, or the lines of a private key.
    plain.update(
        part for part in re.split(r"""; *[\w.-]+=|["'],\s*["']|\s*\n[ -]*""", value) if len(part) >= 16
    )
    return {each for each in plain if len(each) >= MIN_LENGTH}


def _encodings(value: str) -> set[str]:
    data = value.encode()
    in_json = [json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)]
    in_url = [quote(data), quote(data, safe=""), quote_plus(data), quote(data, safe="!*'()")]
    spellings = {value, *in_json, *in_url, html.escape(value), repr(value)[1:-1], repr(data)[2:-1]}
    spellings |= {repr(f'"{value}')[2:-1], in_json[0].replace("/", "\\/"), json.dumps(in_json[0])[1:-1]}
    spellings |= {re.sub("%..", lambda escape: escape[0].lower(), each) for each in in_url}
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        # Inside longer base64 text, such as user:password, the value can start at three offsets.
        groups = (data[shift : len(data) - (len(data) - shift) % 3] for shift in range(3))
        spellings |= {encode(each).decode() for each in (data, *groups) if len(each) >= MIN_LENGTH}
    return spellings
