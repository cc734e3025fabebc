"""Keeps the ordinary records that a report quotes: those just before a hit, and those with a success pattern."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import polars as pl

from lbs.classify.hits import excerpt
from lbs.frames import compacted, holds_any, of_each_writer, with_fields
from lbs.results import Excerpt, Signal

Redact = Callable[[pl.DataFrame], pl.DataFrame]
_BEFORE = 2
SIGNALS_PER_PATTERN = 3
_searched = with_fields(pl.col("text"))


def with_neighbours(raw_records: pl.DataFrame) -> pl.DataFrame:
    """Keeps the suspects, and the records that may come just before one, here or in the next block."""
    near = pl.any_horizontal(pl.col("suspect").shift(-step, fill_value=True) for step in range(_BEFORE + 1))
    return raw_records.filter(of_each_writer(near, raw_records))


class Context:
    def __init__(self, success_patterns: list[str], redact: Redact) -> None:
        self._patterns = list(dict.fromkeys(success_patterns))
        self._redact = redact
        self._last: pl.DataFrame | None = None
        self._quoted: list[pl.DataFrame] = []
        self._by_place: dict[tuple[str, str, int], Excerpt] | None = None
        self._counts: Counter[tuple[str, str, bool]] = Counter()
        self.signals: list[Signal] = []

    def add(self, raw_records: pl.DataFrame, hits: pl.DataFrame | None) -> None:
        """Takes what `with_neighbours` kept, of any files, and the hits in it."""
        recent = raw_records if self._last is None else pl.concat([self._last, raw_records], rechunk=False)
        cleared = raw_records.filter("suspect")
        if hits is not None:
            cleared = cleared.join(hits, ["path", "line"], how="anti", maintain_order="left")
            sampled = hits.filter(pl.col("text").is_not_null()).select(
                "path", pl.col("service").fill_null(""), "position"
            )
            if sampled.height:
                wanted = pl.concat(
                    sampled.with_columns(pl.col("position") - step) for step in range(1, _BEFORE + 1)
                )
                self._quoted.append(self._excerpts(recent.join(wanted, wanted.columns, how="semi")))
                self._by_place = None
        self._note_signals(cleared, suspect=True)
        last = pl.col("position") > pl.col("position").max().over("path", "service") - _BEFORE
        self._last = compacted(recent.filter(last))

    def note_signals(self, raw_records: pl.DataFrame) -> None:
        """Searches a block for success patterns. Suspects wait for `add`, as a failing hit shows no success."""
        self._note_signals(raw_records, suspect=False)

    def _note_signals(self, raw_records: pl.DataFrame, suspect: bool) -> None:
        found = []
        for path in raw_records["path"].unique(maintain_order=True) if self._patterns else ():
            for pattern in self._patterns:
                if room := SIGNALS_PER_PATTERN - self._counts[path, pattern, suspect]:
                    own = (pl.col("path") == path) & (pl.col("suspect") == suspect)
                    rows = raw_records.filter(own, holds_any(_searched, [pattern])).head(room)
                    self._counts[path, pattern, suspect] += rows.height
                    found += [(pattern, rows)] * bool(rows.height)
        if found:
            patterns = (pattern for pattern, rows in found for _ in range(rows.height))
            quoted = self._excerpts(pl.concat(rows for _, rows in found)).iter_rows()
            for pattern, (source, path, _, _, line, text) in zip(patterns, quoted, strict=True):
                self.signals.append(Signal(source, path, "case_success_pattern", pattern, line, text))

    def before(self, hit: dict[str, Any]) -> list[Excerpt]:
        """Returns the records just before a hit."""
        if self._by_place is None:
            self._by_place = {
                (path, service, position): Excerpt(source, path, line, text)
                for block in self._quoted
                for source, path, service, position, line, text in block.iter_rows()
            }
        places = ((hit["path"], hit["service"], hit["position"] - step) for step in range(_BEFORE, 0, -1))
        return [self._by_place[place] for place in places if place in self._by_place and hit["text"]]

    def _excerpts(self, raw_records: pl.DataFrame) -> pl.DataFrame:
        text = excerpt(_searched.str.replace(r"\n\{", " {"))
        return self._redact(raw_records).select(
            "source", "path", pl.col("service") + "", "position", "line", text
        )
