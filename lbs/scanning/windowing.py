"""Keeps the records that can lie in a window. One without a stamp lies between its stamped neighbours."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

import polars as pl

from lbs.frames import compacted
from lbs.normalize.timestamps import inside
from lbs.tables import TIME
from lbs.times import Window

# Records wait for the next stamp of their service. Past this size, they are placed as if the file ended.
MAX_WAITING_BYTES = 16 * 2**20
# Zones differ by at least half an hour, and a record is never written that late.
_ZONE_STEP = timedelta(minutes=25)
_time, _next, _stamped = pl.col("timestamp"), pl.col("next_stamp"), pl.col("stamped")


def in_window(blocks: Iterable[pl.DataFrame], window: Window, modified: float) -> Iterator[pl.DataFrame]:
    """Takes one file's blocks, and keeps their order. A record that may also lie outside is `uncertain`."""
    written = datetime.fromtimestamp(modified, UTC)
    waiting: pl.DataFrame | None = None
    latest: dict[str, datetime] = {}
    for block in (_without_other_zones(each, window, latest) for each in blocks):
        if waiting is None and block["stamped"].all():
            yield block.filter(inside(window))
            continue
        rows = block if waiting is None else pl.concat([waiting, block])
        following = pl.when(_stamped).then(_time).backward_fill()
        rows = rows.with_columns(
            next_stamp=following.over("service") if rows["service"].n_unique() > 1 else following
        )
        undecided = _next.is_null() & (_time.is_null() | ~inside(window))
        first = rows.select(undecided.arg_true().min()).item()
        if first is None or rows["text"].slice(first).str.len_bytes().sum() > MAX_WAITING_BYTES:
            waiting = None
            yield _placed(rows, window, written)
            continue
        yield _placed(rows.head(first), window, written)
        # What is known to be outside need not wait, but for the stamps that bound a kept record.
        rest = rows.slice(first)
        kept = undecided | _touches(window, written)
        waiting = compacted(rest.filter(kept | (_stamped & kept.shift().over("service"))).drop("next_stamp"))
    if waiting is not None:
        following = pl.when(_stamped).then(_time).backward_fill().over("service")
        yield _placed(waiting.with_columns(next_stamp=following), window, written)


def _without_other_zones(block: pl.DataFrame, window: Window, latest: dict[str, datetime]) -> pl.DataFrame:
    """Two programs may write to one file in different zones. A record's place then says more than its stamp.

    `latest` carries each service's last time in the window from block to block.
    """
    within = _stamped & inside(window)
    found = block.select("service", "timestamp", "stamped", "precision").filter(within)
    earlier = pl.col("service").replace_strict(dict(latest), default=None, return_dtype=TIME)
    latest.update(found.unique("service", keep="last").select("service", "timestamp").iter_rows())
    if not latest or found.height == block["stamped"].sum():
        return block
    near = pl.when(within).then(_time)
    before = near.forward_fill().over("service").fill_null(earlier)
    after = near.backward_fill().over("service")
    jumps = (before - _time > _ZONE_STEP) | (before.is_not_null() & (_time - after > _ZONE_STEP))
    misplaced = (_stamped & ~within & jumps).fill_null(False)
    return block.with_columns(
        timestamp=pl.when(misplaced).then(before).otherwise(_time),
        timestamp_inferred=pl.col("timestamp_inferred") | misplaced,
        stamped=_stamped & ~misplaced,
    )


def _touches(window: Window, written: datetime) -> pl.Expr:
    end = pl.coalesce(_next, pl.max_horizontal(_time, pl.lit(written, TIME)))
    touches = ~_stamped
    if window.since:
        since = window.since.astimezone(UTC)
        # A stamp without fractions covers its whole second.
        whole_second = (end == since.replace(microsecond=0)) & _next.is_not_null()
        touches &= (pl.max_horizontal(_time, end) >= since) | whole_second
    if window.until:
        touches &= _time.is_null() | (pl.min_horizontal(_time, end) <= window.until.astimezone(UTC))
    return touches | (inside(window) & (_time.is_not_null() | _next.is_null()))


def _placed(rows: pl.DataFrame, window: Window, written: datetime) -> pl.DataFrame:
    rows = rows.filter(_touches(window, written))
    until = window.until or datetime.max.replace(tzinfo=UTC)
    # The end of a file that was last written in the window is the log of that window, like a file without stamps.
    ends_inside = _next.is_null() & pl.lit((window.since or written) <= written <= until)
    starts_later = _time.is_null() & (_next > until.astimezone(UTC)).fill_null(False)
    return rows.with_columns(
        uncertain=(~inside(window) & ~ends_inside) | starts_later,
        # The time of the record before is known to be no guide here.
        timestamp=pl.when(inside(window)).then(_time),
        timestamp_inferred=pl.col("timestamp_inferred") & inside(window),
    ).drop("next_stamp")
