"""Names the service that wrote each hit."""

import re
from pathlib import PurePath

import polars as pl

from lbs.classify.policy import Policy


def with_service_names(hits: pl.DataFrame, policy: Policy) -> pl.DataFrame:
    """Adds `service_name`. The replicas of a service have one name."""
    writer = pl.concat_str("path", pl.col("service").fill_null(""), separator="\n")
    names = {each: _name(*each.rsplit("\n", 1)) for each in hits.select(writer.unique()).to_series()}
    return hits.with_columns(service_name=writer.replace_strict(names, return_dtype=pl.String))


def _name(path: str, prefix: str) -> str:
    if prefix := re.sub(r" ?std(?:out|err)$", "", prefix):
        return re.sub(r"^\d+\||(?:[-_.]\d+|\[\d+\])$", "", prefix)
    name = PurePath(path).name
    captured = re.fullmatch(r"[a-z]+-(.+)\.captured\.log", name)
    return captured[1] if captured else name.partition(".")[0]
