"""Reads small logs of one layout as if they were one, since each step has a cost however few its lines are."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from lbs.errors import FileError
from lbs.ingest.files import LogFile
from lbs.ingest.lines import open_lines
from lbs.normalize.layout import Layout
from lbs.normalize.records import RecordReader
from lbs.normalize.whole_lines import needs_joining
from lbs.scanning.file_reader import FileReader, FileStats
from lbs.scanning.plan import ScanPlan

_MAX_FILE_BYTES = 2**19
_BATCH_BYTES = 4 * 2**20
# In a batch, a line's number also says which file it is from.
_STEP = 2**32
LayoutOf = Callable[[LogFile], Layout]
_line = pl.col("line")


def may_share(files: Sequence[LogFile], plan: ScanPlan, layout_of: LayoutOf) -> bool:
    """A window or a tail is cut file by file."""
    return (
        not plan.tail_lines
        and all(0 < each.size <= _MAX_FILE_BYTES and not (each.is_packed or each.start) for each in files)
        and sum(each.size for each in files) <= 4 * _BATCH_BYTES
        and not any(map(plan.window_of, files))
        and all(plan.zone_of(each) == plan.zone_of(files[0]) for each in files)
        and all(layout_of(each).reads_like(layout_of(files[0])) for each in files)
    )


def batches(
    families: Sequence[list[LogFile]], plan: ScanPlan, layout_of: LayoutOf
) -> Iterator[list[list[LogFile]]]:
    """Groups the neighbouring families that may be read together."""
    batch: list[list[LogFile]] = []
    size = 0
    for family in families:
        if batch and (size > _BATCH_BYTES or not may_share([*batch[-1], *family], plan, layout_of)):
            yield batch
            batch, size = [], 0
        batch.append(family)
        size += sum(each.size for each in family)
    if batch:
        yield batch


def read_together(
    file_stats: Sequence[FileStats], open_file: Callable[[FileStats], FileReader]
) -> pl.DataFrame | None:
    """Returns the raw records of all the files, or None if anything in them needs each to be read alone."""
    readers = [open_file(stats) for stats in file_stats]
    first = readers[0]
    if any(each.joiner.reads_documents for each in readers):
        return None
    try:
        lines = _lines(readers)
    except FileError:
        return None
    if lines.is_empty() or needs_joining(lines):
        return None
    records = RecordReader(first.file.name, first.layout, first.records.clock)
    parsed = records.parse(lines.with_columns(last_line="line"))
    if (parsed["service"] != "").any():
        return None
    # As services, the files keep their records and times apart.
    found = records.feed(
        parsed.with_columns(service=(_line // _STEP).cast(pl.String).str.zfill(6)), final=True
    )
    if not all(each.records.clock.agrees_with(records.clock) for each in readers):
        return None
    for reader in readers:
        reader.stats.count_lines(reader.splitter)
    names = pl.Series([each.file.name for each in readers])
    return found.with_columns(
        pl.col("line", "end_line") % _STEP,
        pl.col("follows_single") & (pl.col("position") > 0),
        path=names[found["line"] // _STEP],
        service=pl.lit(""),
    )


def _lines(readers: Sequence[FileReader]) -> pl.DataFrame:
    blocks = [
        (number, block)
        for number, each in enumerate(readers)
        for block in open_lines(each.file, each.splitter)
    ]
    starts = pl.Series([number * _STEP for number, _ in blocks])
    lengths = pl.Series([block.height for _, block in blocks])
    lines = pl.concat([block for _, block in blocks], rechunk=True)
    return lines.with_columns(_line + starts.repeat_by(lengths).explode().drop_nulls())
