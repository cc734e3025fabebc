"""The ordinary records that a report quotes: what came just before a hit, and the signs of success."""

from collections.abc import Callable
from typing import Any

import polars as pl

from lbs.classify.hits import excerpt
from lbs.schemas import Excerpt, Signal
from lbs.tables import holds_any, with_fields

Redact = Callable[[pl.DataFrame], pl.DataFrame]
_BEFORE = 2
SIGNALS_PER_PATTERN = 3
_searched = with_fields(pl.col("text"))


def with_neighbours(outline: pl.DataFrame) -> pl.DataFrame:
    """The suspect records, and those that may be quoted as standing before one, here or in the next block."""
    near = pl.any_horizontal(pl.col("suspect").shift(-step, fill_value=True) for step in range(_BEFORE + 1))
    return outline.filter(near.over("service") if outline["service"].n_unique() > 1 else near)


class Context:
    def __init__(self, success_patterns: list[str], redact: Redact) -> None:
        self._patterns = success_patterns
        self._redact = redact
        self._last: pl.DataFrame | None = None
        self._quoted: list[pl.DataFrame] = []
        self._by_place: dict[tuple[str, str, int], Excerpt] | None = None
        self._signals: dict[tuple[str, str], list[Signal]] = {}

    def add(self, outline: pl.DataFrame, hits: pl.DataFrame | None) -> None:
        recent = outline if self._last is None else pl.concat([self._last, outline], rechunk=False)
        path = outline["path"][0]
        if hits is not None:
            sampled = hits.filter(pl.col("text").is_not_null()).select(
                pl.col("service").fill_null(""), "position"
            )
            if sampled.height:
                wanted = pl.concat(
                    sampled.with_columns(pl.col("position") - step) for step in range(1, _BEFORE + 1)
                )
                near = recent.filter(
                    pl.col("position").is_in(wanted["position"].implode()), pl.col("path") == path
                )
                self._quoted.append(self._excerpts(near.join(wanted, ["service", "position"], how="semi")))
        several = recent["service"].n_unique() > 1
        self._last = (
            recent.filter(
                pl.col("path") == path,
                pl.col("position") > pl.col("position").max().over("path", "service") - _BEFORE,
            )
            if several
            else recent.tail(_BEFORE)
        )

    def has_signals(self, outline: pl.DataFrame) -> bool:
        wanted = self._wanted(outline["path"][0])
        return bool(wanted) and outline.select(holds_any(_searched, list(wanted)).any()).item()

    def note_signals(self, outline: pl.DataFrame, hits: pl.DataFrame | None) -> None:
        """Those in hits are left to the hits' own fate."""
        path = outline["path"][0]
        if hits is not None:
            outline = outline.filter(~pl.col("line").is_in(hits["line"].implode()))
        for pattern, room in self._wanted(path).items():
            found = outline.filter(holds_any(_searched, [pattern])).head(room)
            for source, _, _, _, line, text in self._excerpts(found).iter_rows() if found.height else ():
                self._signals[path, pattern].append(
                    Signal(source, path, "case_success_pattern", pattern, line, text)
                )

    def _wanted(self, path: str) -> dict[str, int]:
        counts = {pattern: len(self._signals.setdefault((path, pattern), [])) for pattern in self._patterns}
        return {
            pattern: SIGNALS_PER_PATTERN - count
            for pattern, count in counts.items()
            if count < SIGNALS_PER_PATTERN
        }

    def signals(self) -> list[Signal]:
        return [signal for signals in self._signals.values() for signal in signals]

    def before(self, hit: dict[str, Any]) -> list[Excerpt]:
        if self._by_place is None:
            self._by_place = {
                (path, service, position): Excerpt(source, path, line, text)
                for block in self._quoted
                for source, path, service, position, line, text in block.iter_rows()
            }
        places = ((hit["path"], hit["service"], hit["position"] - step) for step in range(_BEFORE, 0, -1))
        return [self._by_place[place] for place in places if place in self._by_place and hit["text"]]

    def _excerpts(self, outline: pl.DataFrame) -> pl.DataFrame:
        text = excerpt(_searched.str.replace(r"\n\{", " {"))
        return self._redact(outline).select(
            "source", "path", pl.col("service") + "", "position", "line", text
        )
