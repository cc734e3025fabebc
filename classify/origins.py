"""Tells the backend's refused requests from those of another origin."""

import polars as pl
from lbs.rules.loader import load


def listening_ports(records: pl.DataFrame) -> list[str]:
    ports = pl.coalesce(pl.col("message").str.extract(rule["pattern"]) for rule in load("origins"))
    return records.select(ports).to_series().drop_nulls().to_list()


def spare_other_origins(hits: pl.DataFrame, backend_ports: list[str]) -> pl.DataFrame:
    """While the backend's port is unknown, every refused request may be its own."""
    if not backend_ports:
        return hits
    port = pl.col("message").str.extract(r"://[\w.]+:(\d+).*ERR_CONNECTION_REFUSED")
    other = (pl.col("kind") == "backend_unreachable") & ~port.is_in(backend_ports)
    return hits.with_columns(
        kind=pl.when(other).then(pl.lit("optional_service_failure")).otherwise("kind"),
        severity=pl.when(other).then(pl.lit("warning")).otherwise("severity"),
    )
