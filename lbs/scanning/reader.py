"""Reads the files of a plan, and yields the raw records that lie in its window or tail."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby
from typing import cast

import polars as pl

from lbs import diagnostics, progress
from lbs.classify.prefilter import Prefilter
from lbs.errors import FileError
from lbs.ingest.files import LogFile, tail_start
from lbs.ingest.lines import is_read_as_har
from lbs.normalize.layout import Layout
from lbs.normalize.timestamps import ZONE_ASSUMED
from lbs.scanning import small_files
from lbs.scanning.file_reader import FileReader, FileStats, count_records, layout_of, note_addresses
from lbs.scanning.plan import ScanPlan
from lbs.scanning.window_start import WindowStart, window_start
from lbs.scanning.windowing import MAX_WAITING_BYTES, in_window
from lbs.scanning.zones import offset_by_file_time, offset_text
from lbs.threads import ahead
from lbs.times import Window
from lbs.workspace.run_folder import is_result


class LogReader:
    def __init__(self, plan: ScanPlan, *, skims: bool = False) -> None:
        """With `skims`, the records that cannot matter to a verdict are only counted."""
        self._plan, self._skims = plan, skims
        self.file_stats = {file.name: FileStats(file) for file in plan.files}
        self._advance: Callable[[int], None] = lambda _: None
        self._layouts: dict[str, Layout] = {}
        self._starts: dict[str, WindowStart] = {}

    def blocks(self) -> Generator[pl.DataFrame, None, None]:
        """Yields blocks of raw records. None is empty, and only small files share one."""
        files = self._plan.files
        size, packed = sum(file.size for file in files), any(file.is_packed for file in files)
        with progress.of_reading(size, packed) as self._advance:
            yield from self._blocks()

    def _blocks(self) -> Iterator[pl.DataFrame]:
        families = [list(group) for _, group in groupby(self._plan.files, lambda file: file.family)]
        for batch in small_files.batches(families, self._plan, self._layout_of):
            for block in self._of_batch(batch):
                count_records(block, self.file_stats)
                yield block

    def _of_batch(self, families: list[list[LogFile]]) -> Iterator[pl.DataFrame]:
        files = [file for family in families for file in family]
        if len(files) > 2 and small_files.may_share(files, self._plan, self._layout_of):
            file_stats = [FileStats(file) for file in files]
            if (records := small_files.read_together(file_stats, self._reader_of)) is not None:
                self.file_stats.update({stats.file.name: stats for stats in file_stats})
                note_addresses(records, file_stats[0], self._plan)
                self._advance(sum(file.size for file in files))
                diagnostics.note("logs read", source=files[0].source, files=len(files))
                yield from [records] * bool(records.height)
                return
        for family in families:
            yield from self._tail(family) if self._plan.tail_lines else self._in_fitting_zone(family)

    def _layout_of(self, file: LogFile) -> Layout:
        if file.name not in self._layouts:
            # The quick test has patterns of its own to compile, which pays only for many files.
            likely = next(reversed(self._layouts.values())) if len(self._layouts) > 3 else None
            self._layouts[file.name] = layout_of(file, self._plan, likely)
        return self._layouts[file.name]

    def _reader_of(self, stats: FileStats) -> FileReader:
        backend_end = None if stats.file.source == "backend" else self._backend_end()
        return FileReader(
            self._plan, stats, self._plan.window, backend_end, layout=self._layout_of(stats.file)
        )

    def _tail(self, family: list[LogFile]) -> Iterator[pl.DataFrame]:
        wanted = cast(int, self._plan.tail_lines)
        last = family[-1]
        if not (self._plan.window_of(last) or last.start or is_read_as_har(last, self._plan.encoding)):
            try:
                start = tail_start(last, wanted)
            except FileError:
                start = 0
            if start:
                blocks, spare = _last_lines(self._windowed(replace(last, start=start)), wanted)
                # The first record read may be the end of a longer one, and a later one may lack its inherited time.
                if spare and all(block["timestamp"].null_count() == 0 for block in blocks):
                    yield from blocks
                    return
                self.file_stats[last.name] = FileStats(last)
        yield from _last_lines(self._in_fitting_zone(family), wanted)[0]

    def _in_fitting_zone(self, family: list[LogFile], skips: bool = True) -> Iterator[pl.DataFrame]:
        """If no stamp is in the window, and the file's time shows another zone, reads the log again in that."""
        window = self._plan.window_of(family[-1])
        blocks = (block for file in family for block in self._windowed(file, skips))
        held, size = [], 0.0
        for block in blocks:
            held.append(block)
            size += block["text"].estimated_size()
            if not window or block["stamped"].any() or size > MAX_WAITING_BYTES:
                while held:
                    yield held.pop(0)
                yield from blocks
                return
        if skips and self._needs_all_stamps(family, window):
            self.file_stats.update({file.name: FileStats(file) for file in family})
            yield from self._in_fitting_zone(family, skips=False)
            return
        file_stats = [self.file_stats[file.name] for file in family]
        last = next((stats for stats in reversed(file_stats) if stats.newest), None)
        if last and last.newest and last.lacks_zone and last.written >= (window.since or last.written):
            zone = self._plan.zone_of(last.file)
            offset = offset_by_file_time(last.newest, last.written, zone)
            # Lines without a stamp at the end explain the file's time as well as another zone does.
            if offset is None or (offset and not all(block["uncertain"].all() for block in held)):
                for stats in file_stats:
                    self._note_suspects(stats)
            elif offset != last.newest.astimezone(zone).utcoffset():
                yield from self._reread_at(family, offset)
                return
        yield from held

    def _needs_all_stamps(self, family: list[LogFile], window: Window) -> bool:
        """A log without a stamp in the window is judged by its old ones, unless it was idle while another spoke."""
        if not any(start.has_skipped for file in family if (start := self._starts.get(file.name))):
            return False
        is_idle = window.since and all(file.modified < window.since.timestamp() for file in family)
        backend = (stats for stats in self.file_stats.values() if stats.file.source == "backend")
        spoke = any(stats.stamped and not (stats.offset or is_result(stats.file.name)) for stats in backend)
        return not (is_idle and spoke)

    def _reread_at(self, family: list[LogFile], offset: timedelta) -> Iterator[pl.DataFrame]:
        for file in family:
            stats = self.file_stats[file.name] = FileStats(file, offset=offset)
            yield from self._windowed(file)
            if stats.lacks_zone:
                stats.assumptions = {each for each in stats.assumptions if not each.startswith(ZONE_ASSUMED)}
                stats.assumptions.add(
                    f"{file.name} was read as UTC{offset_text(offset)}, going by its modification time."
                )

    def _note_suspects(self, stats: FileStats) -> None:
        prefilter = Prefilter(self._plan.policy)
        with suppress(FileError):  # The first reading has reported it.
            for block in self._raw_records(FileStats(stats.file)):
                times = block["timestamp"].filter(prefilter.passes(block)).drop_nulls()
                stats.suspect_minutes.update(times.dt.truncate("1m").unique())

    def _windowed(self, file: LogFile, skips: bool = False) -> Iterator[pl.DataFrame]:
        stats, window = self.file_stats[file.name], self._plan.window_of(file)

        def noted() -> Iterator[pl.DataFrame]:
            try:
                for block in ahead(self._raw_records(stats, skips)):
                    self._note(block, stats, window)
                    yield block
            except FileError as error:
                stats.problem = str(error)

        blocks = in_window(noted(), window, file.modified) if window else noted()
        yield from (block for block in blocks if block.height)
        diagnostics.note("log read", source=file.source, bytes=file.size, lines=stats.total_lines)

    def _raw_records(self, stats: FileStats, skips: bool = False) -> Iterator[pl.DataFrame]:
        reader = self._reader_of(stats)
        if skips and (start := window_start(reader, self._plan)):
            self._starts[stats.file.name], reader.splitter.thinned = start, start.thinned
        return reader.read_to_end(self._advance, skims=self._skims)

    def _backend_end(self) -> datetime | None:
        """The backend's files are read first, so their stamps are known to the other sources."""
        backend = (stats for stats in self.file_stats.values() if stats.file.source == "backend")
        return max((stats.span[1] for stats in backend if stats.span), default=None)

    def _note(self, block: pl.DataFrame, stats: FileStats, window: Window) -> None:
        """Notes what matters outside the window too: where the backend listens, and when the log was written."""
        if window and (times := block["timestamp"].drop_nulls()).len():
            if not stats.stamped:
                stats.minutes.update(times.dt.truncate("1m").unique())
            newest = cast(datetime, times.max())
            stats.newest = max(newest, stats.newest or newest)
        note_addresses(block, stats, self._plan)


def _last_lines(blocks: Iterator[pl.DataFrame], wanted: int) -> tuple[list[pl.DataFrame], bool]:
    """Returns the records that hold the last lines, and whether there were others before them."""
    kept: list[pl.DataFrame] = []
    count = total = 0
    for block in blocks:
        kept.append(block)
        count, total = count + block.height, total + block.height
        if count > 2 * wanted:
            kept = [_last_of(kept, wanted)]
            count = kept[0].height
    if not kept:
        return [], False
    last = _last_of(kept, wanted)
    return last.partition_by("path"), last.height < total


def _last_of(blocks: list[pl.DataFrame], wanted: int) -> pl.DataFrame:
    # A record is complete only when its service writes the next one, so records arrive out of order.
    records = pl.concat(blocks).sort(pl.col("path").rle_id(), "line", maintain_order=True)
    length = pl.col("end_line") - pl.col("line") + 1
    return records.filter(length.cum_sum(reverse=True) - length < wanted)
