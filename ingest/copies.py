"""Finds the files of an evidence folder that only repeat lines of another log."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import polars as pl
import webencodings

from lbs.errors import FileError
from lbs.ingest.files import LogFile, peek
from lbs.ingest.lines import LineSplitter, read_blocks

# As `grep -n`, `cat -n`, editors and scripts print them. The first that fits a file is its numbering.
_NUMBERINGS = (
    r"^\s*(\d{1,8})(?:[:|.)] |\t|[:|.)-]?$| *\| ?| +)",
    r"^(\d{1,8})[:-]",
    r"^\[ *(\d{1,8})\]:?",
    r"^(?:L|#|[Ll]ine )(\d{1,8})\b[:|]?",
    r"^[^\s:]*\.[A-Za-z][^\s:]*:(\d{1,8}):",
)
_COLOUR = r"\x1b\[[0-9;]*m"
_CLOCK = r"\d:\d\d:\d\d|\b1\d{9}"
# A mask may also replace the sign between a secret and its name.
_MASK = re.compile(r"""(?i)(?:["']?\s?[:=]\s?["']?)?(?:\[(?:lbs-)?redacted[^\]]*\]|<redacted>|\*{3,})["']?""")
_CUT_MARK = re.compile(r"\s?(?:…|\.\.\.)$")
# A shorter line may be the start of another by chance.
_MIN_CUT_CHARACTERS = 80
# Each shortened line costs a search of the logs.
_MAX_SHORTENED, _MAX_SHORTENED_CHARACTERS, _MAX_MASKS = 200, 20_000, 50
_NO_LINES = pl.Series("hash", [], pl.UInt64)


class Candidate:
    """A file that may be a copy. Lines are compared by hash, so that no log is held in memory."""

    def __init__(self, file: LogFile, encoding: webencodings.Encoding) -> None:
        self._file = file
        self._encoding = encoding
        head = peek(file, encoding)
        self._numbering = _numbering(head)
        self.is_numbered = self._numbering is not None
        # Without a time or a line number, the same text may be a new occurrence of an old fault.
        self.is_dated = self.is_numbered or pl.Series([head]).str.contains(_CLOCK).item()

    @cached_property
    def _counts(self) -> pl.DataFrame | None:
        try:
            return pl.concat([_NO_LINES, *map(_hashed, self._own_lines())]).value_counts()
        except FileError:  # The scan reads it, and reports the damage.
            return None

    @property
    def is_blank(self) -> bool:
        """Whether it holds nothing but line numbers, as the copy of a quiet stretch of a log does."""
        with suppress(FileError):
            return not self._file.problem and all(each.is_empty() for each in self._own_lines())
        return False

    def share_in(self, logs: list[LogFile]) -> float:
        """Returns the share of its lines, repeats included, that the logs hold from their `start` on."""
        if not logs or self._counts is None or self._counts.is_empty():
            return 0
        wanted = self._counts["hash"].implode()
        found = (each.filter(each.is_in(wanted)) for each in map(_hashed, self._lines_of(logs)))
        held = pl.concat([_NO_LINES, *found]).value_counts(name="found")
        both = self._counts.join(held, on="hash", how="left").fill_null(0)
        lacking = both.filter(pl.col("count") > pl.col("found"))
        missing = int((lacking["count"] - lacking["found"]).sum())
        if self.is_numbered and 0 < lacking.height <= _MAX_SHORTENED and self._are_shortened(lacking, logs):
            missing = 0
        return 1 - missing / int(both["count"].sum())

    def _are_shortened(self, lacking: pl.DataFrame, logs: list[LogFile]) -> bool:
        """Tells whether each of these lines is one of the logs', with its end cut off or its secrets masked."""
        counts = dict(lacking.select("hash", "count").iter_rows())
        wanted: dict[str, int] = {}
        try:
            for lines in self._own_lines():
                lines = lines.filter(_hashed(lines).is_in(lacking["hash"].implode())).unique()
                for line, hash in zip(lines, _hashed(lines), strict=True):
                    if not (pattern := _pattern_of_whole(line)):
                        return False
                    wanted[pattern] = max(wanted.get(pattern, 0), counts[hash])
        except FileError:
            return False
        for lines in self._lines_of(logs):
            left = {each: count - int(lines.str.contains(each).sum()) for each, count in wanted.items()}
            wanted = {each: count for each, count in left.items() if count > 0}
        return not wanted

    def _own_lines(self) -> Iterator[pl.Series]:
        return _lines(self._file, self._encoding, self._numbering)

    def _lines_of(self, logs: list[LogFile]) -> Iterator[pl.Series]:
        for log in logs:
            with suppress(FileError):
                yield from _lines(log, self._encoding)

    def is_all_of(self, log: LogFile) -> bool:
        whole = replace(log, start=0)
        return self.share_in([whole]) == 1 and Candidate(whole, self._encoding).share_in([self._file]) == 1


def _numbering(head: str) -> str | None:
    """Returns the pattern of the line numbers, if most lines start with a number and the numbers rise."""
    lines = pl.Series([line for line in head.split("\n")[:200] if line.strip()], dtype=pl.String)
    lines = lines.str.strip_chars_end()
    for pattern in _NUMBERINGS:
        numbered = lines.filter(lines.str.contains(pattern) & ~lines.str.contains(r"^\d{4}-\d\d-\d\d[ T]"))
        numbers = numbered.str.extract(pattern).cast(pl.Int64).drop_nulls()
        # The hour of a clock time is no line number.
        clock = numbered.str.contains(r"^\d\d?:\d\d:\d\d(?:[^:]|$)|^\d\d-\d\d ").all()
        rising = (numbers.diff() > 0).sum() >= 0.8 * (numbers.len() - 1)
        if numbers.len() * 2 >= max(lines.len(), 1) and rising and not clock:
            return pattern
    return None


def _pattern_of_whole(line: str) -> str | None:
    """Returns a pattern for the lines of which this one may be a shortened form, if it can be one."""
    pieces = _MASK.split(_CUT_MARK.sub("", line))
    may_be_cut = sum(map(len, pieces)) >= _MIN_CUT_CHARACTERS
    is_too_large = len(line) > _MAX_SHORTENED_CHARACTERS or len(pieces) > _MAX_MASKS
    if is_too_large or not (may_be_cut or len(pieces) > 1):
        return None
    return "^" + ".+".join(map(pl.escape_regex, pieces)) + ("" if may_be_cut else "$")


def _hashed(lines: pl.Series) -> pl.Series:
    return lines.hash().alias("hash")


def _lines(
    file: LogFile, encoding: webencodings.Encoding, numbering: str | None = None
) -> Iterator[pl.Series]:
    for block in read_blocks(file, LineSplitter(file.name, encoding)):
        text = block["text"]
        if text.str.contains("\x1b", literal=True).any():
            text = text.str.replace_all(_COLOUR, "")
        text = (text.str.replace(numbering, "") if numbering else text).str.strip_chars()
        yield text.filter(text != "")
