"""Converts timestamps as logs write them to UTC."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

import polars as pl

from lbs.tables import TIME
from lbs.times import Window

ZONE_ASSUMED = "Stamps without a zone were read as"
_YEAR, _DAY = timedelta(days=365), timedelta(days=1)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CLOCK = r"(?P<half>[上下]午)? ?(?P<h>[0-9]{1,2}):(?P<m>[0-9]{2})(?::(?P<s>[0-9]{2})(?:[.,](?P<f>[0-9]+))?)?\s?(?P<half_2>[AP]M)?"
_PARTS = rf"^(?P<date>.*?[0-9][0-9日]|.*[a-z] +[0-9]|[0-9/.-]+[0-9])??(?:^|[T:_]|,? +){_CLOCK} ?(?P<zone>Z|UTC|GMT|[+-][0-9]{{2}}:?[0-9]{{2}})?$"
_stamp, _naive = pl.col("stamp"), pl.col("naive")


class TimestampResolver:
    """Dates the records of one file, block by block."""

    def __init__(
        self, name: str, modified: float, zone: tzinfo, window: Window, backend_end: datetime | None = None
    ) -> None:
        self._zone = zone
        self._window = window
        self._backend_end = backend_end
        self.modified = datetime.fromtimestamp(modified, UTC)
        self._named = _date_in(name)
        self._last = pl.DataFrame(
            schema={"service": pl.String, "timestamp": TIME, "whole_second": pl.Boolean}
        )
        self._latest_naive: datetime | None = None
        self._repeating = False
        self.assumptions: set[str] = set()

    def resolve(self, records: pl.DataFrame) -> pl.DataFrame:
        """Adds `timestamp`, `timestamp_inferred`, `stamped`, and `whole_second` for a stamp without fractions.

        `uncertain` is false until a window finds that a record may lie on either side of its edge.
        """
        # A container's stamp knows its day and zone, which the application's may not.
        prefix_knows_more = pl.col("prefix_stamp").str.contains(
            r"(?:Z|[+-]\d\d:?\d\d)$"
        ) | ~_stamp.str.contains(r"[-/]")
        stamps = records.select(
            stamp=pl.when(prefix_knows_more)
            .then(pl.coalesce("prefix_stamp", _stamp))
            .otherwise(pl.coalesce(_stamp, "prefix_stamp"))
        )
        stamps = self._parsed(stamps.to_series())
        own = self._in_utc(stamps)
        dated = records.select(
            "service", timestamp=own, whole_second=stamps["whole_second"].set(own.is_null(), None)
        )
        dated = pl.concat([self._last, dated])
        filled = pl.col("timestamp", "whole_second").forward_fill()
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

    def _parsed(self, stamps: pl.Series) -> pl.DataFrame:
        """Parses the stamps. If all end in a fraction of one length, each minute is parsed only once."""
        ending = stamps.drop_nulls().head(1).str.extract(r":[0-9]{2}[.,][0-9]{1,6}$", 0).str.len_bytes().max()
        if not isinstance(ending, int):
            return self._any_spelling(stamps)
        endings = stamps.str.tail(ending)
        if not endings.str.contains(r"^:[0-9]{2}[.,][0-9]+$").all():
            return self._any_spelling(stamps)
        minutes = stamps.str.head(-ending).rle().struct.unnest()
        runs = pl.int_range(minutes.height, eager=True).repeat_by(minutes["len"]).explode()
        seconds = endings.str.slice(1).str.replace(",", ".", literal=True).cast(pl.Float64)
        within = (seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
        return self._any_spelling(minutes["value"] + ":00.0")[runs].with_columns(_naive + within)

    def _any_spelling(self, stamps: pl.Series) -> pl.DataFrame:
        parts = stamps.str.extract_groups(_PARTS).struct.unnest()
        days = {text: self._day(text) for text in parts["date"].drop_nulls().unique()}
        half, hour = pl.coalesce("half", "half_2"), pl.col("h").cast(pl.Int64)
        hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.is_in(["PM", "下午"]))
        clock = pl.duration(
            hours=hour,
            minutes=pl.col("m").cast(pl.Int64),
            seconds=pl.col("s").cast(pl.Int64).fill_null(0),
            microseconds=pl.col("f").fill_null("").str.pad_end(6, "0").str.head(6).cast(pl.Int64),
        )
        digits = pl.col("zone").str.replace(":", "").replace(["Z", "UTC", "GMT"], "0").cast(pl.Int64)
        naive = pl.col("date").replace_strict(days, default=None, return_dtype=pl.Datetime("us")) + clock
        if parts.select((pl.col("date").is_null() & pl.col("h").is_not_null()).any()).item():
            naive = pl.when(pl.col("date").is_null()).then(self._on_its_day(clock)).otherwise(naive)
        offset = pl.duration(minutes=digits.sign() * (digits.abs() // 100 * 60 + digits.abs() % 100))
        return parts.select(naive=naive, offset=offset, whole_second=pl.col("f").is_null())

    def _day(self, text: str) -> datetime | None:
        text = re.sub(r"^(?:20)?([0-9]{2})([0-9]{2})([0-9]{2})$", r"20\1-\2-\3", text)
        numbers = [int(number) for number in re.findall(r"[0-9]+", text)]
        numbers = numbers if len(numbers) < 4 and max(numbers, default=10_000) < 10_000 else []
        month = next((index for index, name in enumerate(_MONTHS, 1) if name in text.lower()), None)
        readings: list[tuple[int | None, int, int]] = []
        match numbers:
            case [day, year] if month:
                readings = [(year, month, day)]
            case [day] if month:
                readings = [(None, month, day)]
            case [first, second]:
                month_first = "-" in text and first <= 12
                readings = [(None, first, second), *([] if month_first else [(None, second, first)])]
            case [year, first, second] if year > 31:
                readings = [(year, first, second)]
            case [first, second, year] if year > 99:
                readings = [(year, first, second), (year, second, first)]
            case [first, second, third]:
                readings = [
                    (third + 2000, first, second),
                    (third + 2000, second, first),
                    (first + 2000, second, third),
                ]
        return self._likeliest(readings[1:] if "." in text and len(readings) > 1 else readings)

    def _likeliest(self, readings: list[tuple[int | None, int, int]]) -> datetime | None:
        days = set()
        for year, month, day in readings:
            if year is None:
                end = self._end_of(_YEAR)
                year = end.year - ((month, day) > (end.month, end.day))
            try:
                days.add(datetime(year, month, day))
            except ValueError:
                continue
        if len(days) > 1:
            self.assumptions.add(
                "A date that can be read day-first or month-first was read as the one nearer to the window or the file's time."
            )
        near = self._local(self._window.since or self._window.until or self.modified)
        return min(sorted(days), key=lambda day: abs(day - near), default=None)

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

    A stamp without fractions covers its whole second. A record without any time is inside.
    """
    time, within = pl.col("timestamp"), pl.lit(True)
    if window.since:
        since = window.since.astimezone(UTC)
        to_the_millisecond = since.replace(microsecond=since.microsecond // 1000 * 1000)
        within &= time >= pl.when("whole_second").then(since.replace(microsecond=0)).otherwise(
            to_the_millisecond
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
