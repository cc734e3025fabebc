"""Learns the headers of a log that no format describes, from a sample of its lines.

Lines are grouped by their fields up to the time and the level. A further field is part of the header where
the whole group has it and it looks like a name, a number or an id, and not like the first words of a message.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from lbs.normalize.header_fields import CLOSING, Field, may_have_header, split_fields, to_python_regex
from lbs.normalize.levels import LETTERS, LEVEL_OF, PINO_LEVELS
from lbs.rules.loader import terms
from lbs.rules.model import Format

MAX_FORMATS = 12
# With this many different messages, what they all have is part of the header even if it looks like text.
_ENOUGH_MESSAGES = 4
# Before the level, as in `10:00:00 main kernel ERROR`.
_MAX_PLAIN_WORDS = 4
_NEARLY_ALL = 0.9
_ISO_STAMP = re.compile(to_python_regex("{iso_stamp}"), re.ASCII)
_IDENTIFIER = re.compile(r"[a-z_][\w-]*|[A-Z][a-z]+[A-Z]\w*|[A-Z]?[a-z]+[-_]\w+", re.ASCII)
_TECHNICAL = re.compile(
    r"[A-Za-z_][\w-]*(?:[./\\][\w<>-]+)+|/[\w./-]+\.py|<\w+>|__\w+__|\w*(?:Thread|Process|Worker|Task)(?:\w*[-_:]\d+)+|Main[A-Z]\w+"
    r"|[0-9a-f]{8,}|[\w-]*[0-9a-f]{8}-[0-9a-f-]+|\d+#\d+|req[-_]\w+",
    re.ASCII,
)
_NO_LOGGER = re.compile(
    r"[\d#]+|[\w-]*[0-9a-f]{8}[0-9a-f-]*|.*(?:Thread|Process|Worker).*|req[-_]\w+|std(?:out|err)|in|[?-]?"
)
_STARTS_A_MESSAGE = re.compile(
    rf"[\w.]*(?:Error|Exception|Warning)\b[:(]|\[?[1-5]\d\d\]? (?:{terms()['method']}) |Traceback \(|File \""
    r"|\d+(?:\.\d+){3}\b|\w+://|\S+:\d+: \w+Warning"
)


class Line(NamedTuple):
    text: str
    fields: list[Field]


@dataclass(frozen=True)
class Header:
    """How many fields of a line are its header, and which of them is what."""

    length: int
    stamp: int | None
    level: int | None
    logger: int | None
    # The fields up to here hold the time and the level. A line may lack those after them.
    required: int


class Spans(NamedTuple):
    """The length of a line's header, and where its parts are. All None for a line without one."""

    length: int | None = None
    stamp_start: int | None = None
    stamp_length: int | None = None
    level_start: int | None = None
    level_length: int | None = None
    logger_start: int | None = None
    logger_length: int | None = None


IsMessage = Callable[[str], bool]


def learn_formats(texts: Sequence[str], is_message: IsMessage, *, with_details: bool) -> list[Format]:
    """The most frequent first. `is_message` tells a text that is known to start a message."""
    groups: dict[object, list[Line]] = defaultdict(list)
    starts: Counter[object] = Counter()
    for text in filter(may_have_header, texts):
        if length := _anchored_length(fields := split_fields(text), text, plain_words=_MAX_PLAIN_WORDS):
            groups[tuple(map(_signature, fields[:length]))].append(Line(text, fields))
            starts[_signature(fields[0])] += 1
    formats: list[Format] = []
    for lines in sorted(groups.values(), key=len, reverse=True)[:MAX_FORMATS]:
        first = lines[0]
        length = _anchored_length(first.fields, first.text, plain_words=_MAX_PLAIN_WORDS)
        # Plain words before a level may be a sentence, unless that is the usual way in this file.
        is_usual = len(lines) > 1 and 2 * len(lines) > starts[_signature(first.fields[0])]
        if not is_usual and length != _anchored_length(first.fields, first.text, plain_words=1):
            continue
        if header := _header(lines, length, is_message, with_details):
            formats.append(_format(len(formats) + 1, lines, header))
    # A short header is also the start of a longer one.
    return sorted(formats, key=lambda each: (each.lines == "stamp-only", "(?P<stamp>" not in each.pattern))


