"""Keeps a traceback with the service of its record, where only the record's first line names one."""

import polars as pl

_BELOW_A_HEADER = ["blank", "chain", "head", "frame", "exception", "indented"]
_service, _above = pl.col("service"), pl.col("above")


class ServiceKeeper:
    """A header may start with a name that looks like a prefix. The lines below it then lack that name."""

    def __init__(self) -> None:
        self._last = ""

    def fill(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Takes each block's lines in the file's order, with their `role`."""
        if not self._last and not (lines["service"] != "").any():
            return lines
        continues = pl.col("role").is_in(_BELOW_A_HEADER).fill_null(False)
        above = pl.when(~continues).then(_service).forward_fill().fill_null(self._last)
        lines = lines.with_columns(above=above)
        self._last = lines["above"][-1] if lines.height else self._last
        lacks_name = continues & ((_service == "") | _above.str.starts_with(_service + " "))
        return lines.with_columns(service=pl.when(lacks_name).then(_above).otherwise(_service)).drop("above")
