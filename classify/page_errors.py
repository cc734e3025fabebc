"""Links the several reports that a browser and a framework such as React or Vue give of one error."""

import polars as pl

from lbs.classify.duplicates import new_run
from lbs.classify.severity import Rank
from lbs.rules.model import Rules
from lbs.tables import NO_LINKS

# A framework renders a second time before it reports, which takes a moment in a development build.
_GAP_MICROSECONDS = 1_000_000
_NEAR_RECORDS = 2
_UNCAUGHT = r"^(?:\[pageerror\] |Uncaught (?:\(in promise\) )?)"
_event, _first_line = pl.col("event"), pl.col("first_line")


def is_note(rules: Rules) -> pl.Expr:
    """Tells whether a hit is a framework's note on an error, which says less than the error itself."""
    notes = "|".join(map(rules.any_hint, ("error-above", "error-below")))
    return (pl.col("source") == "console") & _first_line.str.contains(notes)


def logged_and_thrown(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links the reports of one error that start with different words, such as the page's and the browser's."""
    if (errors := _errors(hits)) is None:
        return NO_LINKS
    key = ["file", "service", "error"]
    return (
        errors.sort(*key, "moment", "event")
        .with_columns(run=new_run(key, _GAP_MICROSECONDS).cum_sum())
        .with_columns(nth=pl.int_range(pl.len()).over("run", _first_line.str.strip_suffix(pl.col("error"))))
        .select("event", lead=_event.min().over("run", "nth"))
    )


def framework_reports(hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Links a framework's note on an error, and every report of that error around it, to the first report."""
    if (errors := _errors(hits)) is None:
        return NO_LINKS
    sides = {"backward": rules.any_hint("error-above"), "forward": rules.any_hint("error-below")}
    if not (console := hits.filter(is_note(rules))).height:
        return NO_LINKS
    errors = (
        errors.filter(~is_note(rules))
        .select("file", "service", "position", "moment", "error", "event")
        .sort("position")
    )
    notes = pl.concat(
        console.filter(_first_line.str.contains(pattern))
        .select("file", "service", "position", "moment", note="event")
        .sort("position")
        .join_asof(
            errors.select("file", "service", "position", "error", lead="event"),
            on="position",
            by=["file", "service"],
            strategy=side,  # type: ignore[arg-type]
            tolerance=_NEAR_RECORDS,
            check_sortedness=False,
        )
        for side, pattern in sides.items()
    ).drop_nulls("lead")
    repeats = errors.join_asof(
        notes.sort("position").select("file", "service", "position", "error", "lead", noted="moment"),
        on="position",
        by=["file", "service", "error"],
        strategy="nearest",
        tolerance=_NEAR_RECORDS * 2,
        check_sortedness=False,
    ).filter(((pl.col("moment") - pl.col("noted")).abs() <= _GAP_MICROSECONDS).fill_null(True))
    # An error with a note of its own is another failure, such as the next item of a list.
    repeats = repeats.drop_nulls("lead").filter(~_event.is_in(notes["lead"].implode()))
    return pl.concat([notes.select(event="note", lead="lead"), repeats.select("event", "lead")])


def _errors(hits: pl.DataFrame) -> pl.DataFrame | None:
    """Returns the page's errors with `error`, their text from after the name of their class."""
    if "console" not in hits["source"]:
        return None
    errors = hits.filter(
        pl.col("source") == "console",
        pl.col("rank") <= Rank.FAILS,
        pl.col("kind") != "secret_leak",
        pl.col("http_status").is_null(),
    )
    text = _first_line.str.replace(_UNCAUGHT, "").str.replace(r"^.{0,60}?[A-Za-z]*Error: ", "")
    return errors.with_columns(error=text) if errors.height else None