def header_spans(text: str, is_message: IsMessage, *, with_details: bool) -> Spans:
    """For a line with a level, in a layout that the sample did not have."""
    fields = split_fields(text)
    length = _anchored_length(fields, text, plain_words=1)
    header = _header([Line(text, fields)], length, is_message, with_details) if length else None
    if header is None or header.level is None:
        return Spans()
    spans: list[int | None] = []
    for place in (header.stamp, header.level, header.logger):
        if place is None:
            spans += [None, None]
            continue
        part = fields[place].level_spelling if place == header.level else fields[place].content
        part = part.split(":")[0] if place == header.logger else part
        spans += [text.index(part, fields[place].start), len(part)]
    return Spans(fields[header.length - 1].end, *spans)


def _signature(field: Field) -> tuple[str, str, str]:
    kind = field.value[0] if field.kind == "bracket" else field.kind
    return kind, field.opening.replace(" ", ""), field.signs


def _anchored_length(fields: list[Field], text: str, plain_words: int) -> int:
    """The number of fields up to the later of the time and the level, and to the end of their bracket."""
    length, seen, plain = int(bool(fields) and fields[0].is_priority), set[str](), 0
    for number, field in enumerate(fields, 1):
        if field.kind in ("stamp", "level") and not (field.kind == "level" and "level" in seen):
            # In `ERROR job ended 10:00:00` the time is text. In `ERROR job [main] 10:00:00` it is not.
            if field.kind == "stamp" and plain and seen and not _follows_bracket(fields[: number - 1]):
                break
            if (
                field.kind == "level"
                and not seen
                and plain > (len(fields) > number and fields[number].kind == "stamp")
            ):
                break
            length, plain = number, 0
            seen.add(field.kind)
            if len(seen) == 2:
                break
        elif (plain := plain + field.is_plain_word) > plain_words or _STARTS_A_MESSAGE.match(
            text, field.start
        ):
            break
    while 0 < length < len(fields) and has_open_bracket(fields[:length]):
        length += 1
    indented = text.startswith("  ") and (len(seen) < 2 or text.startswith(" " * 9))
    return 0 if indented or has_open_bracket(fields[:length]) else length


def _follows_bracket(before: list[Field]) -> bool:
    """Whether a bracket stands after the only plain word."""
    plain = [place for place, field in enumerate(before) if field.is_plain_word]
    return len(plain) == 1 and any(field.kind == "bracket" for field in before[plain[0] :])


def has_open_bracket(fields: list[Field]) -> bool:
    signs = "".join(field.opening[:1] + field.separator for field in fields)
    return any(signs.count(opening) > signs.count(closing) for opening, closing in CLOSING.items())


def _header(lines: list[Line], length: int, is_message: IsMessage, with_details: bool) -> Header | None:
    kinds = [field.kind for field in lines[0].fields[:length]]
    stamps = [place for place, kind in enumerate(kinds) if kind == "stamp"]
    # A word outranks a number: syslog gives all of a program's output one priority.
    places = sorted(range(length), key=lambda place: kinds[place] != "level")
    level = next((place for place in places if _is_level(lines, place, bool(stamps))), None)
    if level is None and not stamps:
        return None
    if level is None:
        # A word such as `error` was no level after all. A letter or a number a little further on may be one.
        set_off = sum(1 for _ in takewhile(attrgetter("is_set_off"), lines[0].fields[length:]))
        places = list(range(length, length + max(set_off, 4)))
        later = (place for place in places if _is_level(lines, place, True))
        level = next(later, None)
        length = stamps[-1] + 1 if level is None else level + 1
        while length < len(lines[0].fields) and has_open_bracket(lines[0].fields[:length]):
            length += 1
    if level is None and not _is_header_without_level(lines, stamps[0]):
        return None
    if not stamps and level and all(line.fields[length - 1].end == len(line.text) for line in lines):
        return None  # log_level: ERROR
    required, messages = (
        length,
        {re.sub(r"\d+", "", line.text[line.fields[length - 1].end :]) for line in lines},
    )
    if with_details and (level is not None or len(messages) >= _ENOUGH_MESSAGES):
        length, lines = _with_details(lines, length, is_message, len(messages) >= _ENOUGH_MESSAGES)
    stamp = stamps[-1] if stamps else None
    return Header(length, stamp, level, _logger(lines, length, {*stamps, level}), required)


def _is_header_without_level(lines: list[Line], stamp: int) -> bool:
    """Text may mention a time. A header has only names and numbers before it."""
    before = lines[0].fields[:stamp]
    technical = all(each.kind == "bracket" or each.value.isdecimal() or "|" in each.signs for each in before)
    return technical or (len(lines) >= _ENOUGH_MESSAGES and not any(each.is_plain_word for each in before))


