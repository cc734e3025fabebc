"""Finds the files of an evidence folder that only repeat lines of another log."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import polars as pl
import webencodings

from lbs.errors import FileError
from lbs.ingest.files import LogFile, peek
from lbs.ingest.lines import LineSplitter, read_blocks

# As `grep -n`, `cat -n` and editors print them. The hour of a clock time is no line number.
_LINE_NUMBER = r"^\s*\d+(?:[:|] |\t|[:|-]?$| +\| ?| +)"
_GREP_NUMBER = r"^\d+[:-]"
_COLOUR = r"\x1b\[[0-9;]*m"
_CLOCK = r"\d:\d\d:\d\d|\b1\d{9}"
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
    def _counts(self) -> pl.DataFrame:
        try:
            return pl.concat(
                [_NO_LINES, *_hashes(self._file, self._encoding, self._numbering)]
            ).value_counts()
        except FileError:  # The scan reads it, and reports the damage.
            return _NO_LINES.value_counts()

    def share_in(self, logs: list[LogFile]) -> float:
        """Returns the share of its lines, repeats included, that the logs hold from their `start` on."""
        if not logs or self._counts.is_empty():
            return 0
        wanted, found = self._counts["hash"].implode(), [_NO_LINES]
        for log in logs:
            with suppress(FileError):
                found += (each.filter(each.is_in(wanted)) for each in _hashes(log, self._encoding))
        both = self._counts.join(pl.concat(found).value_counts(name="found"), on="hash")
        shared: int = both.select(pl.min_horizontal("count", "found").sum()).item()
        return shared / int(self._counts["count"].sum())

    def is_all_of(self, log: LogFile) -> bool:
        whole = replace(log, start=0)
        return self.share_in([whole]) == 1 and Candidate(whole, self._encoding).share_in([self._file]) == 1


def _numbering(head: str) -> str | None:
    """Returns the pattern of the line numbers, if most lines start with a number and the numbers rise."""
    lines = pl.Series([line for line in head.split("\n")[:200] if line.strip()], dtype=pl.String)
    lines = lines.str.strip_chars_end()
    for pattern in (_LINE_NUMBER, _GREP_NUMBER):
        numbered = lines.filter(lines.str.contains(pattern) & ~lines.str.contains(r"^\d{4}-\d\d-\d\d[ T]"))
        numbers = numbered.str.extract(r"^\s*(\d{1,8})\b").cast(pl.Int64).drop_nulls()
        clock = numbered.str.contains(r"^\d\d?:\d\d:\d\d(?:[^:]|$)|^\d\d-\d\d ").all()
        rising = (numbers.diff() > 0).sum() >= 0.8 * (numbers.len() - 1)
        if numbers.len() * 2 >= max(lines.len(), 1) and rising and not clock:
            return pattern
    return None


def _hashes(
    file: LogFile, encoding: webencodings.Encoding, numbering: str | None = None
) -> Iterator[pl.Series]:
    for block in read_blocks(file, LineSplitter(file.name, encoding)):
        text = block["text"]
        if text.str.contains("\x1b", literal=True).any():
            text = text.str.replace_all(_COLOUR, "")
        text = (text.str.replace(numbering, "") if numbering else text).str.strip_chars()
        yield text.filter(text != "").hash().alias("hash")
