"""Collects the hits: the records in which something matched, reduced to what the later steps need."""

from collections import Counter
from functools import partial

import polars as pl

from lbs.classify.fingerprints import Trace, masked_lines, read_trace
from lbs.classify.leaks import texts_of_leaks
from lbs.classify.matches import Match, MatchSet, MatchType
from lbs.classify.matching import Matcher
from lbs.classify.policy import Policy
from lbs.classify.samples import with_short_texts
from lbs.frames import comparable, padded, top_line, with_fields
from lbs.secrets.markers import REPEATED
from lbs.tables import HITS

EXCERPT_CHARACTERS = 300
SAMPLE_CHARACTERS = 8000
_WHOLE_TEXTS_KEPT = 12
_PLACE = ("source", "path", "service", "line", "end_line", "position", "timestamp")
_SHORT_TEXTS = ("logger", "exception_type", "exception_message", "root_cause", "key", "http_method")


class Hits:
    """Takes enriched records block by block, and builds the `hits` table."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._matcher = Matcher(policy)
        self.match_sets = self._matcher.sets
        self._blocks: list[pl.DataFrame] = []
        self._trace_numbers: dict[tuple[str, str], int] = {}
        self._traces: list[Trace] = []
        self._seen: Counter[int] = Counter()

    def add(self, records: pl.DataFrame) -> pl.DataFrame | None:
        """Keeps and returns the hits among these records."""
        records = self._matcher.with_disagreements(self._matcher.with_matches(records))
        if not (count := int(records["is_hit"].sum())):
            return None
        hits = self._reduced(padded(records, records["is_hit"]))
        hits = self._with_texts_cut(hits).head(count).with_columns(breach=pl.lit(None, pl.UInt32))
        self._blocks.append(hits)
        return hits

    def table(self, breaches: list[pl.DataFrame]) -> pl.DataFrame | None:
        """Returns all hits so far, followed by those of each sequence rule's enriched breaches."""
        # The table is made of one piece. Keeping the blocks beside it would double the memory.
        self._blocks = [pl.concat(self._blocks, rechunk=True)] if self._blocks else []
        blocks = [*self._blocks, *map(self._of_breaches, breaches)]
        if not blocks:
            return None
        details = pl.DataFrame(self._traces, {name: HITS[name] for name in Trace._fields}, orient="row")
        hits = pl.concat(blocks)
        return hits.with_columns(details[hits["trace"]])

    def _of_breaches(self, records: pl.DataFrame) -> pl.DataFrame:
        """Makes hits that tell only of the breach. Any other fault in these records is a separate hit."""

        def only_declarations(found: MatchSet, match: Match) -> MatchSet:
            return (match, *(each for each in found if each.type == MatchType.DECLARED))

        records, unresolved = self._matcher.with_matches(records), pl.col("unresolved")
        for match_type, where in ((MatchType.BREACH, ~unresolved), (MatchType.UNRESOLVED, unresolved)):
            match = Match(match_type, records["sequence"][0])
            records = self.match_sets.change(records, where, partial(only_declarations, match=match))
        records = records.with_columns(
            **dict.fromkeys(
                ("exception_type", "exception_message", "root_cause", "key"), pl.lit(None, pl.String)
            ),
            has_traceback=False,
            frames=pl.lit(""),
            stack=pl.lit(""),
            http_status=pl.lit(None, pl.Int64),
        )
        return with_short_texts(self._reduced(records), SAMPLE_CHARACTERS, self._policy).with_columns(
            breach=records["breach"]
        )

    def _trace_number(self, frames: str, stack: str, message: str) -> int:
        if (frames, stack) not in self._trace_numbers:
            packages, app_paths = self._policy.rules.hints("application"), self._policy.app_paths
            self._trace_numbers[frames, stack] = len(self._traces)
            self._traces.append(read_trace(frames, stack, message, packages, app_paths))
        return self._trace_numbers[frames, stack]

    def _reduced(self, records: pl.DataFrame) -> pl.DataFrame:
        stacks = records.select("frames", "stack", "message", key=pl.struct("frames", "stack").hash())
        distinct = stacks.filter(pl.col("key").is_first_distinct())
        numbers = {key: self._trace_number(*texts) for *texts, key in distinct.iter_rows()}
        records = records.with_columns(trace=stacks["key"].replace_strict(numbers, return_dtype=pl.Int64))
        message_text, text, url = pl.col("message_text"), with_fields(pl.col("text")), pl.col("url")
        first_line = top_line(message_text.str.head(2000).str.strip_chars()).str.head(EXCERPT_CHARACTERS)
        plain_message = pl.when(~pl.col("has_traceback")).then("message")
        exception = pl.concat_str("exception_type", "exception_message", separator=": ", ignore_nulls=True)
        has_leaks = (records["secret_kinds"].list.len() > 0).any()
        # Adding "" copies a cut text, which would otherwise keep its whole block in memory.
        hits = records.select(
            *(pl.col(name) + "" if records.schema[name] == pl.String else name for name in _PLACE),
            "stamped",
            "follows_single",
            "format",
            "has_traceback",
            "http_status",
            "match_set",
            "trace",
            *((comparable(pl.col(name)) + "").alias(name) for name in ("request_id", "trace_id")),
            pl.col("task_id") + "",
            pl.col(_SHORT_TEXTS).str.head(500) + "",
            route=url.str.replace(r"^\w+://[^/]*", "").str.extract(r"^[^?#]*", 0).str.head(EXCERPT_CHARACTERS)
            + "",
            leaks=_leak_shapes().list.sort().list.join(", ") if has_leaks else pl.lit(""),
            leak_texts=pl.when(pl.col("secret_kinds").list.len() > 0).then(with_fields(pl.col("message"))),
            first_line=first_line + "",
            message_head=message_text.str.head(600) + "",
            content_hash=pl.when("has_traceback")
            .then(exception)
            .otherwise(with_fields(top_line(plain_message.str.strip_chars_start()).fill_null("")))
            .str.strip_chars()
            .hash(),
            text_hash=text.hash(),
            header=pl.col("header").str.head(EXCERPT_CHARACTERS) + "",
            header_hash=pl.col("header").hash(),
            layout_hash=pl.concat_str(
                pl.col("format").str.replace(r"^learned-\d+$", "learned"),
                pl.col("header").str.replace_all("[0-9]+", "0"),
            ).hash(),
            excerpt=excerpt(text),
            text=text,
        )
        return hits.with_columns(
            masked_line=masked_lines(hits["first_line"]),
            leak_texts=texts_of_leaks(pl.col("leak_texts"))
            if has_leaks
            else pl.lit(None, HITS["leak_texts"]),
        )

    def _with_texts_cut(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Drops `text` from all but the first few hits of each sort, since only those can become samples."""
        sorts = (
            hits.select(pl.struct("path", "service", "match_set", "trace", "masked_line").hash())
            .to_series()
            .alias("sort")
        )
        counts = sorts.value_counts()
        earlier = pl.Series([self._seen[sort] for sort in counts["sort"]])
        self._seen.update(dict(counts.iter_rows()))
        number = pl.int_range(pl.len()).over("sort") + pl.col("sort").replace_strict(counts["sort"], earlier)
        hits = hits.with_columns(sorts).with_columns(text=pl.when(number < _WHOLE_TEXTS_KEPT).then("text"))
        return with_short_texts(hits.drop("sort"), SAMPLE_CHARACTERS, self._policy)


def _leak_shapes() -> pl.Expr:
    shapes = pl.col("secret_kinds")
    return pl.when(shapes.list.len() > 1).then(shapes.list.filter(pl.element() != REPEATED)).otherwise(shapes)


def excerpt(text: pl.Expr) -> pl.Expr:
    """Returns the start of the first line."""
    return top_line(text.str.head(EXCERPT_CHARACTERS).str.strip_chars()) + ""
