"""Exports one table of the store as a parquet or CSV file."""

from pathlib import Path

import polars as pl

from lbs.errors import FileError
from lbs.files import replacing
from lbs.secrets.redactor import Redactor

# The start of a formula. A spreadsheet that splits at semicolons or tabs may find one in the middle of a text.
_FORMULA = r"""(^|[;\t\r\n])([\s"]*[=+\-@＝＋－＠])"""
_LOG_TEXTS = (
    "title",
    "root_cause",
    "text",
    "message",
    "template",
    "value",
    "exception_message",
    "url",
    "fields",
)
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def export(rows: pl.LazyFrame, path: Path, redactor: Redactor) -> None:
    rows = _redacted(rows, redactor)
    kind = path.suffix.lower()
    if kind not in (".parquet", ".csv"):
        raise FileError(path, None, "has no extension that says its format. End it in .parquet or .csv.")
    with replacing(path) as scratch, scratch.open("wb") as file:
        try:
            if kind == ".csv":
                # The BOM makes Excel read UTF-8.
                _for_spreadsheets(rows).sink_csv(file, include_bom=True)
            else:
                rows.sink_parquet(file)
        except pl.exceptions.PolarsError as error:
            raise FileError(path, None, f"was not written: {error}") from error


def _redacted(rows: pl.LazyFrame, redactor: Redactor) -> pl.LazyFrame:
    """Redacts the log texts again, since a run may have been saved before lbs knew one of its secrets."""

    def clean(texts: pl.Expr) -> pl.Expr:
        return texts.map_batches(redactor.column, pl.String, is_elementwise=True)

    schema = rows.collect_schema()
    return rows.with_columns(
        *(clean(pl.col(name)) for name in _LOG_TEXTS if name in schema),
        *(pl.col(name).list.eval(clean(pl.element())) for name in ("reasons", "tests") if name in schema),
    )


def _for_spreadsheets(rows: pl.LazyFrame) -> pl.LazyFrame:
    flat = []
    for name, kind in rows.collect_schema().items():
        column = pl.col(name)
        if isinstance(kind, pl.List):
            if isinstance(kind.inner, pl.Struct):
                parts = [pl.element().struct.field(field.name) for field in kind.inner.fields]
                column = column.list.eval(pl.concat_str(parts, separator="="))
            column = column.list.join(", ")
        flat.append(column)
    text = pl.col(pl.String).str.replace_all(_CONTROLS, " ")
    return rows.select(flat).with_columns(text.str.replace_all(_FORMULA, "${1}'${2}"))
