"""Counts the templates of a scan's records, for the whole run and for each test, with a real line for each."""

import polars as pl

from lbs.classify.policy import Policy
from lbs.classify.services import with_service_names
from lbs.normalize.enrich import redacted
from lbs.normalize.templates import MAX_LENGTH, first_line, templates_of, with_values
from lbs.runner_results import RunnerResults
from lbs.secrets.redactor import Redactor
from lbs.shapes import shapes_of
from lbs.tables import MANY_VALUES, TEMPLATES

MAX_TEMPLATES = 20_000
MAX_VALUES = 60  # A slot with more holds names or ids.
MAX_TEXT = 400
TOO_MANY = f"The logs have more than {MAX_TEMPLATES:,} templates. Narrow them to one run."
_MAX_ROWS_OF_TESTS = 500_000
_BATCH_ROWS = 20_000
_KEY = ("template", "slot", "value")
_SAMPLE = ("source", "path", "service", "level", "line", "text", "first_line")
_count, _period = pl.col("count"), pl.col("period")


class TemplateCounts:
    def __init__(self, redactor: Redactor, run: RunnerResults | None) -> None:
        self._redactor = redactor
        self._attempts = _attempts(run)
        # A period is the time between two neighbours of this list, in which the same tests ran.
        self._edges = pl.concat([self._attempts["start"], self._attempts["end"]]).unique().sort()
        self._held: list[pl.DataFrame] = []
        self._counts: pl.DataFrame | None = None
        self.is_over_limit = False

    def add(self, raw_records: pl.DataFrame) -> None:
        if self.is_over_limit:
            return
        texts = pl.concat_str(first_line(pl.col("message")), pl.col("fields").fill_null(""))
        # A stamp without a fraction cannot tell one quick test from the next.
        is_exact = pl.col("stamped") & (pl.col("precision") == "fraction")
        moments = raw_records.select(pl.when(is_exact).then(pl.col("timestamp").dt.epoch("ms"))).to_series()
        groups = (
            pl.DataFrame(
                {
                    "shape": shapes_of(raw_records.select(texts).to_series()),
                    "period": self._edges.search_sorted(moments.fill_null(0), "right"),
                }
            )
            .with_row_index("row")
            .group_by("shape", "period", maintain_order=True)
            .agg(pl.col("row").first(), count=pl.len().cast(pl.Int64))
        )
        self._held.append(raw_records[groups["row"]].with_columns(groups.select("period", "count")))
        held = sum(each.height for each in self._held)
        if held > _BATCH_ROWS or raw_records.height > _BATCH_ROWS // 10:
            self._count_held()

    def table(self, policy: Policy) -> pl.DataFrame | None:
        """Returns TEMPLATES with `first_line`, for `cleaned`. None if there are too many templates."""
        self._count_held()
        if self.is_over_limit:
            return None
        if self._counts is None:
            return pl.DataFrame(schema={**TEMPLATES, "first_line": pl.String})
        counts = with_service_names(self._counts, policy).with_columns(service="service_name")
        periods = self._attempts.select(
            "test",
            period=pl.int_ranges(
                self._edges.search_sorted(self._attempts["start"], "right"),
                self._edges.search_sorted(self._attempts["end"], "right"),
                dtype=pl.UInt32,
            )
            if self._attempts.height
            else pl.lit([], pl.List(pl.UInt32)),
        ).explode("period")
        of_tests = counts.join(periods, "period", maintain_order="left").head(_MAX_ROWS_OF_TESTS + 1)
        parts = [counts.with_columns(test=pl.lit(None, pl.Int64))]
        parts += [of_tests] * (of_tests.height <= _MAX_ROWS_OF_TESTS)
        return pl.concat(_summed(each, "test") for each in parts).select(*TEMPLATES, "first_line")

    def _count_held(self) -> None:
        if not self._held:
            return
        rows, self._held = redacted(pl.concat(self._held), self._redactor), []
        fields = pl.col("fields").str.head(MAX_LENGTH)
        rows = rows.with_columns(fields, first_line=first_line(pl.col("message"))).with_columns(
            text=pl.concat_str(first_line(pl.col("text")), "fields", separator=" ", ignore_nulls=True)
        )
        rows = rows.filter(pl.col("path") != "")  # The empty row that pads a huge record.
        rows = rows.with_columns(template=templates_of(rows["first_line"]))
        nothing = pl.lit(None, pl.String)
        parts = [rows.with_columns(slot=nothing, value=nothing), with_values(rows)]
        if self._counts is not None:
            parts.insert(0, self._counts)
        counts = pl.concat(each.select(*_KEY, "period", "count", *_SAMPLE) for each in parts)
        value = pl.col("value")
        has_many = ((value.n_unique() > MAX_VALUES) | (value == MANY_VALUES).any()).over("template", "slot")
        counts = counts.with_columns(value=pl.when(has_many).then(pl.lit(MANY_VALUES)).otherwise(value))
        self._counts = _summed(counts, "period").with_columns(pl.col(pl.String) + "")
        self.is_over_limit = self._counts["template"].n_unique() > MAX_TEMPLATES


def cleaned(templates: pl.DataFrame, redactor: Redactor) -> pl.DataFrame:
    """Hides the values that were found to be secrets after their lines were counted, and cuts the lines.

    A template may hold a piece of such a value, so it is made again from its line.
    """
    text = pl.col("text")
    names = {
        name: redactor.text(name) for name in pl.concat([templates["path"], templates["service"]]).unique()
    }
    rows = templates.with_columns(
        redactor.hide_found(pl.col("text", "first_line", "slot", "value")),
        pl.col("path", "service").replace(names),
        had_secret=redactor.hide_found(text) != text,
    )
    if rows["had_secret"].any():
        rows = rows.filter(~pl.col("had_secret") | pl.col("slot").is_null())
        rows = _summed(rows.with_columns(template=templates_of(rows["first_line"])), "test")
    return rows.with_columns(text.str.head(MAX_TEXT)).select(TEMPLATES.names())


def _summed(counts: pl.DataFrame, scope: str) -> pl.DataFrame:
    return counts.group_by(*_KEY, scope, maintain_order=True).agg(_count.sum(), pl.col(_SAMPLE).first())


def _attempts(run: RunnerResults | None) -> pl.DataFrame:
    """Returns each test's first attempt, in milliseconds. A flaky test failed in that one."""
    rows = [
        (number, int(attempt.start * 1000), int(attempt.end * 1000) + 1)
        for number, test in enumerate(run.tests if run else ())
        for attempt in test.attempts[:1]
        if attempt.start and attempt.end
    ]
    return pl.DataFrame(rows, dict.fromkeys(("test", "start", "end"), pl.Int64), orient="row")
