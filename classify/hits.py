"""Keeps, block by block, the little that is needed of the records that something claims."""

import re
from collections import Counter

import polars as pl

from lbs.classify.fingerprints import Trace, masked, read_trace
from lbs.classify.leaks import texts_of_leaks
from lbs.classify.matching import has, with_marks
from lbs.classify.policy import Policy
from lbs.rules.model import to_polars_regex
from lbs.secrets.markers import REPEATED
from lbs.tables import group, padded, with_fields

EXCERPT_CHARACTERS = 300
SAMPLE_CHARACTERS = 8000
_WHOLE_TEXTS_KEPT = 12
_PLACE = ("source", "path", "service", "line", "end_line", "position", "timestamp")


class Hits:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._blocks: list[pl.DataFrame] = []
        self._recoveries: list[pl.DataFrame] = []
        self._trace_numbers: dict[tuple[str, str], int] = {}
        self._traces: list[Trace] = []
        self._seen: Counter[int] = Counter()
        self.awaited: set[str] = set()
        self._settings: dict[tuple[str, str, str], dict[str, str]] = {}

    def add(self, records: pl.DataFrame) -> pl.DataFrame | None:
        """Takes refined records, and returns the hits among them."""
        records = self._with_disagreements(with_marks(records, self._policy))
        if not (count := int(records["notable"].sum())):
            return None
        hits = self._reduced(padded(records, records["notable"]))
        hits = self._with_texts_cut(hits).head(count).with_columns(breach=pl.lit(None, pl.UInt32))
        for marks in hits["marks"].unique():
            self.awaited.update(re.findall(r"rule:(\S+)", marks))
        self._blocks.append(hits)
        return hits

    def _of_breaches(self, records: pl.DataFrame) -> pl.DataFrame:
        """Hits that a sequence rule has found. Whatever else their records say is another hit's business."""
        declared = (
            with_marks(records.drop("marks"), self._policy)["marks"]
            .str.extract_all(r"declared:\d+ ")
            .list.join("")
        )
        blank = dict.fromkeys(
            ("exception_type", "exception_message", "root_cause", "key"), pl.lit(None, pl.String)
        )
        records = records.with_columns(
            **blank,
            marks=pl.col("marks") + declared,
            traced=False,
            frames=pl.lit(""),
            stack=pl.lit(""),
            http_status=pl.lit(None, pl.Int64),
        )
        return self._reduced(records).with_columns(text=_cut(pl.col("text")), breach=records["breach"])

    def may_await(self, suspects: pl.DataFrame) -> set[str]:
        """The rules with `recovered_by` that could have their first hit among these records."""
        rules = [r for r in self._policy.rules.detections if r.recovered_by and r.id not in self.awaited]
        keywords = {r.id: {keyword.lower() for keyword in r.keywords} for r in rules}
        if not (rules and suspects.height):
            return set()
        text = with_fields(pl.col("text")).str.to_lowercase()
        found = text.str.extract_many(list(set().union(*keywords.values())), overlapping=True)
        present = set(suspects.select(found.explode().unique()).to_series())
        return {id for id, own in keywords.items() if not own or own & present}

    def note_recoveries(self, raw_records: pl.DataFrame) -> bool:
        """A recovery is an ordinary record, so it is sought in all of them, but only for the awaited rules."""
        before = len(self._recoveries)
        explicit = self._policy.rules.any_marked("recovery")
        for rule in self._policy.rules.detections:
            if rule.recovered_by and rule.id in self.awaited:
                pattern = f"(?:{to_polars_regex(rule.recovered_by)})|{explicit}"
                found = raw_records.filter(pl.col("message").str.contains(pattern))
                if found.is_empty():
                    continue
                key = pl.lit(None, pl.String)
                if "(?P<key" in pattern:
                    key = group(pl.col("message").str.extract_groups(pattern), pattern, "key")
                found = found.select(
                    *("source", "path", "line", "timestamp"),
                    rule=pl.lit(rule.id),
                    key=key + "",
                    explicit=pl.col("message").str.contains(explicit),
                )
                self._recoveries.append(found.unique(["key", "explicit"], keep="last", maintain_order=True))
        return len(self._recoveries) > before

    def table(self, breaches: list[pl.DataFrame]) -> pl.DataFrame | None:
        blocks = [*self._blocks, *map(self._of_breaches, breaches)]
        if not blocks:
            return None
        details = pl.DataFrame(self._traces, dict.fromkeys(Trace._fields, pl.String), orient="row")
        hits = pl.concat(blocks)
        return hits.with_columns(details[hits["trace"]])

    def recoveries(self) -> pl.DataFrame | None:
        return pl.concat(self._recoveries) if self._recoveries else None

    def _trace_number(self, frames: str, stack: str, message: str) -> int:
        if (frames, stack) not in self._trace_numbers:
            packages, app_paths = self._policy.rules.marked("application"), self._policy.app_paths
            self._trace_numbers[frames, stack] = len(self._traces)
            self._traces.append(read_trace(frames, stack, message, packages, app_paths))
        return self._trace_numbers[frames, stack]

    def _reduced(self, records: pl.DataFrame) -> pl.DataFrame:
        stacks = records.select("frames", "stack", "message").unique(
            ["frames", "stack"], keep="first", maintain_order=True
        )
        numbers = pl.Series([self._trace_number(*texts) for texts in stacks.iter_rows()])
        records = records.join(
            stacks.select("frames", "stack", trace=numbers), ["frames", "stack"], maintain_order="left"
        )
        said, text, url = pl.col("said"), with_fields(pl.col("text")), pl.col("url")
        opening = said.str.head(2000).str.strip_chars().str.extract(r"^.*", 0).str.head(EXCERPT_CHARACTERS)
        thrown = pl.concat_str("exception_type", "exception_message", separator=": ", ignore_nulls=True)
        first_line_and_fields = with_fields(pl.col("text").str.head(2000).str.extract(r"^.*", 0))
        request_ids = [
            first_line_and_fields.str.extract(to_polars_regex(each))
            for each in self._policy.rules.marked("request-id")
        ]
        # Adding "" copies a cut text, which would otherwise keep its whole block in memory.
        return records.select(
            *(pl.col(name) + "" if records.schema[name] == pl.String else name for name in _PLACE),
            "stamped",
            "follows_single",
            "format",
            "traced",
            "http_status",
            "marks",
            "trace",
            *(
                pl.col(name).str.head(500) + ""
                for name in (
                    "logger",
                    "exception_type",
                    "exception_message",
                    "root_cause",
                    "key",
                    "http_method",
                )
            ),
            route=url.str.replace(r"^\w+://[^/]*", "").str.extract(r"^[^?#]*", 0).str.head(EXCERPT_CHARACTERS)
            + "",
            leaks=_leak_shapes().list.sort().list.join(", "),
            leak_texts=pl.when(pl.col("secret_kinds").list.len() > 0).then(with_fields(pl.col("message"))),
            opening=opening + "",
            brief=said.str.head(600) + "",
            content=pl.when("traced")
            .then(thrown)
            .otherwise(with_fields(pl.col("message").str.extract(r"\S.*", 0).fill_null("")))
            .str.strip_chars()
            .hash(),
            whole=text.hash(),
            header=pl.col("header").hash(),
            layout=pl.concat_str("format", pl.col("header").str.replace_all("[0-9]+", "0")).hash(),
            request_id=pl.coalesce(*request_ids, pl.lit(None, pl.String)) + "",
            excerpt=excerpt(text),
            text=text,
        ).with_columns(shape=masked(pl.col("opening")), leak_texts=texts_of_leaks(pl.col("leak_texts")))

    def _with_texts_cut(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Only the first few of each sort can become samples."""
        sorts = (
            hits.select(pl.struct("path", "service", "marks", "trace", "shape").hash())
            .to_series()
            .alias("sort")
        )
        counts = sorts.value_counts()
        earlier = pl.Series([self._seen[sort] for sort in counts["sort"]])
        self._seen.update(dict(counts.iter_rows()))
        number = pl.int_range(pl.len()).over("sort") + pl.col("sort").replace_strict(counts["sort"], earlier)
        hits = hits.with_columns(sorts).with_columns(text=pl.when(number < _WHOLE_TEXTS_KEPT).then("text"))
        return hits.with_columns(text=_cut(pl.col("text"))).drop("sort")

    def _with_disagreements(self, records: pl.DataFrame) -> pl.DataFrame:
        """Marks the record at which a setting, spelled in another case, gets another value."""
        for entry in self._policy.rules.troubleshooting:
            if not entry.disagree:
                continue
            pattern, said = to_polars_regex(entry.disagree), with_fields(pl.col("said"))
            mentions = records.with_row_index().filter(
                ~pl.col("chat"), said.str.contains_any(entry.keywords or [""], ascii_case_insensitive=True)
            )
            if mentions.is_empty():
                continue
            pairs = mentions.select("path", "service", "index", found=said.str.extract_all(pattern)).explode(
                "found"
            )
            pairs = (
                pairs.drop_nulls("found")
                .with_columns(pl.col("found").str.extract_groups(pattern))
                .unnest("found")
            )
            rows = []
            for path, service, row, key, value in pairs.select(
                "path", "service", "index", "key", "value"
            ).iter_rows():
                spellings = self._settings.setdefault((path, service, key.lower()), {})
                if key not in spellings and set(spellings.values()) - {value}:
                    rows.append(row)
                spellings[key] = value
            mark = f"trouble:{entry.id}:"
            here = pl.int_range(pl.len()).is_in(rows) & ~has(mark)
            marks = pl.when(here).then(pl.col("marks") + f"{mark} ").otherwise("marks")
            records = records.with_columns(marks=marks, notable=pl.col("notable") | here)
        return records


def _leak_shapes() -> pl.Expr:
    shapes = pl.col("secret_kinds")
    return pl.when(shapes.list.len() > 1).then(shapes.list.filter(pl.element() != REPEATED)).otherwise(shapes)


def excerpt(text: pl.Expr) -> pl.Expr:
    return text.str.head(EXCERPT_CHARACTERS).str.strip_chars().str.extract(r"^.*", 0) + ""


def _cut(text: pl.Expr) -> pl.Expr:
    half = SAMPLE_CHARACTERS // 2
    gap = pl.format("\n[... {} characters left out ...]\n", text.str.len_chars() - 2 * half)
    # The tail starts at a whole word, because the end of a secret would not be recognised.
    shortened = text.str.head(half) + gap + text.str.tail(half).str.replace(r"^[!-~]{1,200}", "")
    return pl.when(text.str.len_chars() > 2 * half + 100).then(shortened).otherwise(text) + ""
