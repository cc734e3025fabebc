"""Chains the stages, from logs to a scan report or to the records table."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import polars as pl

from lbs import diagnostics
from lbs.classify import status
from lbs.classify.context import Context, with_neighbours
from lbs.classify.hits import Hits
from lbs.classify.incidents import Outcome, judge, no_faults
from lbs.classify.next_records import NextRecords
from lbs.classify.prefilter import Prefilter
from lbs.classify.recoveries import Recoveries
from lbs.classify.sequences import Sequences
from lbs.classify.severity import complete_matches
from lbs.errors import LbsError
from lbs.frames import compacted, padded, update_where
from lbs.ingest.names import family_of
from lbs.normalize.enrich import enrich, may_leak, redacted
from lbs.normalize.templates import first_line, templates_of
from lbs.results import SOURCES, Advice, ScanReport
from lbs.scanning import summary
from lbs.scanning.coverage import doubts_of, idle_rules
from lbs.scanning.criteria import Criteria
from lbs.scanning.file_reader import FileStats
from lbs.scanning.hit_times import with_times
from lbs.scanning.judged_tests import add_tests
from lbs.scanning.options import ScanOptions
from lbs.scanning.plan import ScanPlan, require_sound, resolve
from lbs.scanning.reader import LogReader
from lbs.scanning.template_counts import TemplateCounts
from lbs.tables import RECORDS
from lbs.threads import in_parallel
from lbs.workspace.project import Workspace

_BATCH_BYTES = 2 * 2**20
_SMALL_BYTES = 2**19


class Scan:
    """Takes raw records block by block, and can report on them at any time."""

    def __init__(self, plan: ScanPlan) -> None:
        self._plan = plan
        self._prefilter = Prefilter(plan.policy)
        self._held: list[pl.DataFrame] = []
        self._hits = Hits(plan.policy)
        self._next_records = NextRecords()
        self._recoveries = Recoveries(plan.policy)
        self._sequences = Sequences(plan.policy.sequences)
        self._criteria = Criteria(plan)
        self._context = Context(list(plan.policy.success_patterns), partial(redacted, redactor=plan.redactor))
        counts = plan.options.counts_templates
        self._templates = TemplateCounts(plan.redactor, plan.policy.runner_results) if counts else None

    def add(self, blocks: Iterable[pl.DataFrame]) -> bool:
        """Takes blocks of raw records, and returns whether the outcome may have changed."""
        screened = in_parallel(self._screened, _small_ones_joined(blocks))
        return sum(map(self._add, screened)) > 0

    def copy(self) -> "Scan":
        """Returns a scan that goes on from here by itself. The two share their plan."""
        self._examine()
        plan = self._plan
        return deepcopy(self, {id(each): each for each in (plan, plan.policy, plan.redactor)})

    def _screened(self, blocks: list[pl.DataFrame]) -> pl.DataFrame:
        rows = padded(pl.concat(blocks)).with_columns(may_leak=False, suspect=False)
        is_open = ~pl.col("is_cleared") | pl.col("text").str.contains("\n", literal=True)
        rows = update_where(rows, is_open, self._with_suspects)
        # Followed logs may take turns.
        is_mixed = len(blocks) > 2 and rows["path"].rle_id().max() != rows["path"].n_unique() - 1
        return rows.sort("path", maintain_order=True) if is_mixed else rows

    def _with_suspects(self, rows: pl.DataFrame) -> pl.DataFrame:
        leaks = may_leak(rows, self._plan.redactor)
        suspect = (self._prefilter.passes(rows) | leaks) & (rows["path"] != "")
        return rows.with_columns(may_leak=leaks, suspect=suspect)

    def _add(self, raw_records: pl.DataFrame) -> bool:
        self._held.append(with_neighbours(raw_records))
        self._next_records.add(raw_records)
        # Seeking a recovery in vain costs little in a small block. In a large one, the hits must be known first.
        likely = self._recoveries.likely_rules(raw_records.filter("suspect"))
        if _size(self._held) > _BATCH_BYTES or (likely and _size([raw_records]) > _SMALL_BYTES):
            self._examine()
        else:
            self._recoveries.watch(likely)
            self._held[-1] = compacted(self._held[-1])
        # A record that may be from outside the window can show a fault, but no success.
        certain = raw_records.filter(~pl.col("uncertain")) if raw_records["uncertain"].any() else raw_records
        if certain.height:
            self._context.note_signals(certain)
            if self._templates:
                self._templates.add(certain)
            self._sequences.add(certain, lambda path: family_of(Path(path)))
        self._criteria.add(
            raw_records
            if certain is raw_records
            else raw_records.filter(~pl.col("uncertain") | pl.col("suspect"))
        )
        return self._recoveries.add(raw_records) or raw_records["suspect"].any()

    def _examine(self) -> None:
        """Enriches and matches the held suspects. That has a high fixed cost, so several blocks share it."""
        if not self._held:
            return
        held, self._held = pl.concat(self._held, rechunk=True), []
        suspects, plan = padded(held, held["suspect"]), self._plan
        hits = self._hits.add(enrich(suspects, plan.policy.rules, plan.redactor)) if suspects.height else None
        if hits is not None:
            self._recoveries.watch_matched(self._hits.match_sets.table(hits))
        self._context.add(held, hits)

    def outcome(self, file_stats: list[FileStats]) -> Outcome:
        plan = self._plan
        self._examine()
        end = plan.window.until or max((stats.span[1] for stats in file_stats if stats.span), default=None)
        breaches = [enrich(each, plan.policy.rules, plan.redactor) for each in self._sequences.breaches(end)]
        hits = self._hits.table(breaches)
        if hits is None:
            return no_faults(plan.policy)
        files, run = [stats.file for stats in file_stats], plan.policy.runner_results
        hits = with_times(self._next_records.describe(hits), files, run.log_sizes if run else {})
        logged_urls = [each for stats in file_stats for each in stats.addresses]
        backend_urls = [plan.backend_url] if plan.backend_url else logged_urls
        hits, matches = complete_matches(
            hits,
            self._hits.match_sets,
            self._recoveries,
            backend_urls,
            plan.policy,
        )
        policy = plan.policy_for(files)
        return judge(hits, matches, policy, self._context.before, plan.zone)

    def report(self, file_stats: list[FileStats], plan: ScanPlan) -> ScanReport:
        """Builds the report. While logs are followed, `plan` knows of losses and files that the first did not."""
        outcome = self.outcome(file_stats)
        signals = summary.first_signals(self._context.signals + outcome.signals, plan)
        findings = summary.input_findings(plan) + outcome.findings
        if file_stats and not signals:
            findings += summary.missing_signals(plan)
        sequences, open_ends = self._sequences.results(
            outcome.hits, outcome.matches, plan.policy.asked_sequences
        )
        gaps = doubts_of(file_stats, plan) + open_ends
        criteria = self._criteria.results(file_stats, gaps, sequences, outcome.incidents)
        gaps += status.open_criteria(criteria)
        verdict, reasons = status.decide(outcome.incidents, findings, gaps, criteria, bool(file_stats))
        matched = dict.fromkeys(each.troubleshooting_id for each in findings if each.troubleshooting_id)
        sources = [summary.of_source(stats, plan) for stats in file_stats] + list(plan.absent)
        scope = summary.of_scan(plan, file_stats)
        scope.warnings += idle_rules(sequences, plan)
        report = ScanReport(
            status=verdict,
            reasons=reasons,
            scan=scope,
            sources=sorted(sources, key=lambda each: SOURCES.index(each.source)),
            success_signals=signals,
            findings=findings,
            incidents=outcome.incidents,
            troubleshooting=[
                msgspec.convert(plan.policy.known_issues[name], Advice, from_attributes=True)
                for name in matched
            ],
            declarations=outcome.declarations,
            doubts=gaps,
            left_out=outcome.left_out,
            sequences=sequences,
            criteria=criteria,
        )
        if plan.policy.runner_results:
            add_tests(report, outcome, plan.policy.runner_results, plan.options)
        if self._templates and file_stats:
            report.templates = self._templates.table(plan.policy_for(each.file for each in file_stats))
        # Paths, patterns and advice are not yet redacted, and log text may hold a value that was found later.
        return plan.redactor.many_texts(report)


def run_plan(plan: ScanPlan) -> ScanReport:
    """Reads the logs of a resolved plan to their end, and reports on them."""
    reader, scan = LogReader(plan, skims=not (plan.options.counts_templates or plan.tail_lines)), Scan(plan)
    with closing(reader.blocks()) as blocks:  # On Ctrl-C, this ends the progress bar.
        scan.add(blocks)
    return scan.report(list(reader.file_stats.values()), plan)


def run_scan(workspace: Workspace, options: ScanOptions) -> ScanReport:
    started = time.monotonic()
    with resolve(workspace, options) as plan:
        report = run_plan(plan)
    diagnostics.note(
        "scan done",
        outcome=report.status,
        incidents=len(report.incidents),
        seconds=round(time.monotonic() - started, 3),
    )
    return report


def record_blocks(workspace: Workspace, options: ScanOptions) -> Iterator[pl.DataFrame]:
    """Yields the records table. Input that cannot be read whole is an error, since there is no report to say so."""
    with resolve(workspace, options) as plan, TemporaryDirectory(prefix="lbs-") as scratch:
        require_sound(plan)
        reader = LogReader(plan)
        redactor, parts = plan.redactor, []
        enriched = partial(enrich, rules=plan.policy.rules, redactor=redactor)
        # The last record may show that a word in the first is a secret, so the blocks wait on disk.
        for number, records in enumerate(in_parallel(enriched, reader.blocks())):
            parts.append(Path(scratch, f"{number}.arrow"))
            records.select(name for name in RECORDS if name != "template").write_ipc(parts[-1])
        require_readable(reader, plan)
        names = {name: redactor.text(name) for name in reader.file_stats}
        texts = pl.col(pl.String).exclude("source", "level", "path")
        given = {name: redactor.text(each) for name in names if (each := plan.naming.service_of(name))}
        service = pl.col("path").replace_strict(given, default=pl.col("service"), return_dtype=pl.String)

        def finished(part: Path) -> pl.DataFrame:
            records = pl.read_ipc(part.read_bytes())
            records = records.with_columns(service=service) if given else records
            records = records.with_columns(redactor.hide_found(texts), pl.col("path").replace(names))
            templates = templates_of(records.select(first_line(pl.col("message"))).to_series())
            return records.with_columns(templates).select(RECORDS.names())

        yield from in_parallel(finished, parts)


def require_readable(reader: LogReader, plan: ScanPlan) -> None:
    for gap in doubts_of(list(reader.file_stats.values()), plan):
        if gap.kind == "unreadable":
            raise LbsError(gap.reason)


def _size(blocks: list[pl.DataFrame]) -> float:
    return sum(block["text"].estimated_size() for block in blocks)


def _small_ones_joined(blocks: Iterable[pl.DataFrame]) -> Iterator[list[pl.DataFrame]]:
    """Groups small blocks, because compiling the patterns takes longer than searching a small log."""
    small: list[pl.DataFrame] = []
    for block in blocks:
        if small and _size([*small, block]) > _SMALL_BYTES:
            yield small
            small = []
        small.append(block)
        if _size(small) > _SMALL_BYTES:
            yield small
            small = []
    if small:
        yield small
