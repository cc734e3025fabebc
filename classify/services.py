"""Names the service that wrote each hit."""

import re
from pathlib import PurePath

import polars as pl

from lbs.classify.policy import LogName, Policy

BROWSER = "browser"
_STREAM = re.compile(r" ?std(?:out|err)$")
_REPLICA = re.compile(r"^\d+\||(?:[-_.]\d+|\[\d+\])$")
# Kubernetes makes up names from these characters. A lone suffix needs a digit, to tell it from `-https`.
_MADE_UP = "[b-df-hj-np-tv-xz24-9]"
_POD_HASH = re.compile(rf"-{_MADE_UP}{{6,10}}-{_MADE_UP}{{5}}$|-(?=[a-z]*\d){_MADE_UP}{{5}}$")
# kubectl writes pod/POD/CONTAINER, and stern POD CONTAINER.
_POD = re.compile(r"pod/([^/]+)/.+|(\S+) \S+")

_WRITER = pl.concat_str("source", "path", pl.col("service").fill_null(""), separator="\0")


def with_service_names(hits: pl.DataFrame, policy: Policy) -> pl.DataFrame:
    """Adds `service_name`. The replicas of a service have one name."""
    shown = {writer: names[0] for writer, names in _names_by_writer(hits, policy).items()}
    return hits.with_columns(service_name=_WRITER.replace_strict(shown, return_dtype=pl.String))


def is_written_by(service: str, hits: pl.DataFrame, policy: Policy) -> pl.Expr:
    """Tells whether a hit's service goes by this name: the one in reports, or that of one replica."""
    return _WRITER.is_in([each for each, names in _names_by_writer(hits, policy).items() if service in names])


def _names_by_writer(hits: pl.DataFrame, policy: Policy) -> dict[str, list[str]]:
    names = {}
    for writer in hits.select(_WRITER.unique()).to_series():
        source, path, prefix = writer.split("\0", 2)
        log = policy.log_names.get(path) or LogName(None, PurePath(path).stem)
        names[writer] = _names(source, path, _STREAM.sub("", prefix), log)
    return names


def _names(source: str, path: str, prefix: str, log: LogName) -> list[str]:
    """Returns what a service may be called. Reports use the first."""
    by_prefix = [_without_replica(prefix), _REPLICA.sub("", prefix), prefix] if prefix else []
    if log.given:
        return [log.given, *by_prefix]
    file = PurePath(path)
    own = by_prefix or [log.stem, file.name.partition(".")[0], file.stem]
    return [BROWSER, *own] if source in ("console", "network") else own


def _without_replica(prefix: str) -> str:
    pod = _POD.fullmatch(prefix)
    if pod and (pod[1] or _POD_HASH.search(pod[2])):
        prefix = pod[1] or pod[2]
    return (_POD_HASH if _POD_HASH.search(prefix) else _REPLICA).sub("", prefix) or prefix