def _is_level(lines: list[Line], place: int, has_stamp: bool) -> bool:
    if any(len(line.fields) <= place for line in lines):
        return False
    fields = [line.fields[place] for line in lines]
    if len({tuple(map(_signature, line.fields[: place + 1])) for line in lines}) > 1:
        return False
    values, first = {field.level_spelling for field in fields}, fields[0]
    if not all(value.lower() in LEVEL_OF for value in values) or (
        first.opening.endswith("=") and first.opening[0] not in "ls[LS"
    ):
        return False
    if first.is_priority:
        return place == 0
    enclosed = bool(first.opening) or first.kind == "bracket"
    if all(value.isdecimal() for value in values):
        tens = all(len(value) == 2 for value in values)
        return "l" in first.opening or (len(values) > 1 and has_stamp and (tens or len(lines) > 5))
    if all(len(value) == 1 for value in values):
        capitals = all(value in LETTERS for value in values)
        return (
            (has_stamp or enclosed)
            and capitals
            and (len(values) > 1 or first.is_set_off or place == 0 or len(lines) > 2)
        )
    if all(value.isupper() for value in values):
        return True
    several = len({value.lower() for value in values}) > 1
    if has_stamp:
        return (
            several
            or first.is_set_off
            or first.separator.startswith("  ")
            or values <= {"info", "debug", "Info"}
        )
    return enclosed or (several and first.is_set_off and all(value.islower() for value in values))


def _with_details(
    lines: list[Line], length: int, is_message: IsMessage, many: bool
) -> tuple[int, list[Line]]:
    """Takes the logger, the process, the place in the source and ids into the header."""
    accepted, total, place = (length, lines), len(lines), length
    while True:
        having = [line for line in lines if _may_be_detail(line, place, is_message)]
        commonest = Counter(_signature(line.fields[place]) for line in having).most_common(1)
        if not commonest or commonest[0][1] < total * _NEARLY_ALL:
            return accepted
        lines = [line for line in having if _signature(line.fields[place]) == commonest[0][0]]
        before, field = lines[0].fields[place - 1], lines[0].fields[place]
        place += 1
        if has_open_bracket(lines[0].fields[:place]):
            continue
        # After `name: ` or `name - ` the message starts, unless more of the same follows.
        divided = (
            before.signs[-1:] in ":|-"
            and before.separator[-1:].isspace()
            and before.kind not in ("stamp", "level")
        )
        if (
            divided
            and not (many and field.is_set_off)
            and (before.signs[-1] == ":" or field.signs[-1:] != before.signs[-1])
        ):
            return accepted
        if _is_detail(
            [line.fields[place - 1 : place + 1] for line in lines],
            many,
            place - 1 > accepted[0] or accepted[0] > length,
        ):
            accepted = place, lines
        elif place - accepted[0] > 2 or not all(
            _is_name_or_number(line.fields[place - 1].value) for line in lines
        ):
            return accepted


def _may_be_detail(line: Line, place: int, is_message: IsMessage) -> bool:
    if place >= len(line.fields):
        return False
    field, rest = line.fields[place], line.text[line.fields[place - 1].end :]
    glued_to_text = not field.separator and not line.text.startswith(tuple(CLOSING), field.end)
    return not (glued_to_text or _STARTS_A_MESSAGE.match(rest) or is_message(rest))


def _is_name_or_number(value: str) -> bool:
    return (
        value.isdecimal()
        or value in ("-", "?")
        or bool(_IDENTIFIER.fullmatch(value) or _TECHNICAL.fullmatch(value))
    )


def _is_detail(column: list[list[Field]], many: bool, follows_detail: bool) -> bool:
    """Takes each line's field with the one after it."""
    field, values = column[0][0], [each[0].content for each in column]
    if not field.separator and field.kind != "bracket":
        return False
    if field.kind == "bracket":
        return many or all(
            value.isascii()
            and all(map(_is_name_or_number, re.split(r"[:= (),]+", value.strip(")")) if value else ()))
            for value in values
        )
    if field.is_set_off and field.signs != ",":
        # After a plain word and a space, `failed: ` is text.
        return many or all(map(_is_name_or_number, values))
    technical = sum(bool(_TECHNICAL.fullmatch(value)) for value in values)
    if all(value.isdecimal() or value in ("-", "?") for value in values):
        return many or (follows_detail and all(len(value) > 3 for value in values))
    if not all(map(_is_name_or_number, values)):
        return False
    padded = any(each[0].separator.startswith("  ") for each in column)
    capital_follows = sum(len(each) > 1 and each[1].value[0].isupper() for each in column)
    repeats = many and 2 * len(set(values)) <= len(values)
    return (
        padded
        or 3 * technical >= len(values)
        or (repeats and (technical > 0 or 2 * capital_follows > len(values)))
    )


