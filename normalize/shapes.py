"""A text's shape is the text with every digit as 0. Logs repeat, so costly work is done once for each shape."""

import polars as pl

_DIGITS_AS_ZERO = bytes.maketrans(b"123456789\r", b"000000000 ")


def shapes_of(lines: pl.Series) -> pl.Series:
    """Returns a number that lines of one shape share. No line may be null or hold a line break."""
    if lines.is_empty():
        return pl.Series(dtype=pl.UInt64)
    joined: bytes = lines.str.join("\n").cast(pl.Binary).item() + b"\n"
    return pl.read_lines(joined.translate(_DIGITS_AS_ZERO)).to_series().hash()
