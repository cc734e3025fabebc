"""Says between which times each hit was logged, from its stamp, its neighbours and the growth of its file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import polars as pl

from lbs.errors import FileError
from lbs.ingest.files import LogFile, read_chunks

_MILLISECOND, _SECOND = 1_000, 1_000_000
# A stamp this long before its line reached the file is in another zone.
_LATE_MICROSECONDS = 600 * _SECOND
Sizes = Sequence[tuple[float, int]]
_ARRIVALS = {"path": pl.String, "line": pl.Int64, "after": pl.Int64, "by": pl.Int64}


def with_times(hits: pl.DataFrame, files: Sequence[LogFile], log_sizes: Mapping[str, Sizes]) -> pl.DataFrame:
    """Adds `earliest` and `latest`, in microseconds. Null is no bound."""
    stamp, stamped = pl.col("timestamp").dt.epoch("us"), pl.col("stamped")
    last = pl.when(stamped).then(stamp).otherwise(pl.col("next_stamp").dt.epoch("us"))
    # A stamp covers its whole second, or its whole millisecond.
    unit = (
        pl.when(last % _SECOND == 0)
        .then(_SECOND)
        .when(last % _MILLISECOND == 0)
        .then(_MILLISECOND)
        .otherwise(1)
    )
    hits = hits.with_columns(earliest=stamp, latest=last + unit - 1)
    paths = set(hits["path"].unique())
    rows = [
        row
        for file in files
        if file.name in paths and not file.is_packed
        for row in _arrivals(file, log_sizes.get(str(file.path), ()))
    ]
    if not rows:
        return hits
    arrivals = pl.DataFrame(rows, _ARRIVALS, orient="row").sort("line", maintain_order=True)
    found = (
        hits.select("path", "line")
        .with_row_index()
        .sort("line")
        .join_asof(arrivals, on="line", by="path", check_sortedness=False)
        .sort("index")
    )
    after, by, earliest, latest = (
        pl.lit(found["after"]),
        pl.lit(found["by"]),
        pl.col("earliest"),
        pl.col("latest"),
    )
    is_off = ((earliest > by + _SECOND) | (latest < after - _LATE_MICROSECONDS)).fill_null(False)
    is_exact = stamped & (latest - earliest < _MILLISECOND)
    # Buffered output arrives late. Its stamp, if that is older, says more.
    first = (
        pl.when(is_exact | (latest < after).fill_null(False))
        .then(earliest)
        .otherwise(pl.max_horizontal(earliest, after))
    )
    return hits.with_columns(
        earliest=pl.when(is_off).then(after).otherwise(first),
        latest=pl.when(is_off).then(by).when(is_exact).then(latest).otherwise(pl.min_horizontal(latest, by)),
    )


def _arrivals(file: LogFile, sizes: Sizes) -> list[tuple[str, int, int | None, int | None]]:
    """Returns the first line of each piece by which the file grew, and the times between which it did."""
    # What came before the file last shrank was another file's.
    start = max((place for place in range(1, len(sizes)) if sizes[place][1] < sizes[place - 1][1]), default=0)
    if not (sizes := sizes[start:]) or sizes[-1][1] > file.size:
        return []
    rows: list[tuple[str, int, int | None, int | None]] = []
    line, offset, after = 1, 0, None
    with suppress(FileError):
        for time, size in sizes:
            if size > offset:
                rows.append((file.name, line, after, int(time * _SECOND)))
                line += sum(chunk.count(b"\n") for chunk in read_chunks(file, offset, size))
            offset, after = size, int(time * _SECOND)
        return [*rows, (file.name, line, after, None)]
    return []