def _logger(lines: list[Line], length: int, taken: set[int | None]) -> int | None:
    def rank(place: int) -> tuple[bool, bool, int]:
        values = [line.fields[place].content for line in lines]
        return any(".py" in value for value in values), not any("." in value for value in values), place

    names = [
        place
        for place in range(length)
        if place not in taken and not any(_NO_LOGGER.fullmatch(line.fields[place].content) for line in lines)
    ]
    return min(names, key=rank, default=None)


def _format(number: int, lines: list[Line], header: Header) -> Format:
    typical = Counter(tuple(map(_signature, line.fields[: header.length])) for line in lines).most_common(1)[
        0
    ][0]
    example = next(line for line in lines if tuple(map(_signature, line.fields[: header.length])) == typical)
    groups = {header.stamp: "stamp", header.level: "level", header.logger: "logger"}
    # What follows a stamp alone may be an indented line of a traceback.
    last = header.length - 1 if header.level is None else None
    fields = enumerate(example.fields[: header.length])
    pieces = [field_pattern(field, groups.get(place), is_last=place == last) for place, field in fields]
    # The narrower term is matched much faster. A later line in another spelling is still read by its level.
    stamps = (
        field.value for line in lines for field in line.fields[: header.length] if field.kind == "stamp"
    )
    if header.level is not None and all(map(_ISO_STAMP.fullmatch, stamps)):
        pieces = [piece.replace("{any_stamp}", "{iso_stamp}") for piece in pieces]
    details = "".join(pieces[header.required :])
    indent = " {0,8}" if any(line.text.startswith(" ") for line in lines) else ""
    return Format(
        id=f"learned-{number}",
        pattern=f"^{indent}{''.join(pieces[: header.required])}" + (f"(?:{details})?" if details else ""),
        lines="stamp-only" if header.level is None else "many",
        levels=dict(PINO_LEVELS) if _has_pino_levels(lines, header.level) else {},
        examples=[example.text[: example.fields[header.length - 1].end] + "a message"],
    )


def _has_pino_levels(lines: list[Line], place: int | None) -> bool:
    """40 is a warning to pino and an error to Python. It stays an error unless the log has a worse number too."""
    counts = Counter(line.fields[place].content for line in lines if place is not None)
    return "60" in counts or ("50" in counts and counts["30"] > max(counts["20"], counts["40"]))


def field_pattern(field: Field, group: str | None, *, is_last: bool) -> str:
    """A pattern for fields like this one, with its separator. The last takes only one space after it."""
    opening = "".join(
        _escaped(sign) + " *" * (sign in CLOSING or not sign.isascii())
        for sign in field.opening.replace(" ", "")
    )
    if group == "level" and field.is_priority:
        return r"(?P<level><\d{1,3}>) ?"
    if group == "level":
        value = _level_pattern(field)
    elif field.kind == "bracket":
        value = r"[\w./<>@-]+" if group else ""
    else:
        value = "{any_stamp}" if field.kind == "stamp" else "{field}"
    value = f"(?P<{group}>{value})" if group else value
    if field.kind == "bracket":
        left, right = map(_escaped, (field.value[0], field.value[-1]))
        rest = r"[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)?" if field.value[0] == "[" else f"[^{right}]*"
        value = f"{left} *{value}{' *' if group == 'level' else rest}{right}"
    signs = "".join(f" *{_escaped(sign)}" for sign in field.signs.strip())
    if not field.separator[-1:].isspace():
        return opening + value + signs + (r"[ \t]?" if is_last else r"[ \t]*")
    if is_last:
        return opening + value + signs + r"(?:[ \t]|$)"
    return opening + value + signs + (r"[ \t]*" if signs and not signs.endswith("-") else r"(?:[ \t]+|$)")


def _level_pattern(field: Field) -> str:
    if field.content.isdecimal():
        return "[1-6]0" if len(field.content) == 2 else "[0-7]"
    return f"[{LETTERS}]" if len(field.content) == 1 else "{level_word}"


def _escaped(sign: str) -> str:
    return f"\\{sign}" if sign in r"[](){}|.*+?^$\#" else sign
