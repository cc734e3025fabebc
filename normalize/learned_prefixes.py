"""Learns what a process manager, a container runtime or a CI job puts before every line of a log."""

import re
from collections import Counter
from collections.abc import Sequence

from lbs.normalize.header_fields import Field, may_have_header, split_fields, to_python_regex
from lbs.normalize.learned_headers import field_pattern, has_open_bracket
from lbs.normalize.levels import LETTERS
from lbs.rules.model import Prefix

_MAX_FIELDS = 7
# A banner or a process manager's own notes may lack the prefix.
_MIN_SHARE = 0.6
# What is known to start a line: part of a traceback, or a JSON record.
_OWN_LINE = re.compile(r'Traceback \(most recent call last\):$|  File ".+", line \d|\{".*\}$')
_TRACEBACK_LINE = re.compile(r'Traceback \(most recent call last\):$|  File ".+", line \d')
_NO_NAME = re.compile(r"std(?:out|err)|[FP]|\d+|out|err")
# A logger, a place in the source, a thread or an id: what the program itself writes.
_HEADER_DETAIL = re.compile(
    r".*[a-z]\.[a-z_].*|.*(?:Thread|Process).*|\w+=.*|[\w-]*[0-9a-f]{8}[0-9a-f-]*|\d\d+"
)


def learn_prefix(texts: Sequence[str], number: int) -> Prefix | None:
    """Returns the outermost prefix. After it, some lines start with a time of their own, a traceback or JSON."""
    texts = [text for text in texts if text.strip()]
    tracebacks = [text for text in texts if _TRACEBACK_LINE.search(text)]
    candidates: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for text in texts:
        fields = split_fields(text)
        if length := _prefix_length(text, fields):
            pattern = _pattern(fields[:length])
            # A program writes no header before the lines of a traceback, so they show the prefix best.
            candidates[pattern] += len(texts) if text in tracebacks else 1
            examples.setdefault(pattern, text[: fields[length - 1].end].rstrip() + " a line")
    for pattern, _ in candidates.most_common(3):
        compiled = re.compile(to_python_regex(pattern), re.ASCII)
        if all(
            sum(map(bool, map(compiled.match, each))) >= _MIN_SHARE * len(each)
            for each in (texts, tracebacks)
        ):
            return Prefix(id=f"learned-prefix-{number}", pattern=pattern, examples=[examples[pattern]])
    return None


def may_teach(text: str) -> bool:
    """False only for a line from which neither a prefix nor a format can be learned."""
    return may_have_header(text) or bool(_OWN_LINE.search(text, len(text) - len(text.lstrip(" ")) + 1))


def _prefix_length(text: str, fields: list[Field]) -> int:
    for length, field in enumerate(fields[:_MAX_FIELDS], 1):
        is_letter = field.content in set(LETTERS) and not _follows_stream(fields[:length])
        if field.kind == "level" or field.is_priority or is_letter:
            return 0
        lead, after = fields[:length], [each.kind for each in fields[length : length + 2]]
        if has_open_bracket(lead):
            continue
        has_stamp = any(each.kind == "stamp" for each in lead)
        has_name = any(each.kind != "stamp" for each in lead)
        rest = text[field.end - 2 :] if text.startswith("  File ", field.end - 2) else text[field.end :]
        # A time alone is a prefix only before a second time. Otherwise it is the header's.
        if _OWN_LINE.match(rest) and has_name:
            return 0 if any(re.fullmatch("[1-6]0", each.content) for each in lead) else length
        if field.separator == ":" and rest.strip().isdecimal():
            return 0  # last_save_time:1772330400
        if (after[:1] == ["stamp"] and (has_stamp or field.is_set_off)) or (
            has_stamp and after == ["level", "stamp"]
        ):
            return _without_header_details(lead)
        if field.is_plain_word and not has_stamp and "\t" not in text[: field.end + 40]:
            return 0
    return 0


def _follows_stream(fields: list[Field]) -> bool:
    return len(fields) > 1 and fields[-2].content in ("stdout", "stderr")


def _without_header_details(fields: list[Field]) -> int:
    def is_detail(field: Field) -> bool:
        is_glued = fields.index(field) > 0 and not fields[fields.index(field) - 1].separator
        return (
            field.kind != "stamp"
            and not is_glued
            and bool(_HEADER_DETAIL.fullmatch(field.opening.strip("[(") + field.content))
        )

    length = len(fields)
    while length and (is_detail(fields[length - 1]) or has_open_bracket(fields[:length])):
        length -= 1
    return length


def _pattern(fields: list[Field]) -> str:
    names = [place for place, each in enumerate(fields) if each.kind != "stamp"]
    meaningful = [place for place in names if not _NO_NAME.fullmatch(fields[place].content)]
    stamps = [place for place, each in enumerate(fields) if each.kind == "stamp"]
    groups = dict.fromkeys((meaningful or names)[-1:], "service") | dict.fromkeys(stamps[-1:], "stamp")
    pieces = [
        field_pattern(each, groups.get(place), is_last=place == len(fields) - 1)
        for place, each in enumerate(fields)
    ]
    return "^" + "".join(pieces)
