"""Shortens the texts of hits to the size of an incident's sample."""

from functools import partial

import polars as pl

from lbs import stacks
from lbs.classify.policy import Policy

_LINE_CHARACTERS = 2000
_text = pl.col("text")


def with_short_texts(hits: pl.DataFrame, limit: int, policy: Policy) -> pl.DataFrame:
    """A long traceback loses its libraries' frames first. Any other long text loses its middle."""
    is_long = _text.str.len_chars() > limit + 100
    if not hits.select(is_long.any()).item():
        return hits.with_columns(_text + "")
    places = hits.select(is_long & _text.str.contains(stacks.MAY_HAVE_FRAMES)).to_series().arg_true()
    if not places.is_empty():
        texts = [_around_own_frames(text, limit, policy) for text in hits["text"].gather(places)]
        hits = hits.with_columns(hits["text"].clone().scatter(places, texts))
    half = limit // 2
    gap = pl.format("\n[... {} characters left out ...]\n", _text.str.len_chars() - 2 * half)
    # The tail starts at a whole word, because the end of a secret would not be recognised.
    ends = _text.str.head(half) + gap + _text.str.tail(half).str.replace(r"^[!-~]{1,200}", "")
    return hits.with_columns(text=pl.when(is_long).then(ends).otherwise(_text) + "")


def _around_own_frames(text: str, limit: int, policy: Policy) -> str:
    packages = policy.rules.hints("application")
    is_own = partial(stacks.is_application, packages=packages, app_paths=policy.app_paths)
    lines = [stacks.clipped(line, _LINE_CHARACTERS) for line in stacks.unescaped(text).split("\n")]
    # The rest of the room is for the notes on what is left out.
    kept = stacks.shortened(lines, is_own, limit * 3 // 4, lambda line: len(line) + 1)
    return "\n".join(kept) if kept else text
