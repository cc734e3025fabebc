"""Learns what a process manager, a container runtime or a CI job puts before every line of a log."""

import re
from collections import Counter
from collections.abc import Sequence

from lbs.normalize.header_fields import Field, split_fields, to_python_regex
from lbs.normalize.learned_headers import field_pattern, has_open_bracket
from lbs.rules.model import Prefix

_MAX_FIELDS = 7
# A banner or a process manager's own notes may lack the prefix.
_MOST = 0.6
# What is known to start a line: part of a traceback, or a JSON record.
_OWN_LINE = re.compile(r'Traceback \(most recent call last\):$|  File ".+", line \d|\{".*\}$')
_NO_NAME = re.compile(r"std(?:out|err)|[FP]|\d+|out|err")


def learn_prefix(texts: Sequence[str], number: int) -> Prefix | None:
    """The outermost prefix. After it, some lines start with a time of their own, a traceback or JSON."""
    texts = [text for text in texts if text.strip()]
    candidates: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for text in texts:
        fields = split_fields(text)
        if length := _prefix_length(text, fields):
            pattern = _pattern(fields[:length], text)
            candidates[pattern] += 1
            examples.setdefault(pattern, text[: fields[length - 1].end] + "a line")
    for pattern, _ in candidates.most_common(3):
        compiled = re.compile(to_python_regex(pattern), re.ASCII)
        if sum(bool(compiled.match(text)) for text in texts) >= _MOST * len(texts):
            return Prefix(id=f"learned-prefix-{number}", pattern=pattern, examples=[examples[pattern]])
    return None


def _prefix_length(text: str, fields: list[Field]) -> int:
    for length, field in enumerate(fields[:_MAX_FIELDS], 1):
        if field.kind == "level":
            return 0
        lead = fields[:length]
        if has_open_bracket(lead):
            continue
        has_stamp = any(each.kind == "stamp" for each in lead)
        has_name = any(each.kind != "stamp" for each in lead)
        rest = text[field.end - 2 :] if text.startswith("  File ", field.end - 2) else text[field.end :]
        stamp_follows = any(each.kind == "stamp" for each in fields[length : length + 1])
        # A time alone is a prefix only before a second time. Otherwise it is the header's.
        if _OWN_LINE.match(rest) and has_name:
            return length
        if stamp_follows and (has_stamp or (field.is_set_off and not field.content.isdecimal())):
            return length
        if has_stamp and [each.kind for each in fields[length : length + 2]] == ["level", "stamp"]:
            return length
        if field.is_plain_word and not has_stamp and "\t" not in text[: field.end + 40]:
            return 0
    return 0


def _pattern(fields: list[Field], text: str) -> str:
    names = [place for place, each in enumerate(fields) if each.kind != "stamp"]
    telling = [place for place in names if not _NO_NAME.fullmatch(fields[place].content)]
    stamps = [place for place, each in enumerate(fields) if each.kind == "stamp"]
    groups = dict.fromkeys((telling or names)[-1:], "service") | dict.fromkeys(stamps[-1:], "stamp")
    pieces = [
        field_pattern(each, groups.get(place), is_last=place == len(fields) - 1)
        for place, each in enumerate(fields)
    ]
    return "^" + "".join(pieces)
