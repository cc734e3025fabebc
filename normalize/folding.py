"""Decides where records start, and folds their lines."""

from collections.abc import Sequence
from operator import methodcaller

import polars as pl

from lbs.errors import FileError
from lbs.frames import message, update_where
from lbs.normalize import lambda_tracebacks, tracebacks
from lbs.normalize.envelopes import ENVELOPE
from lbs.normalize.layout import Layout
from lbs.normalize.relayed import without_relay_headers
from lbs.normalize.services import ServiceKeeper
from lbs.rules.model import Rules, union
from lbs.tables import ERROR_LEVELS, QUIET_LEVELS

MAX_RECORD_BYTES = 128 * 2**20
_PAUSE_SECONDS = 2
# A record takes only so many lines of plain text, and of indented text in a row, so that memory stays bounded.
_MAX_PLAIN_LINES = 2_000
_MAX_INDENTED_LINES = 20_000
_text, _role, _format = pl.col("text"), pl.col("role"), pl.col("format")
_PARTS = ("blank", "chain", "head", "frame", "exception", "indented")


def is_chat(rules: Rules, text: pl.Expr) -> pl.Expr:
    """Tells whether a record quotes a user or a model."""
    quiet = pl.col("level").is_in(QUIET_LEVELS)
    return (quiet & text.str.contains(rules.any_hint("chat"))).fill_null(False)


def _overflows() -> pl.Expr:
    """Tells whether a line is one too many for its record. The count starts at a line that no block boundary moves."""

    def count(counted: pl.Expr, start: pl.Expr) -> pl.Expr:
        return counted.cum_sum() - pl.when(start).then(counted.cum_sum()).forward_fill()

    plain = _role.eq_missing("other")
    indented = _role.is_in(["indented", "blank"]).fill_null(False) & ~pl.col("indented_head")
    in_a_row = count(indented, pl.col("anchor") | ~indented)
    too_many = plain & (count(plain, pl.col("anchor") | ~(plain | indented)) > _MAX_PLAIN_LINES)
    return (too_many | ((in_a_row > 0) & (in_a_row % _MAX_INDENTED_LINES == 0))).fill_null(False)


