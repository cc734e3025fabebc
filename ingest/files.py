"""A log file as a table of lines."""

from pathlib import Path

import polars as pl
import webencodings
from lbs.errors import LbsError

MAX_MEGABYTES = 50


def read_lines(path: Path) -> pl.DataFrame:
    limit = MAX_MEGABYTES * 2**20
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise LbsError(f"{error.strerror}. Check the path.") from error
    if len(data) > limit:
        raise LbsError(f"The log is over {MAX_MEGABYTES} MB. Split it and scan each part.")
    text, _ = webencodings.decode(data, "utf-8")
    return pl.DataFrame({"text": text.split("\n")}).with_row_index("line", offset=1)
