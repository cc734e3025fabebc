"""What the readers of all formats share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from lbs.errors import FileError
from lbs.lenient_json import objects_in, repaired
from lbs.runner_results import RunnerTest

PLAYWRIGHT = ("npx", "playwright", "test")
PYTEST = ("pytest",)
TITLE_JOINT = " \u203a "
TRACES_OFF = "No test has a trace. To make blame exact, set `use: { trace: 'on' }` in playwright.config."
RUN_AGAIN = "Run the tests again, and let the runner finish writing it."
# The year 3000. No later time is real, and a much later one cannot be shown as a date.
_LATEST = 32_503_680_000
Decoded = TypeVar("Decoded")


@dataclass(frozen=True, kw_only=True)
class GroupedTest(RunnerTest):
    """Whether a title needs its groups in front is known only when all shards are read."""

    # The describe blocks or classes around it, from the outside in.
    groups: tuple[str, ...] = ()


def decoded(path: Path, text: str, kind: type[Decoded], what: str) -> Decoded:
    """msgspec's messages name types and places, and quote no text as long as `kind` has no enum."""
    try:
        try:
            return msgspec.json.decode(text, type=kind)
        except msgspec.DecodeError:
            text = repaired(text)
            return msgspec.json.decode(text, type=kind)
    except msgspec.ValidationError as error:
        raise FileError(path, None, f"is no {what}: {error}. Give the file as it was written.") from error
    except RecursionError as error:
        raise FileError(path, None, f"is nested too deeply for {what}. Check the path.") from error
    except msgspec.DecodeError as error:
        if place := re.search(r"\(byte (\d+)\)", str(error)):
            line = text.encode().count(b"\n", 0, int(place[1])) + 1
            next_step = "Have the reporter write to a file of its own, with no other output in it."
            raise FileError(path, line, f"is no valid JSON. {next_step}") from error
        raise FileError(path, text.rstrip().count("\n") + 1, f"is cut short. {RUN_AGAIN}") from error


def moment(seconds: float | None) -> float | None:
    """Runners write 0 for a time that they do not know."""
    return seconds if seconds is not None and 86_400 < seconds < _LATEST else None


def earliest(times: Iterable[float | None]) -> float | None:
    return min((time for time in times if time is not None), default=None)


def latest(times: Iterable[float | None]) -> float | None:
    return max((time for time in times if time is not None), default=None)


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def expected_faults(annotations: Any) -> tuple[str, ...]:
    notes = (each for each in objects_in(annotations) if each.get("type") in ("lbs_expect", "lbs-expect"))
    descriptions = strings_in([each.get("description") for each in notes])
    return tuple(dict.fromkeys(filter(None, map(str.strip, descriptions))))


def strings_in(value: Any) -> tuple[str, ...]:
    return tuple(item for item in value if isinstance(item, str)) if isinstance(value, list) else ()


def trace_advice(tests: Sequence[RunnerTest], losses: Sequence[str]) -> list[str]:
    ran = [test for test in tests if test.result != "skipped"]
    is_traced = losses or any(attempt.trace for test in tests for attempt in test.attempts)
    return [TRACES_OFF] if ran and not is_traced else []
