"""Converts timestamps as logs write them to UTC."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

import polars as pl

from lbs.normalize import stamp_parts
from lbs.normalize.dates import DateOrders, Day, latest_before, readings
from lbs.tables import PRECISION, TIME
from lbs.times import Window

ZONE_ASSUMED = "Stamps without a zone were read as"
_YEAR, _DAY = timedelta(days=365), timedelta(days=1)
_HAS_DATE = r"[-/年]|(?:^|[^.,:0-9])[0-9]{4}|\.[0-9]+\."
_ENDING = re.compile(r":[0-9]{2}(?P<sign>[.,])[0-9]{1,6}(?P<zone>| ?(?:Z|UTC|[+-][0-9:]{4,5}))$")
_stamp, _naive = pl.col("stamp"), pl.col("naive")


class TimestampResolver:
    """Dates the records of one file, block by block.

    `survey` yields stamps from all of the file. It is called only for a date that can be read in two ways.
    """

    def __init__(
        self,
        name: str,
        modified: float,
        zone: tzinfo,
        window: Window,
        backend_end: datetime | None = None,
        survey: Callable[[], Iterable[pl.Series]] = tuple,
    ) -> None:
        self._zone = zone
        self._window = window
        self._backend_end = backend_end
        self.modified = datetime.fromtimestamp(modified, UTC)
        self._named = _date_in(name)
        self._last = pl.DataFrame(schema={"service": pl.String, "timestamp": TIME, "precision": PRECISION})
        self._latest_naive: datetime | None = None
        self._repeating = False
        self._days: dict[str, datetime | None] = {}
        # Whether a stamp was placed by more than its own date.
        self._used_order = False
        self.orders = DateOrders(lambda: (day for each in survey() for day in stamp_parts.dates(each)))
        self.assumptions: set[str] = set()
        # The dates that are in the window or not, depending on which number is the day.
        self.undecided_dates: set[str] = set()

    def resolve(self, records: pl.DataFrame) -> pl.DataFrame:
        """Adds `timestamp`, `timestamp_inferred`, `stamped`, and the stamp's `precision`.

        `uncertain` is false until a window finds that a record may lie on either side of its edge.
        """
        # A container's stamp knows its day and zone, which the application's may not.
        prefix_knows_more = pl.col("prefix_stamp").str.contains(
            r"(?:Z|[+-]\d\d:?\d\d)$"
        ) | ~_stamp.str.contains(_HAS_DATE)
        stamps = records.select(
            stamp=pl.when(prefix_knows_more)
            .then(pl.coalesce("prefix_stamp", _stamp))
            .otherwise(pl.coalesce(_stamp, "prefix_stamp"))
        )
        stamps = self._parsed(stamps.to_series())
        own = self._in_utc(stamps)
        dated = records.select(
            "service", timestamp=own, precision=stamps["precision"].set(own.is_null(), None)
        )
        dated = pl.concat([self._last, dated])
        filled = pl.col("timestamp", "precision").forward_fill()
        several = dated["service"].n_unique() > 1
        dated = dated.with_columns(filled.over("service") if several else filled)
        self._last = dated.unique("service", keep="last") if several else dated.tail(1)
        dated = dated.tail(records.height)
        return records.drop("stamp", "prefix_stamp").with_columns(
            dated.drop("service"),
            timestamp_inferred=own.is_null() & dated["timestamp"].is_not_null(),
            stamped=own.is_not_null(),
            uncertain=False,
        )

    def agrees_with(self, other: "TimestampResolver") -> bool:
        """Tells whether it would have dated the stamps as `other` has, and if so assumes the same."""
        self.assumptions |= {each for each in other.assumptions if each.startswith(ZONE_ASSUMED)}
        return not other._used_order and all(self._day(text) == day for text, day in other._days.items())

    def _parsed(self, stamps: pl.Series) -> pl.DataFrame:
        """Parses the stamps. If all end in a fraction of one length and one zone, each minute is parsed only once."""
        if ending := _ENDING.search(str(stamps.first(ignore_nulls=True))):
            length, zone = len(ending[0]), ending["zone"]
            endings = stamps.str.tail(length)
            if endings.str.contains(
                rf"^:[0-9]{{2}}{pl.escape_regex(ending['sign'])}[0-9]+{pl.escape_regex(zone)}$"
            ).all():
                seconds = endings.str.slice(1, length - len(zone) - 1)
                seconds = seconds.str.replace(",", ".", literal=True) if ending["sign"] == "," else seconds
                within = (seconds.cast(pl.Float64) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
                return self._once_each(stamps.str.head(-length), f":00.0{zone}").with_columns(_naive + within)
        return self._once_each(stamps, "")

    def _once_each(self, stamps: pl.Series, ending: str) -> pl.DataFrame:
        is_new = stamps.ne_missing(stamps.shift()).scatter(0, True) if stamps.len() else stamps.is_null()
        return self._any_spelling(stamps.filter(is_new) + ending)[is_new.cum_sum() - 1]

    def _any_spelling(self, stamps: pl.Series) -> pl.DataFrame:
        parts = stamp_parts.split(stamps)
        days = {text: self._day(text) for text in parts["date"].drop_nulls().unique(maintain_order=True)}
        self._days |= days
        offsets = {text: stamp_parts.offset(text, self._zone) for text in parts["zone"].drop_nulls().unique()}
        clock = pl.col("clock")
        naive = pl.col("date").replace_strict(days, default=None, return_dtype=pl.Datetime("us")) + clock
        if parts.select((pl.col("date").is_null() & clock.is_not_null()).any()).item():
            self._used_order = True
            naive = pl.when(pl.col("date").is_null()).then(self._on_its_day(clock)).otherwise(naive)
        offset = pl.col("zone").replace_strict(offsets, default=None, return_dtype=pl.Duration("us"))
        return parts.select("precision", naive=naive, offset=offset)

    def _day(self, text: str) -> datetime | None:
        days = {order: day for order, each in readings(text).items() if (day := self._with_year(each))}
        if len(set(days.values())) < 2:
            return next(iter(days.values()), None)
        self._used_order = True
        orders = self.orders.possible(text, self._local(self.modified), self._named)
        possible = [days[order] for order in orders if order in days] or list(days.values())
        if len(set(possible)) == 1:
            return possible[0]
        # A fault counts if either reading puts it in the window.
        overlaps = {day: self._overlap(day) for day in possible}
        if set(overlaps.values()) not in ({0}, {2}):
            self.undecided_dates.add(text.strip())
        self.assumptions.add(
            "A date that can be read day-first or month-first was read as the one in the window, "
            "else as the one nearer to the file's time."
        )
        return max(possible, key=lambda day: overlaps[day] > 0)

    def _overlap(self, day: datetime) -> int:
        """Returns 0 if the day is outside the window, 2 if it is inside, and 1 if it is near an edge."""
        # A stamp may name another zone than the window's.
        start, end = day - _DAY, day + 2 * _DAY
        since = self._local(self._window.since) if self._window.since else datetime.min
        until = self._local(self._window.until) if self._window.until else datetime.max
        return (since < end and start <= until) + (since <= start and end <= until)

    def _with_year(self, day: Day) -> datetime | None:
        return latest_before(day, self._end_of(_YEAR) if day.year is None else datetime.max)

    def _on_its_day(self, clock: pl.Expr) -> pl.Expr:
        end = self._end_of(_DAY)
        today = pl.lit(datetime.combine(end, datetime.min.time())) + clock
        return pl.when(today > end).then(today - _DAY).otherwise(today)

    def _end_of(self, period: timedelta) -> datetime:
        """Returns the end of the year, or of the day, in which stamps that name none are placed.

        It depends on no other stamp, so a step back is never taken for New Year, and the whole window is inside.
        """
        since, until = self._window.since, self._window.until
        if self._named:
            basis = "the date in the file's name"
            end = self._named + (period / 2 if period == _YEAR else period - timedelta(microseconds=1))
        elif until:
            basis = "the window"
            end = self._local(until) + (
                max(period - (until - since), timedelta()) / 2 if since else period / 4
            )
            # Nothing in a file is newer than the file.
            end = min(end, self._local(max(self.modified, until)) + period / 24)
        elif since and self.modified > since + period * 0.9:
            basis, end = "the window", self._local(since) + period * 0.9
        elif not since and self._backend_end and self.modified > self._backend_end + period / 2:
            # A file so much newer than the backend's log was saved or copied after the run.
            basis, end = "the backend log's last stamp", self._local(self._backend_end) + period / 2
        else:
            basis = "the file's modification time"
            end = self._local(max(self.modified, since or self.modified)) + period / 24
        unit = "year" if period == _YEAR else "day"
        self.assumptions.add(
            f"Stamps without a {unit} were placed in the {unit} up to {end:%Y-%m-%d %H:%M}, going by {basis}."
        )
        return end

    def _local(self, moment: datetime) -> datetime:
        return moment.astimezone(self._zone).replace(tzinfo=None)

    def _in_utc(self, stamps: pl.DataFrame) -> pl.Series:
        stated = (_naive - pl.col("offset")).dt.replace_time_zone("UTC")
        zoneless = stamps.select(pl.when(pl.col("offset").is_null()).then(_naive)).to_series()
        first, last = zoneless.min(), zoneless.max()
        if not (isinstance(first, datetime) and isinstance(last, datetime)):
            return stamps.select(stated).to_series()
        self.assumptions.add(f"{ZONE_ASSUMED} {self._zone}, going by {{basis}}.")
        offsets = {self._zone.utcoffset(moment) for moment in (first - _DAY, last + _DAY)}
        if isinstance(self._zone, ZoneInfo) and (len(offsets) > 1 or last - first > 20 * _DAY):
            local = self._across_clock_change(zoneless, self._zone.key)
        else:
            local = (zoneless - (offsets.pop() or timedelta())).dt.replace_time_zone("UTC")
        return stamps.select(pl.coalesce(stated, local)).to_series()

    def _across_clock_change(self, naive: pl.Series, zone: str) -> pl.Series:
        """Converts to UTC. In the hour that comes twice, stamps are in the second one once they step back."""

        def in_utc(times: pl.Expr, which: str) -> pl.Expr:
            return times.dt.replace_time_zone(
                zone, ambiguous=pl.lit(which), non_existent="null"
            ).dt.convert_time_zone("UTC")

        self._used_order = True
        early, late = in_utc(_naive, "earliest"), in_utc(_naive, "latest")
        twice = (early != late).fill_null(False)
        before = _naive.forward_fill().shift().fill_null(pl.lit(self._latest_naive, pl.Datetime("us")))
        stepped_back = twice & (before - _naive).is_between(timedelta(minutes=5), timedelta(hours=1))
        repeating = (
            pl.when(stepped_back)
            .then(True)
            .when(~twice & _naive.is_not_null())
            .then(False)
            .forward_fill()
            .fill_null(self._repeating)
        )
        skipped = in_utc(_naive + timedelta(hours=1), "earliest")
        dated = naive.to_frame("naive").select(
            pl.coalesce(pl.when(repeating).then(late).otherwise(early), skipped).alias("utc"),
            repeating=repeating,
        )
        self._latest_naive, self._repeating = naive.drop_nulls()[-1], dated["repeating"][-1]
        return dated["utc"]


def inside(window: Window) -> pl.Expr:
    """Tells whether a record is in the window.

    A stamp covers its whole second or minute if it is no more precise. A record without any time is inside.
    """
    time, within = pl.col("timestamp"), pl.lit(True)
    if window.since:
        since = window.since.astimezone(UTC)
        within &= time >= (
            pl.when(pl.col("precision") == "second")
            .then(since.replace(microsecond=0))
            .when(pl.col("precision") == "minute")
            .then(since.replace(second=0, microsecond=0))
            .otherwise(since.replace(microsecond=since.microsecond // 1000 * 1000))
        )
    if window.until:
        within &= time <= window.until.astimezone(UTC)
    return within | time.is_null()


def _date_in(name: str) -> datetime | None:
    found = re.search(r"(?<!\d)20\d\d(-?)[01]\d\1[0-3]\d(?!\d)", name)
    try:
        return datetime.combine(date.fromisoformat(found[0]), datetime.min.time()) if found else None
    except ValueError:
        return None
