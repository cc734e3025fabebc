"""Polars expressions and frame operations that several stages need."""

import re
from collections.abc import Callable, Sequence

import polars as pl

_HUGE_BYTES = 2**20
_FEW_ROWS = 100


def message() -> pl.Expr:
    """Returns a line's or a record's text without its header."""
    return pl.col("text").str.strip_prefix(pl.col("header"))


def lines_in(data: bytes) -> pl.DataFrame:
    """Splits UTF-8 into a column `text`."""
    if data.startswith((b"x", b"\x1f", b"(")):  # Polars may take such a start for that of compressed data.
        return pl.read_lines(b"\n" + data, name="text").slice(1)
    return pl.read_lines(data, name="text")


def with_fields(text: pl.Expr) -> pl.Expr:
    """Appends a structured record's other keys to the text, so that they are searched too."""
    return pl.coalesce(
        pl.concat_str(pl.when(pl.col("fields").is_not_null()).then(text), "fields", separator="\n"), text
    )


def top_line(text: pl.Expr) -> pl.Expr:
    """Returns the text up to its first line break."""
    return text.str.split_exact("\n", 0).struct.field("field_0")


def nth_of(*keys: str | pl.Expr) -> pl.Expr:
    """Numbers the rows that have equal keys, from 0. Counting `over` many small groups is far slower."""
    columns = (pl.col(each) if isinstance(each, str) else each for each in keys)
    key = pl.struct(each.alias(str(number)) for number, each in enumerate(columns)).hash()
    return (key.rank("ordinal") - key.rank("min")).cast(pl.Int64)


def group(groups: pl.Expr, pattern: str, name: str) -> pl.Expr:
    """Picks a named group from the result of `extract_groups`. Alternatives may repeat it as name_2, name_3."""
    names = re.findall(rf"\(\?P<({name}(?:_\d)?)>", pattern)
    return pl.coalesce(groups.struct.field(each) for each in names) if names else pl.lit(None, pl.String)


def comparable(id: pl.Expr) -> pl.Expr:
    """Spells a hexadecimal id one way: in lower case, without a UUID's dashes or a leading 0x. Others stay."""
    is_hex = id.str.contains(
        r"^(?:0x)?[[:xdigit:]]{8,}$|^[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$"
    )
    plain = id.str.to_lowercase().str.strip_prefix("0x").str.replace_all("-", "", literal=True)
    return pl.when(is_hex).then(plain).otherwise(id)


def holds_any(text: pl.Expr, pieces: Sequence[str]) -> pl.Expr:
    """Tells whether the text holds one of the pieces, in any case."""
    cased = [piece for piece in pieces if any(not c.isascii() and c.lower() != c.upper() for c in piece)]
    found = text.str.contains_any(list(pieces), ascii_case_insensitive=True) if pieces else pl.lit(False)
    return found | text.str.contains("(?i)" + "|".join(map(pl.escape_regex, cased))) if cased else found


def update_where(
    frame: pl.DataFrame, where: pl.Expr, change: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """Changes only some rows, so that the rest cost nothing.

    `change` must keep their number and order. New columns are null in the other rows.
    """
    chosen = frame.with_columns_seq(chosen=where.fill_null(False))["chosen"]
    if not chosen.any():
        return frame
    if chosen.all():
        return change(frame)
    rows, places = padded(frame, chosen), chosen.arg_true()

    def merged(new: pl.Series) -> pl.Series:
        old = frame[new.name].clone() if new.name in frame else new.clear(frame.height)
        if new.dtype.is_nested():
            order = pl.int_range(frame.height, eager=True)
            return old.append(new)[order.scatter(places, pl.int_range(new.len(), eager=True) + frame.height)]
        return old.scatter(places, new)

    return frame.with_columns(
        merged(new.head(places.len()))
        for new in change(rows)
        if new.name not in rows or not new.equals(rows[new.name])
    )


def map_distinct(
    frame: pl.DataFrame, inputs: Sequence[str], work: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """Adds the columns that `work` makes of the inputs. Faults repeat, so it sees each distinct row once."""
    if frame.height < _FEW_ROWS:
        return frame.with_columns(work(frame.select(inputs)))
    # Grouping by the texts themselves would copy them.
    rows = frame.select(inputs)
    keys = rows.select_seq(pl.all().hash()).hash_rows()
    is_first = keys.is_first_distinct()
    distinct = keys.filter(is_first)
    numbers = keys.replace_strict(distinct, pl.int_range(distinct.len(), eager=True))
    return frame.with_columns(work(padded(rows, is_first))[numbers])


def of_each_writer(value: pl.Expr, raw_records: pl.DataFrame) -> pl.Expr:
    """Computes the value apart for each file and service. The records of a file must stand together."""
    paths = raw_records["path"]
    keys = ["path"] * (paths.first() != paths.last()) + ["service"] * (raw_records["service"].n_unique() > 1)
    return value.over(keys) if keys else value


def padded(frame: pl.DataFrame, chosen: pl.Series | None = None) -> pl.DataFrame:
    """Returns the chosen rows, or all.

    Polars copies a lone row's texts at every step, so a huge one gets an empty row after it.
    """
    if (frame.height if chosen is None else chosen.sum()) != 1:
        return frame if chosen is None else frame.filter(chosen)
    twice = frame[[0 if chosen is None else chosen.arg_true().item()] * 2]
    if twice.estimated_size() < _HUGE_BYTES:
        return twice.head(1)
    return twice.with_columns(
        each.scatter(1, "") for each in twice if each.dtype == pl.String and not each.has_nulls()
    )


def compacted(frame: pl.DataFrame) -> pl.DataFrame:
    """Copies the texts, because one that was filtered or cut keeps its whole block in memory."""
    return frame.with_columns(pl.col(pl.String) + "")
