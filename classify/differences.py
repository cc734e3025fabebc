"""Compares the templates of a run with those of passing runs, and ranks what differs."""

from collections.abc import Mapping

import msgspec
import polars as pl

from lbs.classify.families import ENOUGH_RUNS, with_families
from lbs.results import Difference
from lbs.tables import MANY_VALUES

MAX_DIFFERENCES = 10
NEARLY_ALWAYS = 0.9
_KEY = ("template", "slot", "value")
_SAMPLE = ("source", "path", "service", "level", "line", "text")
_WEIGHT_OF_LEVEL = {"debug": -0.5, "warning": 1.0, "error": 2.0, "critical": 2.0}
# Each further difference of one kind counts this much less, so that no kind crowds out the others.
_CROWDING = 0.3
_count, _least, _most = pl.col("count"), pl.col("usual_min"), pl.col("usual_max")
_kind, _seen_in, _is_value = pl.col("kind"), pl.col("seen_in"), pl.col("slot").is_not_null()


def find_differences(current: pl.DataFrame, passing: Mapping[str, pl.DataFrame]) -> list[Difference]:
    """Takes TEMPLATES of one test or of the whole run. `passing` is by the runs' names, oldest first."""
    if not (runs := len(passing)):
        return []
    rows = pl.concat(
        each.select(*_KEY, "count", *_SAMPLE, from_run=pl.lit(name, pl.String))
        for name, each in [(None, current), *reversed(list(passing.items()))]
    )
    counts = _side_by_side(with_families(rows, runs), runs)
    found = _without_names(counts, runs).with_columns(kind=_kind_of(runs)).drop_nulls("kind")
    found = _without_echoes(found).with_columns(passing_runs=runs).with_columns(weight=_weight())
    found = found.sort("weight", "path", "line", descending=[True, False, False])
    found = found.unique(("from_run", "path", "line"), keep="first", maintain_order=True)
    crowding = _CROWDING * pl.int_range(pl.len()).over("kind")
    found = found.sort(pl.col("weight") - crowding, descending=True, maintain_order=True)
    # Some may turn out to be incidents, which the report shows already.
    return msgspec.convert(found.head(5 * MAX_DIFFERENCES).to_dicts(), list[Difference])


def _side_by_side(rows: pl.DataFrame, runs: int) -> pl.DataFrame:
    """Returns a row for each template and value. Its line is this run's, or else the latest passing run's."""
    is_now = pl.col("from_run").is_null()
    by_run = rows.group_by(*_KEY, "from_run", maintain_order=True).agg(_count.sum(), pl.col(_SAMPLE).first())
    counts = by_run.group_by(_KEY, maintain_order=True).agg(
        pl.col(*_SAMPLE, "from_run").first(),
        count=_count.filter(is_now).sum(),
        usual_min=_count.filter(~is_now).min().fill_null(0),
        usual_max=_count.filter(~is_now).max().fill_null(0),
        seen_in=(~is_now).sum(),
    )
    counts = counts.with_columns(usual_min=pl.when(_seen_in == runs).then(_least).otherwise(0))
    # When a run is longer or shorter as a whole, all its counts are.
    shared = counts.filter(~_is_value, _count > 0, _least > 1)
    ratio = (2 * _count / (_least + _most)).median()
    return counts.with_columns(scale=shared.select(ratio).item() if shared.height >= 4 else 1.0)


def _without_names(counts: pl.DataFrame, runs: int) -> pl.DataFrame:
    """Drops the values of slots that hold other words in each run, such as the names of users."""
    slot = ("template", "slot")
    # How many words each passing run had that no other run has.
    own_words = ((_seen_in == 1) & (_count == 0) & (_most < 3)).sum() / runs
    varies = own_words > (1 if runs == 1 else 0.2)
    if runs < ENOUGH_RUNS:  # So few may not show all the words, or a second one.
        unsteady = (_seen_in + (_count > 0) <= runs).sum()
        varies |= (unsteady > 2) | ((unsteady > 1) & (pl.len() > 2)) | ((_most.max() < 3) & (runs == 1))
    is_steady = (_seen_in == runs) & ((_least * runs > 5) | (runs >= ENOUGH_RUNS))
    is_overfull = (pl.col("value") == MANY_VALUES).any()
    return counts.filter(~_is_value | (~is_overfull.over(slot) & (is_steady | ~varies.over(slot))))


def _kind_of(runs: int) -> pl.Expr:
    def distance(count: pl.Expr) -> pl.Expr:
        return pl.max_horizontal(count - _most, _least - count)

    def is_far_out(count: pl.Expr) -> pl.Expr:
        # A few runs do not show how far a count strays by chance, so that is taken from its size.
        chance = 3 * (pl.min_horizontal(count, _most) / runs).sqrt()
        is_fixed = (_least == _most) & (runs >= ENOUGH_RUNS)
        is_twofold = (count >= 2 * _most) | (2 * count <= _least)
        return (is_twofold | is_fixed) & (distance(count) > pl.max_horizontal(_most - _least, chance, 2))

    is_far = is_far_out(_count) & is_far_out(_count / pl.col("scale"))
    return (
        pl.when(_seen_in == 0)
        .then(pl.lit("new"))
        .when(_count == 0)
        .then(pl.when(_seen_in >= NEARLY_ALWAYS * runs).then(pl.lit("missing")))
        .when(is_far)
        .then(pl.lit("changed"))
    )


def _without_echoes(found: pl.DataFrame) -> pl.DataFrame:
    """The values of a new or missing template say nothing more. Otherwise a value says more than its template."""
    is_whole = (~_is_value & (_kind != "changed")).any().over("template")
    return found.filter(
        pl.when(_is_value).then(~is_whole).otherwise(is_whole | (pl.len().over("template") == 1))
    )


def _weight() -> pl.Expr:
    factor = pl.max_horizontal((_count + 1) / (_most + 1), (_least + 1) / (_count + 1))
    of_kind = (
        pl.when(_kind == "changed")
        .then(1.7 + factor.log(2).clip(0, 3) / 2)
        .when(_kind == "new")
        .then(2.5 + (_count * pl.col("passing_runs")).clip(1, 32).log(2) / 5)
        .otherwise(2.4 + (_least * _seen_in).clip(1, 32).log(2) / 5)
    )
    of_level = pl.col("level").replace_strict(_WEIGHT_OF_LEVEL, default=0.0, return_dtype=pl.Float64)
    # A warning that went away explains no failure.
    return of_kind + pl.when(_count > _most).then(of_level).otherwise(-of_level.abs()) - 0.2 * _is_value
