"""Finds the lines of a long log that need not be parsed, because no line of their shape can matter."""

import re
import threading
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from lbs.normalize.relayed import SIGN_OF_RELAY
from lbs.rules.model import union
from lbs.scanning.plan import ScanPlan
from lbs.scanning.screening import Screen, with_message
from lbs.shapes import blanked, for_blanked, shapes_of

# Judging a shape costs as much as parsing several lines, and judging any as much as parsing many.
MIN_REPEATS, MIN_NEW_LINES = 5, 300
# The first judging also compiles the patterns.
MIN_FIRST_LINES, MIN_FILE_BYTES = 4000, 24 * 2**20
_MAX_SHAPES = 20_000
_MAX_LINE_BYTES = 4000
# Where few lines repeat, so many blocks pass before shapes are tried again.
_PAUSE = 5
# In such an escape, other digits make other characters. A colour code is one only with the right digits.
_DIGITS_MATTER = r"\\[u0-9a-fx]|#[0-9a-f]{3}\["
_LEVEL = re.compile(r"(?i)\b(?:info|debug|trace|notice)\b")
_text = pl.col("text")


class _Answer(NamedTuple):
    shape: int
    is_clear: bool = False
    # The rest is set if lines of this shape are routine: quiet records that nothing seeks.
    level: str | None = None
    service: str | None = None
    # A line must have these two texts itself, since they may differ within a shape.
    start: str | None = None
    level_text: str | None = None
    level_place: int | None = None
    stamp_place: int | None = None
    stamp_length: int | None = None


_ANSWERS = {
    "shape": pl.UInt64,
    "is_clear": pl.Boolean,
    **dict.fromkeys(("level", "service", "start", "level_text"), pl.String),
    **dict.fromkeys(("level_place", "stamp_place", "stamp_length"), pl.Int64),
}
_NO_ROUTINE = pl.DataFrame(
    schema={"line": pl.Int64, **dict.fromkeys(("level", "service", "stamp"), pl.String)}
)


class Sorted(NamedTuple):
    # For each line, whether it surely holds no secret and no rule's keyword.
    is_clear: pl.Series
    is_routine: pl.Series
    # The `line`, `level`, `service` and `stamp` of the routine ones.
    routine: pl.DataFrame


