"""Chains the stages: logs in, the guard's result or the records table out."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import polars as pl

from lbs import diagnostics, summary
from lbs.classify import grading, status
from lbs.classify.context import Context, with_neighbours
from lbs.classify.gate import Gate
from lbs.classify.hits import Hits
from lbs.classify.incidents import Outcome, judge
from lbs.classify.sequences import Sequences
from lbs.criteria import Criteria
from lbs.doubts import doubts_of, idle_rules
from lbs.errors import LbsError
from lbs.ingest.names import family_of
from lbs.normalize.refine import redacted, refine, with_may_leak
from lbs.parallel import in_parallel
from lbs.reading import Reading, Tally
from lbs.request import Request
from lbs.schemas import SOURCES, Advice, Guard
from lbs.settings import Settings, require_sound, settle
from lbs.tables import RECORDS, compacted, padded
from lbs.workspace import Workspace

_BATCH_BYTES = 2 * 2**20
_SMALL_BYTES = 2**19


class Scan:
    """Takes outline records block by block, and can say at any time what they amount to."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._gate = Gate(settings.lookout)
        self._held: list[pl.DataFrame] = []
        self._hits = Hits(settings.lookout)
        self._sequences = Sequences(settings.lookout.sequences)
        self._criteria = Criteria(settings)
        self._context = Context(
            list(settings.lookout.success_patterns), partial(redacted, redactor=settings.redactor)
        )

    def add(self, blocks: Iterable[pl.DataFrame]) -> bool:
        """True if the outcome may have changed."""
        screened = in_parallel(self._screened, _small_ones_joined(blocks))
        return sum(self._add(part) for parts in screened for part in parts) > 0

    def _screened(self, blocks: list[pl.DataFrame]) -> list[pl.DataFrame]:
        rows = with_may_leak(padded(pl.concat(blocks)), self._settings.redactor)
        suspect = self._gate.passes(rows) | rows["may_leak"]
        rows = rows.with_columns(suspect=suspect & (rows["path"] != ""))
        return rows.partition_by("path") if len(blocks) > 1 else [rows]

    def _add(self, outline: pl.DataFrame) -> bool:
        """Takes a block of one file."""
        self._held.append(with_neighbours(outline))
        # Seeking a recovery in vain costs little in a small block. In a large one, the hits must be known first.
        likely = self._hits.may_await(outline.filter("suspect"))
        if _weight(self._held) > _BATCH_BYTES or (likely and _weight([outline]) > _SMALL_BYTES):
            self._examine()
        else:
            self._hits.awaited |= likely
            self._held[-1] = compacted(self._held[-1])
        # A record that may be from outside the window can show a fault, but no success.
        certain = outline.filter(~pl.col("uncertain")) if outline["uncertain"].any() else outline
        if certain.height:
            self._context.note_signals(certain)
            self._sequences.add(certain, family_of(Path(outline["path"][0])))
        self._criteria.add(
            outline if certain is outline else outline.filter(~pl.col("uncertain") | pl.col("suspect"))
        )
        return self._hits.note_recoveries(outline) or outline["suspect"].any()

    def _examine(self) -> None:
        """A close look costs much however few the records are, so several blocks and files share one."""
        if not self._held:
            return
        held, self._held = pl.concat(self._held, rechunk=True), []
        suspects, settings = padded(held, held["suspect"]), self._settings
        hits = (
            self._hits.add(refine(suspects, settings.lookout.rules, settings.redactor))
            if suspects.height
            else None
        )
        self._context.add(held, hits)

    def outcome(self, tallies: list[Tally]) -> Outcome:
        settings = self._settings
        self._examine()
        end = settings.window.until or max((tally.span[1] for tally in tallies if tally.span), default=None)
        breaches = [
            refine(each, settings.lookout.rules, settings.redactor) for each in self._sequences.breaches(end)
        ]
        hits = self._hits.table(breaches)
        if hits is not None:
            addresses = (
                [settings.backend_url]
                if settings.backend_url
                else [each for tally in tallies for each in tally.addresses]
            )
            backends = set(
                pl.select(grading.origin(pl.lit(pl.Series(addresses, dtype=pl.String)))).to_series()
            )
            hits = grading.with_context(hits, self._hits.recoveries(), backends, settings.lookout)
        return judge(hits, settings.lookout, self._context.before, settings.zone)

    def guard(self, tallies: list[Tally]) -> Guard:
        settings, outcome = self._settings, self.outcome(tallies)
        signals = summary.first_signals(self._context.signals + outcome.signals, settings)
        findings = summary.input_findings(settings) + outcome.findings
        if tallies and not signals:
            findings += summary.missing_signals(settings)
        sequences, open_ends = self._sequences.results(outcome.hits, settings.lookout.asked_sequences)
        doubts = doubts_of(tallies, settings) + open_ends
        criteria = self._criteria.results(tallies, doubts, sequences, outcome.incidents)
        doubts += status.open_criteria(criteria)
        word, reasons = status.decide(outcome.incidents, findings, doubts, criteria, bool(tallies))
        matched = dict.fromkeys(each.troubleshooting_id for each in findings if each.troubleshooting_id)
        sources = [summary.of_source(tally, settings) for tally in tallies] + settings.absent
        scan = summary.of_scan(settings, tallies)
        scan.warnings += idle_rules(sequences, settings)
        guard = Guard(
            status=word,
            reasons=reasons,
            scan=scan,
            sources=sorted(sources, key=lambda each: SOURCES.index(each.source)),
            success_signals=signals,
            findings=findings,
            incidents=outcome.incidents,
            troubleshooting=[
                msgspec.convert(settings.lookout.troubles[name], Advice, from_attributes=True)
                for name in matched
            ],
            declarations=outcome.declarations,
            doubts=doubts,
            left_out=outcome.left_out,
            sequences=sequences,
            criteria=criteria,
        )
        # Paths, patterns and advice are not yet redacted, and log text may hold a value that was found later.
        return settings.redactor.many_texts(guard)


