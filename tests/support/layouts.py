"""Writes one run's events in a randomly composed layout."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

ZONE = timezone(timedelta(hours=8))
START = datetime(2026, 3, 14, 13, 5, 7, tzinfo=ZONE)
TRACEBACK = [
    "Traceback (most recent call last):",
    '  File "/srv/shop/shop/views.py", line 41, in checkout',
    "    total = price_of(cart)",
    '  File "/srv/shop/shop/cart.py", line 12, in price_of',
    '    return cart["total"]',
    "KeyError: 'total'",
]
# Level, logger, message and traceback.
EVENTS = [
    ("info", "shop.main", "Starting the shop on port 8000", []),
    ("debug", "shop.db", "pool opened with 5 connections", []),
    ("info", "shop.web", "user 17 signed in", []),
    ("info", "worker", "Picked up 3 jobs from the queue", []),
    ("warning", "shop.cache", "cache is 91% full", []),
    ("info", "shop.web", "cart 88 saved: 2 items", []),
    ("error", "shop.web", "Checkout went wrong", TRACEBACK),
    ("info", "shop.web", "Order 4411 placed", []),
    ("error", "shop.mail", "receipt 4411 was not sent", []),
    ("debug", "worker", "idle for 2 s", []),
    ("critical", "shop.db", "Ledger does not balance: off by 12", []),
    ("info", "shop.main", "Stopped", []),
]
TITLES = ["KeyError: 'total'", "Ledger does not balance: off by 12", "receipt 4411 was not sent"]
TIMES = [START + timedelta(seconds=7 * number) for number in range(len(EVENTS))]

_STAMPS = [
    "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S,000", "%Y-%m-%dT%H:%M:%S.%f%z", "%Y/%m/%d %H:%M:%S",
    "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S.000", "%d %b %Y %H:%M:%S",
    "%b %d, %Y %I:%M:%S %p", "%d/%b/%Y:%H:%M:%S %z", "%b %d %H:%M:%S", "%m-%d %H:%M:%S.000",
    "%a %b %d %H:%M:%S %Y", "%Y%m%d %H:%M:%S", "%Y%m%dT%H%M%S", "%s", "%s000", "%s.000000",
]  # fmt: skip
_SHORT = {"debug": "DBG", "info": "INF", "warning": "WRN", "error": "ERR", "critical": "CRT"}
_JAVA = {"debug": "FINE", "info": "INFO", "warning": "WARN", "error": "SEVERE", "critical": "FATAL"}
_LEVELS = [
    str.upper, str.upper, str.lower, str.title, lambda level: level.upper().ljust(8),
    lambda level: level.upper().rjust(8), lambda level: level[0].upper(), _SHORT.get, _JAVA.get,
]  # fmt: skip
_DETAILS = [
    lambda number: "4127",
    lambda number: "pid=4127",
    lambda number: ("MainThread", "Thread-3")[number % 2],
    lambda number: f"{('views', 'db', 'jobs')[number % 3]}.py:{17 + 13 * number}",
    lambda number: f"{(number + 3) * 2654435761 % 2**32:08x}",
]
_PREFIXES = [
    lambda time: "web-1  | ",
    lambda time: f"{time:%H:%M:%S} web.1    | ",
    lambda time: "[api] ",
    lambda time: f"{time.isoformat()} app[web.1]: ",
    lambda time: f"{time:%b %d %H:%M:%S} box shop[4127]: ",
    lambda time: f"{time:%Y-%m-%dT%H:%M:%S}.0000000+08:00 ",
    lambda time: f"test\tRun the suite\t{time:%Y-%m-%dT%H:%M:%S}.0000000+08:00 ",
]


@dataclass
class Layout:
    fields: list
    brackets: list
    separator: str
    ending: str
    prefixes: list
    repeats_header: bool

    @classmethod
    def drawn(cls, random):
        stamp, spelled = random.choice(_STAMPS), random.choice(_LEVELS)
        fields = [
            lambda number: TIMES[number].strftime(stamp.replace("%s", str(int(TIMES[number].timestamp())))),
            lambda number: spelled(EVENTS[number][0]),
            *[lambda number: EVENTS[number][1]] * (random.random() < 0.8),
            *random.sample(_DETAILS, random.randrange(3)),
        ]
        if random.random() < 0.5:
            random.shuffle(fields)
        separator = random.choice([" ", " ", " | ", " - ", "\t", "|", " :: "])
        brackets = [random.choice(["{}", "{}", "{}", "[{}]", "[{}]", "({})"]) for _ in fields]
        ending = random.choice([separator, ": ", " - "]) if separator == " " else separator
        prefixes = random.sample(_PREFIXES, random.choice([0, 0, 1, 1, 2]))
        return cls(fields, brackets, separator, ending, prefixes, random.random() < 0.15)

    def text(self):
        lines = []
        for number, (_, _, message, traceback) in enumerate(EVENTS):
            fields = (
                each.format(field(number)) for each, field in zip(self.brackets, self.fields, strict=True)
            )
            header = self.separator.join(fields) + self.ending
            prefix = "".join(each(TIMES[number]) for each in self.prefixes)
            lines += [prefix + header + message]
            lines += [prefix + header * self.repeats_header + each for each in traceback]
        return "\n".join(lines) + "\n"
