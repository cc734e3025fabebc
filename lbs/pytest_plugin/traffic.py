"""Collects what a test's own pages and HTTP calls saw, as the lines and ids of an `Attempt`."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

import msgspec

from lbs.files import encodable
from lbs.ingest import har
from lbs.runner_results import Attempt
from lbs.times import local

Headers = Iterable[tuple[str, str]]


def clock(real: Callable[[], float] = time.time) -> float:
    """A test may patch time.time, and freezegun also replaces each module's own reference to it."""
    return real()


def stamp(seconds: float) -> str:
    return local(datetime.fromtimestamp(seconds, UTC))


class Traffic:
    def __init__(self) -> None:
        self._ids: set[str] = set()
        self._console: list[str] = []
        self._network: list[str] = []

    def add_ids(self, headers: Headers) -> None:
        for key, value in har.id_headers(_entry("", "", headers)):
            # A traceparent is a version, the trace's id, a span's id and flags.
            self._ids.add(value.split("-")[1] if key == "traceparent" and "-" in value else value)

    def add_console(self, entry: str) -> None:
        self._console.append(encodable(f"[{stamp(clock())}] {entry}"))

    def add_failure(self, method: str, url: str, headers: Headers, status: int = 0, error: str = "") -> None:
        """Of several ids the first counts, so give the response's headers before the request's."""
        self._network.append(har.entry_line(_entry(method, encodable(url), headers, status, error)))

    def take(self, start: float, end: float) -> Attempt:
        """Returns all since the last call."""
        attempt = Attempt(
            start=start, end=end, ids=sorted(self._ids), console=self._console, network=self._network
        )
        self._ids, self._console, self._network = set(), [], []
        return attempt


def _entry(method: str, url: str, headers: Headers, status: int = 0, error: str = "") -> har.Entry:
    listed = [{"name": name, "value": value} for name, value in headers]
    entry = {
        "startedDateTime": stamp(clock()),
        "request": {"method": method, "url": url, "headers": listed},
        "response": {"status": status, "_failureText": error},
    }
    return msgspec.convert(entry, har.Entry)
