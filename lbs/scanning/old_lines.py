"""Learns patterns for lines that are stamped before a window, from lines that the parser has dated."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

import polars as pl

from lbs.lenient_json import as_object, loads
from lbs.normalize.json_dialects import iso_stamp
from lbs.tables import FIELD_NAMES

_MAX_PLACES = 40
_MAX_LEAD_CHARACTERS = 120
_MAX_DAYS = 8
_CLOCK = re.compile(r"(.*?)(?<![0-9])[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(?:[.,:][0-9]+)?)?(.*)")
_EPOCH = re.compile(r"1[0-9]{9}((?:[0-9]{3}){0,3})(?:\.[0-9]+)?")
# The dates whose last number is surely the day.
_MONTH = re.compile(r"((?:[0-9]{4}-)?(?:0[1-9]|1[0-2])-)[0-9]{2}([T ])")
_ZONED = re.compile(r"(?:Z|[+-]\d\d:?\d\d)$")
# A first word that is neither a service's name before a bar nor a key of logfmt.
_REST_OF_WORD = r"[0-9A-Za-z_.-]*(?:$|[^0-9A-Za-z_.= -]| +(?:[^ |]|$))"
_FIRST_WORD = re.compile(r"(\W*)([\w.-]*\W*)", re.ASCII)
# The start of a JSON object, up to any key that is not nested.
_TOP_LEVEL = r'\{(?:[^"{}\[]|"(?:[^"\\]|\\.)*")*'
# Several records on one line, each with a stamp of its own.
_BATCH = r'\}\{"|"logEvents"|"resource_?[lL]ogs"'


class _Place(NamedTuple):
    """The patterns of what stands before and after a stamp."""

    service: str
    before: str
    after: str
    # What shows that the line has another stamp, which counts instead.
    unless: str = ""


class Patterns(NamedTuple):
    by_service: tuple[str, ...] = ()
    unless: str = ""
    # No stamp begins before this character.
    offset: int = 0


class OldLines:
    """Knows no spelling of a date. It asks `times_of`, the file's own clock, which minutes of a day are old."""

    def __init__(self, limit: datetime, times_of: Callable[[list[str]], pl.Series]) -> None:
        self._limit = limit
        self._times_of = times_of
        self._places: dict[_Place, None] = {}
        self._stamps: dict[tuple[str, ...], str] = {}
        self._offset = _MAX_LEAD_CHARACTERS
        self.patterns = Patterns()

    def learn(self, dated: pl.DataFrame) -> None:
        """Takes parsed lines with an old stamp. `raw` is their text as the file has it."""
        for raw, service, own, outer, layout in dated.select(
            "raw", "service", "stamp", "prefix_stamp", "format"
        ).iter_rows():
            # A prefix's stamp without a zone gives way to one that may stand anywhere after it.
            if outer and not _ZONED.search(outer):
                continue
            is_json = raw.startswith("{") or (layout == "json" and not outer)
            found = (_in_json if is_json else _in_text)(raw, service, outer or own)
            if found and (found[0] in self._places or len(self._places) < _MAX_PLACES):
                place, stamp = found
                self._places[place] = None
                self._offset = min(self._offset, raw.find("{" if is_json else stamp))
                self._learn_stamp(stamp)
        # Logs move on, and a long pattern is slow to compile.
        self._stamps = dict(list(self._stamps.items())[-_MAX_DAYS:])
        if stamps := _any_of([each for each in self._stamps.values() if each]):
            self.patterns = Patterns(
                tuple(_joined(list(places), stamps) for _, places in groupby(sorted(self._places), _service)),
                _any_of([place.unless for place in self._places if place.unless]),
                max(self._offset, 1),
            )

    def _learn_stamp(self, stamp: str) -> None:
        if epoch := _EPOCH.fullmatch(stamp):
            seconds = _below(f"{int(self._limit.timestamp()):010}")
            self._stamps[("epoch", str(len(epoch[1])))] = rf"{seconds}[0-9]{{{len(epoch[1])}}}(?:\.[0-9]+)?"
        elif clock := _CLOCK.fullmatch(stamp):
            date, seconds, rest = clock[1], re.sub("[0-9]", "0", clock[2] or ""), clock[3]
            key = (date, re.sub("0+", "0", seconds), rest)
            if key not in self._stamps:
                ending = _literal(key[1]).replace("0", "[0-9]{2}", 1).replace(r"}\.0", r"}\.[0-9]+")
                ending = re.sub("([,:])0$", r"\1[0-9]+", ending) + _literal(rest)
                minutes = self._old_minutes(date, seconds + rest)
                self._stamps[key] = minutes and minutes + ending

    def _old_minutes(self, date: str, ending: str) -> str:
        """Returns a pattern for a stamp up to its minute: on this date, and on the old days of its month."""
        month = _MONTH.fullmatch(date)
        days = [f"{month[1]}{day:02}{month[2]}" for day in range(1, 32)] if month else []
        stamps = [f"{date}{hour:02}:{minute:02}{ending}" for hour in range(24) for minute in range(60)]
        # On a dial of 12 hours, a day's first and last times are among these.
        edges = ("00:00", "11:59", "12:00", "23:59")
        times = self._times_of(stamps + [f"{day}{edge}{ending}" for day in days for edge in edges])
        if times[600:602].diff()[1] != timedelta(minutes=1):  # The numbers were not the hour and the minute.
            return ""
        old = (times < self._limit).fill_null(False).to_list()
        hours = []
        for hour in range(24):
            count = [*old[hour * 60 : hour * 60 + 60], False].index(False)
            if count:
                hours.append(f"{'0?' * (hour < 10)}{hour}:{_below(f'{count:02}')}")
        whole = [day for place, day in enumerate(days) if all(old[len(stamps) + 4 * place :][:4])]
        patterns = [_literal(date) + _any_of(hours)] if hours and date not in whole else []
        if whole:
            patterns.append(_any_of([_literal(day) for day in whole]) + "(?:[01][0-9]|2[0-3]):[0-5][0-9]")
        return _any_of(patterns)


