"""Takes the secrets out of a column of text."""

from collections.abc import Sequence

import polars as pl

from lbs.parallel import still_compiled
from lbs.rules.model import Secret, native, union
from lbs.rules.redaction import FENCES, LEAK, candidates, fenced_steps, marker
from lbs.tables import amend


class Redactor:
    def __init__(self, secrets: Sequence[Secret], known_values: Sequence[str]) -> None:
        self._secrets = secrets
        self._known = sorted(set(known_values), key=len, reverse=True)
        self._candidate = union([*candidates(secrets), LEAK])

    def suspects(self, text: pl.Expr) -> pl.Expr:
        found = text.str.contains(self._candidate)
        return found | text.str.contains_any(self._known) if self._known else found

    def search(self, frame: pl.DataFrame, *searches: pl.Expr) -> pl.DataFrame:
        """Evaluates expressions that are built on `suspects`."""
        return still_compiled(self._candidate, frame.height, lambda: frame.select_seq(searches))

    def redact(self, frame: pl.DataFrame, column: str) -> pl.DataFrame:
        if frame[column].null_count() == frame.height:
            return frame
        found = self.search(frame, self.suspects(pl.col(column))).to_series()
        return amend(frame, pl.lit(found), lambda rows: rows.with_columns(self._clean(rows[column])))

    def _clean(self, texts: pl.Series) -> pl.Series:
        texts = texts.str.replace_all(FENCES, "")
        if self._known:
            texts = texts.str.replace_many(self._known, [marker("known-value")], leftmost=True)
        for secret in self._secrets:
            (pattern, fence), *rest = fenced_steps(secret)
            fenced = texts.str.replace_all(native(pattern), fence)
            if not fenced.equals(texts):
                texts = fenced
                for pattern, replacement in rest:
                    texts = texts.str.replace_all(native(pattern), replacement)
        return texts


def as_own_credentials(text: pl.Expr) -> pl.Expr:
    """What a browser sends with its own requests is hidden, but is no leak."""
    return text.str.replace_all(LEAK, "[redacted]")


def leak_kinds(text: pl.Expr) -> pl.Expr:
    return (
        text.str.extract_all(LEAK).list.eval(pl.element().str.extract(LEAK)).list.unique(maintain_order=True)
    )
