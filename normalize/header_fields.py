"""Splits the start of a line into the fields that a header may have, by their looks alone."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from lbs.normalize.levels import LETTERS
from lbs.rules.loader import expand_terms, terms

Kind = Literal["stamp", "level", "bracket", "word"]
MAX_HEADER_CHARACTERS = 240
_MAX_FIELDS = 16
CLOSING = {"[": "]", "(": ")", "{": "}", "<": ">", "【": "】", "«": "»"}
# Signs that may stand on both sides of a time or a level.
_DECORATIONS = "\"'*+"
_LEVEL_KEY = "(?i:level|lvl|severity|levelname)"
_OTHER_KEYS = (
    "(?i:time|ts|timestamp|date|p?pid|tid|thread|process|proc|worker|host|app|service|logger|name|module|file|line"
    "|func|function|src|source|caller|(?:request|req|trace|span|correlation)(?:[_-]?id)?|rid|cid)"
)
# Closing brackets, and then signs with or without spaces. A dash counts only if no word follows it at once.
# After a tab, a dash is an empty field.
_SEPARATOR = re.compile(
    r"(?: *[\])}>】»])*(?:[ \t]*(?:->|=>|>>|::|[|│:：;,>·•–—~#]|(?<!\t)-+(?=\s|$))(?!//))?[ \t]*"
)
_GLUED_SEPARATOR = re.compile(r"[/_-](?=\S)")
_BRACKET = re.compile(
    r"\[[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)?\]|\([^()]*\)|\{[^{}\"']*\}|<[^<>]*>|【[^【】]*】|«[^«»]*»"
)


class Field(NamedTuple):
    kind: Kind
    # An opening bracket whose content is split further, or a key such as `pid=`.
    opening: str
    value: str
    separator: str
    start: int  # of the value
    end: int  # of the separator

    @property
    def signs(self) -> str:
        """The separator without its spaces, or one space if it has nothing else."""
        return "".join(self.separator.split()) or self.separator[:1].replace("\t", " ")

    @property
    def content(self) -> str:
        return self.value[1:-1].strip() if self.kind == "bracket" else self.value

    @property
    def is_priority(self) -> bool:
        """Whether it is a syslog priority, such as <3>."""
        return bool(re.fullmatch(r"<\d{1,3}>", self.value))

    @property
    def level_spelling(self) -> str:
        """A priority keeps its brackets, since the same number may be another level without them."""
        return self.value if self.is_priority else self.content

    @property
    def is_set_off(self) -> bool:
        """Whether more than a space divides it from what follows."""
        return self.kind == "bracket" or bool(self.opening or self.signs.strip()) or "\t" in self.separator

    @property
    def is_plain_word(self) -> bool:
        return self.kind == "word" and self.value.isalpha() and not self.is_set_off


def to_python_regex(pattern: str) -> str:
    return re.sub(r"\\x\{(\w{4})\}", r"\\u\1", expand_terms(pattern)).replace("(?i-u:", "(?i:")


def may_have_header(line: str) -> bool:
    """False only if no field is a time, a level or a priority. `split_fields` takes long to compile its patterns."""
    return bool(_anchor_piece().search(line, 0, MAX_HEADER_CHARACTERS))


# A sample is split for its prefix, and again for its formats. No caller changes the list.
@lru_cache(maxsize=256)
def split_fields(line: str) -> list[Field]:
    """The fields, up to the first thing that no header holds. The last ones may well be the message's first words."""
    line, fields = line[:MAX_HEADER_CHARACTERS], list[Field]()
    position = len(line) - len(line.lstrip(" "))
    while len(fields) < _MAX_FIELDS and (field := _field_at(line, position)):
        fields.append(field._replace(kind="word") if _is_id(field, fields) else field)
        position = field.end
    return fields


def _is_id(field: Field, before: list[Field]) -> bool:
    """Whether a number that looks like an epoch is an id: after a time, under another key, or old and after a level."""
    if field.kind != "stamp" or not (field.value.isdecimal() and field.value.startswith("1")):
        return False
    kinds = {each.kind for each in before}
    return "stamp" in kinds or "id=" in field.opening.lower() or ("level" in kinds and field.value < "16")


def _field_at(line: str, position: int) -> Field | None:
    anchor, value, inner_anchor = _patterns()
    bracket = _BRACKET.match(line, position)
    if bracket and not inner_anchor.search(bracket[0]):
        kind, opening, found = "bracket", "", bracket.span()
    elif match := anchor.match(line, position) or value.match(line, position):
        kind, opening, found = str(match.lastgroup), match["opening"], match.span(str(match.lastgroup))
        # As in host/INFO/app, app.ERROR or app#info.
        if kind == "word" and (inner := _glued_level().search(line, *found)):
            found = found[0], inner.start()
            return Field("word", opening, line[slice(*found)], inner[0], found[0], inner.end())
    else:
        return None
    closing = opening if opening[:1] in _DECORATIONS and line.startswith(opening, found[1]) else ""
    separator = _SEPARATOR.match(line, found[1] + len(closing))
    if kind != "word" and not (closing or (separator and separator[0])):
        separator = _GLUED_SEPARATOR.match(line, found[1]) or separator
    end = separator.end() if separator else found[1]
    return Field(kind, opening, line[slice(*found)], line[found[1] : end], found[0], end)  # type: ignore[arg-type]


@cache
def _anchor_piece() -> re.Pattern[str]:
    return re.compile(to_python_regex(r"\d:|\d{6}|\d[.-]\d\d[.-]\d|<\d|(?<![A-Za-z]){level_word}"), re.ASCII)


@cache
def _glued_level() -> re.Pattern[str]:
    return re.compile(to_python_regex(r"(?<=\w)(?:[/.](?={level}(?:/|$))|#(?={level_word}$))"), re.ASCII)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    stamp = to_python_regex("{any_stamp}")
    level = rf"{to_python_regex('{level_word}')}(?![^\W_]|[._-][a-z])"
    glued_letter = rf"[{LETTERS}](?=\d{{4}}(?:\d{{4}})? \d\d:)"
    word = terms()["field"]
    bracket = r"[\[({<【«] *"
    decoration = rf"[{_DECORATIONS}]{{1,3}}|[\u2139-\u2bff\U0001f300-\U0001faff]\ufe0f? *"
    anchor = rf"(?P<opening>(?:{bracket}|{decoration})?(?:(?:{_LEVEL_KEY}|{_OTHER_KEYS})=)?)(?:(?P<stamp>{stamp})(?![\d])|(?P<level>{level}|{glued_letter}))"
    value = rf"(?P<opening>(?:{bracket})??(?:(?:{_LEVEL_KEY}|{_OTHER_KEYS})=)?)(?P<word>{word})(?![=\w])"
    inner = rf"(?:^.|[ |:,/=#-])(?:{stamp}|{level}|[{LETTERS}](?= \d))|^.[{LETTERS}] *.$"
    return re.compile(anchor, re.ASCII), re.compile(value, re.ASCII), re.compile(inner, re.ASCII)
