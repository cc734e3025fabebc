"""Reads the date of a stamp. Where its numbers can be read in several orders, the whole file decides."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

# A date that may have either its day or its month first, with the start of the clock after it.
NUMERIC_DATE = r"(?-u:\b)[0-9]{1,2}[-/.][0-9]{1,2}(?:[-/.](?:[0-9]{4}|[0-9]{2})?)?(?:[T:_-]|,? +(?:- |at )?)(?:[上下]午 ?)?[0-9]"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAY = timedelta(days=1)


class Day(NamedTuple):
    year: int | None
    month: int
    day: int


def readings(text: str) -> dict[str, Day]:
    """Maps each order that the date may have, such as `dmy`, to the day that it then is. Some may not exist."""
    numbers = re.findall(r"[0-9]+", text)
    month = next((str(index) for index, name in enumerate(_MONTHS, 1) if name in text.lower()), None)
    if not month and len(numbers) == 1 and (joined := re.fullmatch(r"(\d{4}|\d\d)?(\d\d)(\d\d)", numbers[0])):
        numbers, orders = [each for each in joined.groups() if each], ["ymd" if joined[1] else "md"]
    elif not numbers or any(len(each) > 4 for each in numbers):
        orders = []
    elif month:
        numbers, orders = [month, *numbers], ["myd"] if len(numbers[0]) > 2 else ["md", "mdy"]
    elif len(numbers[0]) > 2 or "月" in text:
        orders = ["ymd", "md"]
    elif len(numbers) == 2 and "-" in text and int(numbers[0]) <= 12:
        orders = ["md"]  # An ISO date without its year.
    else:
        orders = ["md", "dm", "mdy", "dmy", *(["ymd"] if len(numbers[-1]) <= 2 else [])]
    return {order: _day(order, numbers) for order in orders if len(order) == len(numbers)}


def latest_before(day: Day, end: datetime) -> datetime | None:
    """Returns the start of the day, or None if there is no such day. Without a year, it is the last up to `end`."""
    year = day.year or end.year - ((day.month, day.day) > (end.month, end.day))
    try:
        return datetime(year, day.month, day.day) if 1900 < year < 9000 else None
    except ValueError:
        return None


class DateOrders:
    """Finds the order of day, month and year in one file. `survey` yields all its dates, from its start."""

    def __init__(self, survey: Callable[[], Iterable[str]]) -> None:
        self._survey = survey
        self._dates: list[str] = []
        self._known: set[str] = set()
        self._orders: dict[str, list[str]] = {}
        # Whether a file that grew has overturned the order in which its earlier dates were read.
        self.is_revised = False

    def possible(self, text: str, modified: datetime, named: datetime | None) -> list[str]:
        """Returns the orders that the file allows for dates like this one, the likeliest first."""
        spelling = _spelling(text)
        is_new = text not in self._known
        if is_new:
            self._dates = list(self._survey())
            self._known.update(self._dates, [text])
        if is_new or spelling not in self._orders:
            alike = [each for each in self._dates if _spelling(each) == spelling]
            orders = _possible_orders(alike if text in alike else [*alike, text], modified, named)
            self.is_revised |= self._orders.get(spelling, orders)[:1] != orders[:1]
            self._orders[spelling] = orders
        return self._orders[spelling]


def _day(order: str, numbers: list[str]) -> Day:
    parts = dict(zip(order, map(int, numbers), strict=True))
    year = parts.get("y")
    if year is not None and year < 100:
        year += 2000 if year < 70 else 1900
    return Day(year, parts["m"], parts["d"])


def _spelling(text: str) -> str:
    """Programs that share a file may differ in their order, and then mostly in their separators too."""
    return re.sub(r"[0-9]{1,2}", "0", re.sub(r"^\D+|\D+$", "", text))


def _possible_orders(dates: list[str], modified: datetime, named: datetime | None) -> list[str]:
    latest = modified + _DAY
    read = [readings(text) for text in dates]
    days = {
        order: [day for each in read if order in each and (day := latest_before(each[order], latest))]
        for order in read[0]
    }
    days = {order: found for order, found in days.items() if found}
    # With dots, the day comes first nearly everywhere.
    unusual = {"md", "mdy"} if "." in dates[0] else set()

    def steps(order: str) -> list[timedelta]:
        return [after - before for before, after in pairwise(days[order]) if after != before]

    def age(order: str) -> timedelta:
        return abs(modified - max(days[order]))

    # From the strongest evidence to the weakest. Each keeps the orders that it has least against.
    objections: list[Callable[[str], int]] = [
        lambda order: -len(days[order]),
        lambda order: order in unusual,
        lambda order: named not in days[order],
        lambda order: sum(step < -_DAY for step in steps(order)),
        lambda order: age(order) > 2 * _DAY,
        lambda order: max(days[order]) > latest,
        # Days that follow each other are a month apart in the wrong order.
        lambda order: not any(step == _DAY for step in steps(order)),
        # With a year of two digits, the wrong order is mostly many years off.
        lambda order: age(order) - min(map(age, days)) > 366 * _DAY,
    ]
    for objection in objections:
        scores = {order: objection(order) for order in days}
        days = {order: found for order, found in days.items() if scores[order] == min(scores.values())}
    return sorted(days, key=age)
