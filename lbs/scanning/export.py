"""Converts the records table to Arrow and to parquet."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from lbs.files import replacing
from lbs.tables import RECORDS, RECORDS_VERSION

_ARROW_TYPES = {
    pl.String: pa.string(),
    pl.Int64: pa.int64(),
    pl.Boolean: pa.bool_(),
    pl.Datetime: pa.timestamp("us", "UTC"),
    pl.List: pa.list_(pa.string()),
}
SCHEMA = pa.schema(
    [(name, _ARROW_TYPES[type(kind)]) for name, kind in RECORDS.items()],
    metadata={"schema_version": str(RECORDS_VERSION)},
)


def to_table(blocks: Iterable[pl.DataFrame]) -> pa.Table:
    return pa.concat_tables([SCHEMA.empty_table(), *(block.to_arrow().cast(SCHEMA) for block in blocks)])


def write_records(blocks: Iterable[pl.DataFrame], path: Path, logs: Iterable[Path | int]) -> None:
    with replacing(path, logs) as scratch, pq.ParquetWriter(scratch, SCHEMA, compression="zstd") as writer:
        for block in blocks:
            writer.write_table(block.to_arrow().cast(SCHEMA))
