"""Prepares the lines of a copy in which an envelope keeps a secret from being found."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from lbs.frames import update_where
from lbs.normalize.split_lines import BODY_PATTERNS, ENTRY, MAY_BE_PIECE
from lbs.secrets.markers import leak_marker

_BYTES = r'"MESSAGE" ?: ?\[[0-9, ]+\]'
# Fewer characters of a secret tell nothing, and could be there by chance.
_SHORTEST_PART = 4
_text = pl.col("text")


def with_readable_messages(lines: pl.DataFrame) -> pl.DataFrame:
    """Writes a journal's message that is a list of bytes as a string, which the journal's readers also take."""

    def as_string(found: re.Match[str]) -> str:
        with suppress(ValueError):
            message = bytes(json.loads(found[0].partition(":")[2])).decode(errors="replace")
            return f'"MESSAGE":{json.dumps(message, ensure_ascii=False)}'
        return found[0]

    def decoded(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(text=pl.Series([re.sub(_BYTES, as_string, text) for text in rows["text"]]))

    return update_where(lines, _text.str.contains(_BYTES), decoded)


class SplitSecrets:
    """Hides both parts of a secret that a container runtime cut in two. Takes lines block by block."""

    def __init__(self) -> None:
        self._rests: set[str] = set()

    def hidden(self, lines: pl.DataFrame, secrets: Sequence[str]) -> pl.DataFrame:
        if not secrets:
            return lines

        def hide(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.with_columns(text=pl.Series([self._hide(text, secrets) for text in rows["text"]]))

        if not (self._rests or lines["text"].str.contains(MAY_BE_PIECE).any()):
            return lines
        return update_where(lines, _text.str.contains(ENTRY), hide)

    def _hide(self, text: str, secrets: Sequence[str]) -> str:
        found = next(filter(None, (re.match(pattern, text) for pattern in BODY_PATTERNS)), None)
        if not found:
            return text
        body, marker = found["body"], leak_marker("wrapped")
        if rest := max((each for each in self._rests if body.startswith(each)), key=len, default=""):
            body = marker + body.removeprefix(rest)
        if re.search(MAY_BE_PIECE, text) and not body.endswith(tuple(secrets)):
            cuts = [
                (secret[:length], secret[length:])
                for secret in secrets
                for length in range(1, len(secret))
                if body.endswith(secret[:length])
            ]
            self._rests.update(rest for _, rest in cuts if len(rest) >= _SHORTEST_PART)
            if len(start := max((start for start, _ in cuts), key=len, default="")) >= _SHORTEST_PART:
                body = body.removesuffix(start) + marker
        return text[: found.start("body")] + body + text[found.end("body") :]
