"""Merges templates that differ only in words which change from run to run, such as a name or a chat message.

A template is made from one line, where a name looks like any other word. Several runs show which words vary.
"""

import polars as pl

ENOUGH_RUNS = 5  # What so many runs have in common is no chance.
_ANY = "<*>"
_MAX_WORDS = 16
_template, _words, _word, _family = pl.col("template"), pl.col("words"), pl.col("word"), pl.col("family")
_in_passing, _is_now = pl.col("in_passing"), pl.col("is_now")


def with_families(rows: pl.DataFrame, passing_runs: int) -> pl.DataFrame:
    """Renames such templates. `from_run` is null in the rows of the run that is judged."""
    run = pl.col("from_run")
    # Fewer runs may all have had a name by chance.
    is_enough = passing_runs >= ENOUGH_RUNS
    is_unsteady = _in_passing < passing_runs if is_enough else _in_passing + _is_now <= passing_runs
    unsteady_before = (is_unsteady & (_in_passing > 0)).sum()
    words_vary = unsteady_before > 1
    if not is_enough:
        words_vary = (words_vary | ((unsteady_before > 0) & (pl.len() > 2))) & (is_unsteady.mean() >= 0.5)
    # Lines that only start alike are one kind if few of them ever come again.
    ends_vary = (unsteady_before > 3) & ((_in_passing + _is_now == 1).mean() > 0.7) & (_in_passing == 0).any()
    all_are_new = (pl.len() > 1) & (_in_passing == 0).all()
    for families_of, is_one_kind in (
        *[(_by_steady_words, words_vary)] * (2 if is_enough else 3),
        (_by_first_words, ends_vary),
        (_by_all_words_but_one, all_are_new),
    ):
        templates = (
            rows.group_by("template")
            .agg(
                pl.col("level").first(),
                runs=run.unique(),
                in_passing=run.drop_nulls().n_unique(),
                is_now=run.is_null().any(),
            )
            .with_columns(words=_template.str.split(" "))
        )
        members = families_of(templates, passing_runs).unique(("template", "family"))
        members = members.with_columns(
            family=pl.concat_str("level", "family", separator=" ", ignore_nulls=True)
        )
        members = members.filter(is_one_kind.over("family"), is_unsteady | (not is_enough))
        best = (_family.str.len_bytes(),) if families_of is _by_first_words else (pl.len().over("family"),)
        members = members.sort(*best, _family.str.len_bytes(), _family).unique("template", keep="last")
        names = _names(members).filter(_template != pl.col("name"))
        rows = rows.filter(~_template.is_in(names["template"].implode()) | pl.col("slot").is_null())
        rows = rows.with_columns(_template.replace(names["template"], names["name"]))
    return rows


def _by_steady_words(templates: pl.DataFrame, passing_runs: int) -> pl.DataFrame:
    """A family is a template's words that stand beside the same neighbour in every run."""
    words = templates.select("template", "runs", word="words").explode("word")
    pairs = [
        pl.concat_str(*pair, separator=" ", ignore_nulls=True)
        for pair in ((_word.shift().over("template"), _word), (_word, _word.shift(-1).over("template")))
    ]
    words = words.with_columns(before=pairs[0], after=pairs[1])
    seen = words.select("runs", pair=pl.concat_list("before", "after")).explode("pair").explode("runs")
    steady = seen.unique().group_by("pair").len().filter(pl.col("len") > passing_runs)["pair"].implode()
    is_steady = pl.col("before").is_in(steady) | pl.col("after").is_in(steady)
    kept = (
        words.filter(_word.str.contains(r"\pL"))
        .group_by("template")
        .agg(steady=_word.filter(is_steady), share=is_steady.mean())
    )
    templates = templates.join(kept.filter(pl.col("share") > 0.3), "template")
    whole = templates.with_columns(family=pl.col("steady").list.join(" "))
    # One of those words may be in every run by chance.
    return pl.concat([whole, _less_one_word(templates, pl.col("steady"), [])])


def _by_all_words_but_one(templates: pl.DataFrame, _: int) -> pl.DataFrame:
    return _less_one_word(templates, _words, [_ANY]).filter(_family.str.count_matches(r"\pL+") > 3)


def _less_one_word(templates: pl.DataFrame, words: pl.Expr, filling: list[str]) -> pl.DataFrame:
    place = pl.col("place")
    places = templates.filter(words.list.len() > 3)
    places = places.with_columns(place=pl.int_ranges(words.list.len().clip(0, _MAX_WORDS))).explode("place")
    rest = pl.concat_list(words.list.head(place), *map(pl.lit, filling), words.list.slice(place + 1))
    return places.with_columns(family=rest.list.join(" ")).drop("place")


def _by_first_words(templates: pl.DataFrame, _: int) -> pl.DataFrame:
    """A template is in a family for each of its starts."""
    lengths = pl.int_ranges(1, _words.list.len().clip(1, _MAX_WORDS))
    starts = templates.with_columns(length=lengths).explode("length").drop_nulls("length")
    starts = starts.with_columns(family=_words.list.head(pl.col("length")).list.join(" "))
    return starts.filter(_family.str.contains(r"\pL"))


def _names(members: pl.DataFrame) -> pl.DataFrame:
    """Names each family by its first template, with `<*>` for the words that not all of its templates have."""
    words = members.select("family", "template", word="words").explode("word")
    is_shared = _template.n_unique().over("family", "word") == _template.n_unique().over("family")
    names = (
        words.with_columns(word=pl.when(is_shared).then(_word).otherwise(pl.lit(_ANY)))
        .filter(_template == _template.min().over("family"))
        .group_by("family")
        .agg(name=_word.str.join(" ").str.replace_all(r"<\*>(?: <\*>)+", _ANY))
    )
    return members.join(names, "family")