class RecordAssembler:
    """Takes parsed lines block by block, and holds back each service's last record until it is whole."""

    def __init__(self, name: str, layout: Layout) -> None:
        self._name = name
        self._rules, self._formats = layout.rules, layout.formats
        self._held: pl.DataFrame | None = None
        # The roles of the held lines once their repeated headers are off.
        self._held_roles = pl.DataFrame()
        self._count = 0
        self._services = ServiceKeeper()

    def open_records(self) -> dict[str, tuple[int, bool]]:
        """Returns each service's last held row, and whether that is in the middle of a traceback."""
        if self._held is None:
            return {}
        last = self._held_roles.filter(
            _role.ne_missing("blank") | pl.col("service").is_first_distinct()
        ).unique("service", keep="last")
        in_traceback = self._held_roles.filter(_role.is_in(["head", "frame"]))["service"].implode()
        midway = _role.is_in(["head", "frame", "chain", "indented"]) & pl.col("service").is_in(in_traceback)
        rows = last.select("service", "row", midway.fill_null(False)).iter_rows()
        return {service: (row, unfinished) for service, row, unfinished in rows}

    def feed(self, lines: pl.DataFrame, final: bool, closing: Sequence[str] = ()) -> pl.DataFrame:
        """Returns the records that these lines complete. See `RecordReader.feed`."""
        lines = self._services.fill(self._with_roles(lines))
        lines = lines.with_columns(row=pl.int_range(pl.len()) + self._count)
        self._count += lines.height
        if self._held is not None:
            lines = pl.concat([self._held, lines])
        several = lines["service"].n_unique() > 1
        if several:
            lines = lines.sort("service", maintain_order=True)
        as_read, lines = lines, without_relay_headers(lines)
        first = pl.col("service").ne_missing(pl.col("service").shift())
        lines = lines.with_columns(first=first, starts=True).with_columns(
            last=pl.col("first").shift(-1, fill_value=True)
        )
        # A header that the next header follows at once is a record as it stands.
        loose = _role.is_not_null()
        lines = update_where(lines, loose | loose.shift(-1), self._with_starts)
        lines = lines.with_columns(record=pl.when("starts").then("row").forward_fill())
        open_records = (
            [] if final else lines.filter("last", ~pl.col("service").is_in(closing))["record"].to_list()
        )
        held = lines["record"].is_in(open_records)
        self._held = as_read.filter(held)
        self._held_roles = lines.select("service", "row", "role").filter(held)
        self._check_size(self._held)
        records = self._folded(lines.filter(~held))
        return records.sort("row") if several else records

    def _with_roles(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Adds `role`, which is null on a header. A stamp alone before part of a traceback is no header."""
        stamp_only = [ENVELOPE, *(each.id for each in self._formats if each.lines == "stamp-only")]
        lines = lines.with_columns(role=pl.lit(None, pl.String))
        lines = update_where(lines, _format.is_null() | _format.is_in(stamp_only), self._roles)
        continuations = [each.id for each in self._formats if each.lines == "continuation"]
        as_body = methodcaller("with_columns", text=message(), header=pl.lit(""), role=pl.lit("indented"))
        return update_where(lines, _format.is_in(continuations), as_body)

    def _roles(self, lines: pl.DataFrame) -> pl.DataFrame:
        body = pl.coalesce(message(), _text)
        exits = [rule.pattern for rule in self._rules.detections if rule.ends_process]
        patterns = {
            "blank": r"^\s*$",
            "chain": tracebacks.CHAIN_LINE,
            "head": tracebacks.HEAD_LINE,
            "frame": tracebacks.FRAME_LINE,
            "opener": self._rules.any_hint("opener"),
            "exception": tracebacks.EXCEPTION_LINE,
            "indented": r"^(?:\s\s|\t|[│╰])",
            "error-label": union([*self._rules.hints("error-label"), *exits]),
        }
        roles = (
            pl.when(_text.str.contains(pattern)).then(pl.lit(role)) for role, pattern in patterns.items()
        )
        # The lines of tracebacks repeat.
        bodies = lines.select(text=body).unique().with_columns(role=pl.coalesce(*roles, pl.lit("other")))
        plain = _format.is_null() | _role.is_in([*_PARTS, "opener"])
        return lines.with_columns(role=body.replace_strict(bodies["text"], bodies["role"])).with_columns(
            role=pl.when(plain).then(_role),
            text=pl.when(plain).then(body).otherwise(_text),
            header=pl.when(~plain).then("header"),
        )

    def _with_starts(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Sets `starts`. An anchor is a line that surely starts a record; the lines after it are judged by it."""
        rules, columns = self._rules, lines.columns
        one_line = ["json", "logfmt", *(each.id for each in self._formats if each.lines == "one")]
        headed, opener = _role.is_null(), _role.eq_missing("opener")
        # Most lines here are those of tracebacks, so each pattern is tried only on the lines that it can be about.
        own_message = pl.when(headed).then(message())
        chat = is_chat(rules, own_message)
        is_raised = ~pl.col("level").is_in(QUIET_LEVELS).fill_null(True)
        announces = is_raised | own_message.str.contains(rules.any_hint("introducer"))
        # Where lines carry their arrival, what comes after a pause is not the rest of the record before it.
        arrival = pl.col("prefix_stamp").str.head(19).str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False)
        paused = (arrival.diff().dt.total_seconds() > _PAUSE_SECONDS) & _role.is_in(["head", "other"])
        head = pl.lit(
            lines.select_seq(
                pl.when(_text.str.contains("(most recent call ", literal=True)).then(_text)
            ).to_series()
        )
        lines = lines.with_columns(
            anchor=headed | opener | pl.col("first") | paused.fill_null(False),
            takes_lines=opener | (headed & ~_format.is_in(one_line)),
            chat=headed & chat,
            announces=opener | (headed & announces & ~chat),
            opens_trace=_role.is_in(["head", "frame"]).fill_null(False),
            stack_intro=head.str.contains(tracebacks.STACK_INTRO).fill_null(False),
            indented_head=_role.eq_missing("indented") & _text.str.contains(tracebacks.INDENTED_HEAD_LINE),
            holds_head=head.str.contains(r"Traceback \(most recent call last\)").fill_null(False),
            has_colon=_text.str.strip_chars_end().str.ends_with(":"),
        )

        def of_anchor(column: pl.Expr) -> pl.Expr:
            return pl.when("anchor").then(column).forward_fill()

        def earlier(flag: pl.Expr) -> pl.Expr:
            """Tells whether the flag was set on an earlier line since the anchor."""
            before = flag.cum_sum() - flag.cast(pl.UInt32)
            return before > of_anchor(before)

        # An error without a known header must not hide in the record before it. It is part of that record only
        # as chat text, or where an error's line ends in a colon, and never if it has a time of its own.
        is_error = of_anchor(pl.col("level").is_in(ERROR_LEVELS).fill_null(False)) | _role.shift().eq_missing(
            "exception"
        )
        quoted = of_anchor(pl.col("chat")) | (is_error & pl.col("has_colon").shift(fill_value=False))
        label = pl.when(_role == "error-label").then(_text)
        labelled = label.is_not_null() & (~quoted | label.str.contains(r"^.{0,60}[0-9]:[0-9]{2}"))
        # An exception's own line may speak of an exit.
        labelled &= ~(
            _role.shift().is_in(["frame", "indented"]) & label.str.contains(tracebacks.RAISED_LINE)
        ).fill_null(False)
        anchor = pl.col("anchor")
        lines = lines.with_columns(labelled=labelled).with_columns(anchor=anchor | pl.col("labelled"))
        # An indented traceback belongs to a header or a colon before it, or to the exception that quotes it.
        announced = pl.col("has_colon") | _role.eq_missing("exception")
        stands_alone = (
            pl.col("indented_head")
            & ~pl.when(_role.ne_missing("blank")).then(announced).forward_fill().shift(fill_value=False)
            & (earlier(pl.col("holds_head")) | ~of_anchor(pl.col("takes_lines")))
            & ~of_anchor(pl.col("chat"))
        )
        lines = lines.with_columns(anchor=anchor | _overflows())
        if lines["indented_head"].any():
            lines = lines.with_columns(anchor=anchor | stands_alone.fill_null(False))
        introduced = of_anchor(pl.col("labelled") | (pl.col("announces") & pl.col("takes_lines")))
        chained = pl.when(_role.ne_missing("blank")).then(_role.eq_missing("chain")).forward_fill().shift()
        if lines["text"].str.starts_with("billiard.").any():
            chained |= pl.concat_str(_text.shift(2), _text.shift()).str.contains(tracebacks.CELERY_WRAPPER)
        in_trace = earlier(pl.col("opens_trace") | pl.col("stack_intro"))
        in_text = of_anchor(pl.col("takes_lines")) | in_trace | earlier(_role.eq_missing("exception"))
        starts = (
            pl.when("anchor").then(True)
            .when(chained).then(False)
            .when(_role == "head").then(~introduced | earlier(pl.col("holds_head")))
            .when(_role == "frame").then(~introduced & ~in_trace)
            .when(_role == "exception").then(~introduced & ~in_trace & ~of_anchor(pl.col("chat")))
            .when(_role == "other").then(~in_text)
            .otherwise(False)
        )  # fmt: skip
        return lines.with_columns(starts=starts).select(columns)

    def _folded(self, lines: pl.DataFrame) -> pl.DataFrame:
        records = lines.filter("starts").with_columns(end_line="last_line")
        long = ~pl.col("starts") | ~pl.col("starts").shift(-1, fill_value=True)
        if records.height < lines.height:
            folded = (
                lines.filter(long)
                .group_by("record", maintain_order=True)
                .agg(
                    _text.str.join("\n"), end_line=pl.col("last_line").filter(_role.ne_missing("blank")).max()
                )
            )
            places = records["record"].is_in(folded["record"].implode()).arg_true()
            records = records.with_columns(
                records["text"].scatter(places, folded["text"].str.strip_chars_end("\n")),
                records["end_line"].scatter(places, folded["end_line"]),
            )
        for each in self._formats:
            if each.rewrite:
                text = _text
                for pattern, replacement in each.rewrite:
                    text = text.str.replace_all(pattern, replacement)
                records = update_where(records, _format == each.id, methodcaller("with_columns", text))
        records = lambda_tracebacks.with_last_line(records)
        blank = _role.eq_missing("blank") & (
            pl.col("end_line").is_null() | (pl.col("end_line") == pl.col("line"))
        )
        return (
            records.filter(~blank)
            .with_columns(pl.col("header").fill_null(""))
            .drop("first", "last", "starts", "record", "role", "last_line")
        )

    def _check_size(self, held: pl.DataFrame) -> None:
        if held["text"].str.len_bytes().cast(pl.Int64).sum() > MAX_RECORD_BYTES:
            problem = f"starts a record over the limit of {MAX_RECORD_BYTES // 2**20} MiB."
            raise FileError(self._name, held["line"][0], f"{problem} Add a rule for this log's format.")
