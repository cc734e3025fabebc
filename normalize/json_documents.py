"""Puts each record of a JSON array, or of a series of indented objects, on one line."""

import json
import re

import polars as pl

from lbs.normalize.envelopes import is_envelope
from lbs.normalize.structured import is_record
from lbs.tables import WHOLE_LINES

MAX_OBJECT_CHARACTERS = 64 * 2**20
_BANNER_LINES = 20
_OPENING = re.compile(r'\s*(?:\[\s*$|\[\s*\{\s*(?:"|$)|\{\s*$|\{\s*".*[,\[{]\s*$)')
_JSON_LINE = re.compile(r'\s*(?:["{}\]]|\[\s*(?:[{"]|$)|(?:-?[\d.]+|null|true|false),?\s*$)')
_BETWEEN = re.compile(r"(?:[\s,\]]|\[(?=\s*(?:[{\]]|\Z)))*")
_LINE_BREAK = re.compile(r"\r?\n\s*")
_DECODER = json.JSONDecoder(strict=False)


def is_document(head: str) -> bool:
    """Tells whether a file that starts like this is JSON, but not one object on each line."""
    lines = [line for line in head.split("\n", 200)[:200] if line and not line.isspace()]
    if not any(map(_JSON_LINE.match, lines[:_BANNER_LINES])):
        return False
    lines = [line[:2000] if line.lstrip().startswith("[") else line for line in lines]
    first = next((place for place, line in enumerate(lines[:_BANNER_LINES]) if _JSON_LINE.match(line)), None)
    if first is None or not (_OPENING.match(lines[first]) or _is_element(lines[first])):
        return False
    # After a line that announces it, JSON is that line's payload.
    if first and lines[first - 1].rstrip().endswith(":"):
        return False
    return sum(bool(_JSON_LINE.match(line)) for line in lines[first:]) >= 0.5 * len(lines[first:])


def _is_element(line: str) -> bool:
    return line.lstrip().startswith('{"') and line.rstrip().endswith(("}]", "},"))


class DocumentReader:
    """Takes lines block by block. JSON in which there is no log record stays as it is."""

    def __init__(self) -> None:
        self._held = WHOLE_LINES.to_frame()
        self._has_records = False

    def feed(self, lines: pl.DataFrame, final: bool) -> pl.DataFrame:
        lines, self._held = pl.concat([self._held, lines]), WHOLE_LINES.to_frame()
        if lines.is_empty():
            return lines
        text = "\n" + lines["text"].str.join("\n").item() + "\n"
        rows, number, end = [], lines["line"][0] - 1, 0
        while (start := _after(_BETWEEN, text, end)) < len(text):
            before = end
            number += text.count("\n", before, start)
            if (end := self._end_of_item(text, start, final)) < 0:
                indent = text[text.rfind("\n", 0, start) + 1 : start]
                rest = (indent if indent.isspace() else "") + text[start:-1]
                self._held = lines.filter(pl.col("line") >= number).with_columns(
                    text=pl.Series(rest.split("\n"))
                )
                break
            last = number + text.count("\n", start, end)
            if text[start] != "{" and text.find("\n", before, start) >= 0:  # Other text keeps its indent.
                start = text.rfind("\n", before, start) + 1
            rows.append((number, _LINE_BREAK.sub("", text[start:end]), last))
            number = last
        if self._has_records:
            return pl.DataFrame(rows, WHOLE_LINES, orient="row")
        return lines.head(lines.height - self._held.height)

    def _end_of_item(self, text: str, start: int, final: bool) -> int:
        """Returns where the object or other text at `start` ends, or -1 if it goes on in the next block."""
        if text[start] != "{":
            return text.index("\n", start)
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            is_cut = getattr(error, "pos", 0) >= len(text)
            if is_cut and not final and len(text) - start < MAX_OBJECT_CHARACTERS:
                return -1
            return _end_of_damaged(text, start)
        self._has_records = self._has_records or is_envelope(value) or is_record(value)
        return end


def _end_of_damaged(text: str, start: int) -> int:
    """A damaged object ends with the last line that is indented deeper than its first."""
    line = text[text.rfind("\n", 0, start) + 1 : start + 1]
    depth = len(line) - len(line.lstrip())
    return _after(re.compile(rf".*(?:\n[ \t]{{{depth + 1}}}.*)*"), text, start)


def _after(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