class KnownShapes:
    """Blocks may come from several threads. While one judges new shapes, the others do without."""

    def __init__(
        self, plan: ScanPlan, parse: Callable[[pl.DataFrame], pl.DataFrame], is_plain: pl.Expr, size: int
    ) -> None:
        self._plan, self._parse, self._is_plain = plan, parse, is_plain
        self._screen: Screen | None = None
        self._judging = threading.Lock()
        self._answers = pl.DataFrame(schema=_ANSWERS)
        self._pause = 0 if size >= MIN_FILE_BYTES else float("inf")

    def sort_out(self, lines: pl.DataFrame) -> Sorted:
        """Takes WHOLE_LINES."""
        nothing = pl.repeat(False, lines.height, eager=True)
        if self._pause > 0:
            self._pause -= 1
            return Sorted(nothing, nothing, _NO_ROUTINE)
        shapes = shapes_of(lines["text"], blank_ids=True)
        if is_my_turn := self._judging.acquire(blocking=False):
            try:
                self._judge_new(lines, shapes.to_frame())
            finally:
                self._judging.release()
        answers = self._answers
        places = shapes.replace_strict(
            answers["shape"], range(answers.height), default=None, return_dtype=pl.UInt32
        )
        is_clear = answers["is_clear"][places].fill_null(False)
        self._pause = _PAUSE * (is_my_turn and is_clear.sum() < lines.height / 10)
        is_routine = answers["level"].is_not_null()[places].fill_null(False)
        if not is_routine.any():
            return Sorted(is_clear, nothing, _NO_ROUTINE)
        rows = lines.filter(is_routine).hstack(answers.drop("shape", "is_clear")[places.filter(is_routine)])
        level_text = pl.col("level_text")
        fits = _text.str.slice("level_place", level_text.str.len_bytes()) == level_text
        fits &= (pl.col("line") == pl.col("last_line")) & _text.str.starts_with(pl.col("start"))
        stamp = _text.str.slice("stamp_place", "stamp_length")
        rows = rows.select_seq("line", "level", "service", stamp=stamp, fits=fits)
        is_routine.scatter(is_routine.arg_true(), rows["fits"])
        return Sorted(is_clear, is_routine, rows.filter("fits").drop("fits"))

    def _judge_new(self, lines: pl.DataFrame, shapes: pl.DataFrame) -> None:
        answers = self._answers
        new = shapes.with_row_index("row").filter(~pl.col("shape").is_in(answers["shape"].implode()))
        new = new.group_by("shape").agg(pl.col("row").first(), pl.len()).filter(pl.col("len") >= MIN_REPEATS)
        if new["len"].sum() >= MIN_NEW_LINES and answers.height < _MAX_SHAPES:
            new = new.sort("row")
            answers = pl.concat(
                [answers, self._judged(lines[new["row"]].with_columns(new.select("shape", "len")))]
            )
            self._answers = answers.rechunk()

    def _judged(self, examples: pl.DataFrame) -> pl.DataFrame:
        """Takes one line of each shape."""
        usable = examples.filter(
            ~_text.str.contains(_DIGITS_MATTER), _text.str.len_bytes() <= _MAX_LINE_BYTES
        )
        answers = {shape: _Answer(shape) for shape in examples["shape"]}
        parsed = self._parsed(usable)
        if parsed.height and parsed["len"].sum() >= (MIN_NEW_LINES if self._screen else MIN_FIRST_LINES):
            is_clear, is_routine = self._screened(parsed)
            originals = dict(usable.select("line", "text").iter_rows())
            rows = parsed.select("shape", "line", "level", "service", "stamp").iter_rows()
            routine = []
            for (shape, line, *parts), is_safe, is_dull in zip(rows, is_clear, is_routine, strict=True):
                answers[shape] = _Answer(shape, is_safe)
                if is_dull and (answer := _with_places(shape, originals[line], *parts)):
                    routine.append((line, originals[line], answer))
            answers |= {each.shape: each for each in self._whose_level_is_that_word(routine)}
        return pl.DataFrame(list(answers.values()), _ANSWERS, orient="row")

    def _parsed(self, examples: pl.DataFrame) -> pl.DataFrame:
        if examples.is_empty():
            return examples
        parsed = self._parse(examples.drop("shape", "len")).filter(self._is_plain)
        return with_message(
            parsed.join(examples.select("line", "shape", "len"), "line", maintain_order="left")
        )

    def _screened(self, parsed: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        self._screen = screen = self._screen or Screen(self._plan, are_blanked=True)
        shapes = parsed.with_columns(
            pl.Series(name, [each and blanked(each) for each in parsed[name]], pl.String)
            for name in ("text", "message", "fields", "logger", "service")
        )
        glued = union([each.glued for each in self._plan.policy.rules.formats if each.glued])
        is_whole = ~shapes["text"].str.contains(for_blanked(f"{SIGN_OF_RELAY}|.(?:{glued})"))
        is_clear = is_whole & ~screen.may_leak(shapes) & ~screen.prefilter.by_keyword(shapes)
        return is_clear, is_clear & ~screen.prefilter.by_pattern(shapes) & ~screen.is_sought(shapes)

    def _whose_level_is_that_word(self, found: list[tuple[int, str, _Answer]]) -> list[_Answer]:
        """The word may be part of the message, and the level a number. So each line is read without the word."""
        if not found:
            return []
        altered = [(line, _LEVEL.sub("WARNING", text, count=1), line) for line, text, _ in found]
        parsed = self._parse(pl.DataFrame(altered, ["line", "text", "last_line"], orient="row"))
        changed = set(
            parsed.filter(pl.col("level").ne_missing("info") & pl.col("level").ne_missing("debug"))["line"]
        )
        return [answer for line, _, answer in found if line in changed]


def _with_places(shape: int, text: str, level: str, service: str, stamp: str) -> _Answer | None:
    word = _LEVEL.search(text)
    # A service's name stands before the header.
    start = text[: text.find(service) + len(service)]
    if not word or blanked(text).count(blanked(stamp)) != 1 or stamp not in text or service not in start:
        return None
    return _Answer(shape, True, level, service, start, word[0], word.start(), text.find(stamp), len(stamp))
