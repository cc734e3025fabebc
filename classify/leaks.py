"""Tells the leaks of a run apart, so that a project can accept one of them."""

from collections.abc import Sequence

import polars as pl

from lbs.classify.fingerprints import digests, masked
from lbs.frames import holds_any
from lbs.secrets.markers import LEAK_PATTERN, REPEATED, leak_marker

_PREFIX = "secret_leak:"
_MIN_PIECE = 3
_DIVIDER, _PLACE = "\x1e", "\x1f"
_KEPT_CHARACTERS = 300


def texts_of_leaks(message: pl.Expr) -> pl.Expr:
    """Lists the text before each secret of a redacted message. The last item also has the text after its secret."""
    text = message.str.replace_all(f"[{_DIVIDER}{_PLACE}]", " ")
    without_repeats = text.str.replace_all(leak_marker(REPEATED), " ", literal=True)
    text = pl.when(without_repeats.str.contains(LEAK_PATTERN)).then(without_repeats).otherwise(text)
    text = text.str.replace_all(LEAK_PATTERN, _DIVIDER).str.replace(
        f"{_DIVIDER}([^{_DIVIDER}]*)$", f"{_PLACE}${{1}}"
    )
    before, after = (pl.element().str.splitn(_PLACE, 2).struct[side] for side in (0, 1))
    start = pl.when(before.str.len_chars() > _KEPT_CHARACTERS).then(before.str.head(_KEPT_CHARACTERS) + "\n")
    kept = (start, before.str.tail(_KEPT_CHARACTERS), pl.lit(_PLACE), after.str.head(_KEPT_CHARACTERS))
    return text.str.split(_DIVIDER).list.eval(pl.concat_str(kept, ignore_nulls=True))


def leak_suffix() -> pl.Expr:
    """Computes the end of a leak's fingerprint from the last words before each of its secrets."""
    before = pl.element().str.extract(f"^[^{_PLACE}]*", 0)
    words = masked(before.str.extract(r"(?:\S+[ \t]*){0,3}$", 0)) + before.str.extract(
        r"[A-Za-z_]*[^A-Za-z_]?$", 0
    )
    return "-" + digests(pl.col("leak_texts").list.eval(words).list.unique().list.sort().list.join("|"), 8)


def piece_of(declared: str) -> str | None:
    """Returns the piece of `secret_leak:<piece>`, if it is long enough to single a leak out."""
    piece = declared[len(_PREFIX) :].strip()
    return piece if declared.lower().startswith(_PREFIX) and len(piece) >= _MIN_PIECE else None


def is_accepted(piece: str, all_pieces: Sequence[str]) -> pl.Expr:
    """Tells whether the piece names a secret of the record, and no other secret in it is left unnamed."""
    texts = pl.col("leak_texts")
    named = texts.list.eval(holds_any(pl.element(), [piece])).list.any()
    return (named & texts.list.eval(holds_any(pl.element(), all_pieces)).list.all()).fill_null(False)


def without_repeats(leaks: pl.DataFrame) -> pl.DataFrame:
    """Drops the repeats of a leaked value, which a redacted copy marks too, unless there is no other leak."""
    first = leaks.filter(pl.col("leaks") != REPEATED)
    return first if first.height else leaks