def _in_text(raw: str, service: str, stamp: str) -> tuple[_Place, str] | None:
    lead, found, rest = raw.partition(stamp)
    if not found or stamp in rest[:_MAX_LEAD_CHARACTERS] or len(lead) > _MAX_LEAD_CHARACTERS:
        return None
    end = 0
    for name in service.split():
        if name not in lead:
            if (start := rest.find(name, end, _MAX_LEAD_CHARACTERS)) < 0:
                return None
            end = start + len(name)
    gap, word = next(_FIRST_WORD.finditer(rest, end)).groups()
    following = rest[end + len(gap) :]
    # A zone, a year, `am` or `pm` would be part of the stamp, so such words must have been seen.
    plain = ("[b-oq-y]" if gap in ("", " ") and not end else "[0-9A-Za-z_]") + _REST_OF_WORD
    after = plain if re.match(plain, following) else _with_any_numbers(word, "") or "$"
    return _Place(service, _with_any_numbers(lead, service), _literal(rest[:end] + gap) + after), stamp


def _in_json(raw: str, service: str, stamp: str) -> tuple[_Place, str] | None:
    lead, brace, body = raw.partition("{")
    keys = FIELD_NAMES["stamp"]
    if lead and not all(name in lead for name in service.split()):
        return None
    with suppress(ValueError, RecursionError):
        fields = as_object(loads(brace + body))
        key = next((each for each in keys if each in fields), "")
        written = re.search(rf'("{key}" ?: ?)(?:"([^"\\]+)"|([0-9.]+))', raw)
        if key and written and iso_stamp(fields[key]) == iso_stamp(written[2] or written[3]) == stamp:
            quote = '"' if written[2] else ""
            before = _with_any_numbers(lead, service) + _TOP_LEVEL + _literal(written[1] + quote)
            unless = "|".join([_BATCH, *(f'"{each}" ?:' for each in keys[: keys.index(key)])])
            return _Place(service if lead else "", before, quote or "[ ,}]", unless), written[2] or written[3]
    return None


def _service(place: _Place) -> str:
    return place.service


def _joined(places: list[_Place], stamps: str) -> str:
    """Sharing the stamps among all places keeps the pattern small."""
    befores, afters = [each.before for each in places], [each.after for each in places]
    return f"^{_any_of(befores)}{stamps}{_any_of(afters)}"


def _with_any_numbers(text: str, service: str) -> str:
    """The numbers in a service's name stay, since they tell services apart."""
    names = service.split()
    pieces = re.split(f"({'|'.join([*map(re.escape, names), '[0-9]+'])})", text)
    return "".join(
        "[0-9]+" if place % 2 and each not in names else _literal(each) for place, each in enumerate(pieces)
    )


def _below(number: str) -> str:
    """Returns a pattern for the smaller numbers with as many digits."""
    return _any_of(
        [
            f"{number[:place]}[0-{int(digit) - 1}]" + "[0-9]" * (len(number) - place - 1)
            for place, digit in enumerate(number)
            if digit != "0"
        ]
    )


def _any_of(patterns: Sequence[str]) -> str:
    return f"(?:{'|'.join(dict.fromkeys(patterns))})" if patterns else ""


def _literal(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