def guard_of(settings: Settings) -> Guard:
    reading, scan = Reading(settings), Scan(settings)
    with closing(reading.blocks()) as blocks:  # On Ctrl-C, this ends the progress bar.
        scan.add(blocks)
    return scan.guard(list(reading.tallies.values()))


def run_guard(workspace: Workspace, request: Request) -> Guard:
    started = time.monotonic()
    with settle(workspace, request) as settings:
        guard = guard_of(settings)
    diagnostics.note(
        "scan done",
        outcome=guard.status,
        incidents=len(guard.incidents),
        seconds=round(time.monotonic() - started, 3),
    )
    return guard


def record_blocks(workspace: Workspace, request: Request) -> Iterator[pl.DataFrame]:
    """The records table. Input that cannot be read whole is an error, since no report could tell of it."""
    with settle(workspace, request) as settings, TemporaryDirectory(prefix="lbs-") as scratch:
        require_sound(settings)
        reading = Reading(settings)
        redactor, parts = settings.redactor, []
        refined = partial(refine, rules=settings.lookout.rules, redactor=redactor)
        # The last record may show that a word in the first is a secret, so the blocks wait on disk.
        for number, records in enumerate(in_parallel(refined, reading.blocks())):
            parts.append(Path(scratch, f"{number}.arrow"))
            records.select(RECORDS.names()).write_ipc(parts[-1])
        for doubt in doubts_of(list(reading.tallies.values()), settings):
            if doubt.kind == "unreadable":
                raise LbsError(doubt.reason)
        names = {name: redactor.text(name) for name in reading.tallies}
        texts = pl.col(pl.String).exclude("source", "level", "path")
        for part in parts:
            records = pl.read_ipc(part.read_bytes())
            yield records.with_columns(redactor.hide_found(texts), pl.col("path").replace(names))


def _weight(blocks: list[pl.DataFrame]) -> float:
    return sum(block["text"].estimated_size() for block in blocks)


def _small_ones_joined(blocks: Iterable[pl.DataFrame]) -> Iterator[list[pl.DataFrame]]:
    """Compiling the patterns takes longer than searching a small log, so the logs of a run share one search."""
    small: list[pl.DataFrame] = []
    for block in blocks:
        if small and _weight([*small, block]) > _SMALL_BYTES:
            yield small
            small = []
        small.append(block)
        if _weight(small) > _SMALL_BYTES:
            yield small
            small = []
    if small:
        yield small
