"""An error in a run's result or stream has no time. It belongs to the logged fault whose message it repeats."""

import polars as pl

from lbs.classify.severity import Rank

_KIND = "run_error"
_MIN_GIST = 8


def retold_links(hits: pl.DataFrame) -> pl.DataFrame:
    """Pairs of `event` and `lead`."""
    retold = hits.filter(pl.col("kind") == _KIND).select("event", "file", "brief", "key")
    if retold.is_empty():
        return retold.select("event", lead="event")
    name, said = pl.col("exception_type").str.extract(r"\w+$", 0), pl.col("exception_message")
    gist = pl.when(said.str.len_chars() >= 2 * _MIN_GIST).then(said).otherwise(name + ": " + said)
    logged = (
        hits.filter(pl.col("rank") <= Rank.FAILS, ~pl.col("kind").is_in([_KIND, "secret_leak"]))
        .select(lead="event", gist=pl.coalesce(gist, "opening"))
        .filter(pl.col("gist").str.len_chars() >= _MIN_GIST)
        .unique("gist", keep="last", maintain_order=True)
    )
    causes = (
        retold.select("brief")
        .unique()
        .join(logged, how="cross", maintain_order="left_right")
        .filter(pl.col("brief").str.contains(pl.col("gist"), literal=True))
        .unique("brief", keep="first")
    )
    # The nth telling in each file is the same event.
    retold = retold.with_columns(nth=pl.int_range(pl.len()).over("file", "key"))
    retold = retold.join(causes, "brief", how="left", maintain_order="left")
    return retold.select("event", lead=pl.coalesce("lead", pl.col("event").min().over("key", "nth")))
