"""Makes one incident of all the events in which one dependency could not be reached."""

import polars as pl

from lbs.classify.fingerprints import fingerprint
from lbs.classify.severity import Rank
from lbs.frames import group, map_distinct
from lbs.results import FAILING, Breakage
from lbs.rules.loader import terms
from lbs.rules.model import Rules, to_polars_regex

MAX_BREAKAGES = 20
_TEXTS = ("exception_type", "exception_message", "root_cause", "message_head")
_text, _outage, _address = pl.col("text"), pl.col("outage"), pl.col("address")
_dependency, _severity = pl.col("dependency"), pl.col("severity")


def with_outages(events: pl.DataFrame, hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Adds `outage`, the fingerprint that the event shares with the others of its outage, and makes it an alias."""
    rows = hits.filter(
        pl.col("kind") != "secret_leak", pl.col("breach").is_null(), pl.col("rank") < Rank.REMARK
    )
    text = pl.concat_str(
        pl.concat_str(_TEXTS[:2], separator=": "), *_TEXTS[2:], separator="\n", ignore_nulls=True
    )
    found = map_distinct(
        rows.select("event", "moment", text=text), ["text"], lambda each: _unreached(each, rules)
    )
    found = found.filter(_dependency.is_not_null() | _address.is_not_null())
    if found.is_empty():
        return events.with_columns(outage=pl.lit(None, pl.String))
    found = found.group_by("event").agg(
        pl.col("moment").min(), pl.col("dependency", "address").drop_nulls().first()
    )
    # One message names the dependency, another its address, and a third both.
    found = found.sort("moment", "event").with_columns(
        _dependency.fill_null(_dependency.drop_nulls().first().over("address"))
    )
    found = found.with_columns(_address.fill_null(_address.backward_fill().forward_fill().over("dependency")))
    # A port may change from run to run, so it is left out where the name is enough.
    name_is_enough = _dependency.is_not_null() & (_address.n_unique().over("dependency") == 1)
    identity = pl.concat_str(
        pl.lit("outage"),
        _dependency,
        pl.when(~name_is_enough).then(_address),
        separator="|",
        ignore_nulls=True,
    )
    found = found.select("event", outage=identity)
    digests = {each: fingerprint(each) for each in found["outage"].unique()}
    events = events.join(
        found.with_columns(_outage.replace(digests)), "event", how="left", maintain_order="left"
    )
    return events.with_columns(aliases=pl.concat_list("aliases", "outage").list.drop_nulls())


def _unreached(texts: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Returns the name and the address of what each text says could not be reached."""
    columns = dict.fromkeys(("dependency", "address"), pl.lit(None, pl.String))
    any_marker = f"{rules.any_hint('outage')}|{rules.any_hint('refused-address')}"
    if texts["text"].str.contains(any_marker).any():
        named = (
            pl.when(_text.str.contains(to_polars_regex(each.pattern))).then(pl.lit(each.id))
            for each in rules.markers
            if each.role == "outage"
        )
        addresses = map(_address_in, rules.hints("refused-address"))
        columns = {"dependency": pl.coalesce(named), "address": pl.coalesce(addresses)}
    return texts.with_columns(**columns).drop("text")


def _address_in(pattern: str) -> pl.Expr:
    groups = _text.str.extract_groups(to_polars_regex(pattern))
    this_machine = to_polars_regex(f"^(?:{terms()['this_machine']}|::1)$")
    host = group(groups, pattern, "host").str.replace(this_machine, "localhost")
    return pl.concat_str(host, group(groups, pattern, "port"), separator=":")


def merged(events: pl.DataFrame) -> pl.DataFrame:
    """Gives the events of an outage its fingerprint, if they have several. Declarations must be applied before.

    An outage that fails takes its warnings with it, such as a worker's tries at connecting again.
    """
    if events["outage"].null_count() == events.height:
        return events
    is_open = _outage.is_not_null() & _severity.is_in([*FAILING, "warning"])
    worst = _severity.sort_by("rank").first().over("outage", is_open)
    events = events.with_columns(severity=pl.when(is_open).then(worst).otherwise(_severity))
    own = pl.col("fingerprint")
    is_merged = _outage.is_not_null() & (own.n_unique().over("outage", "severity") > 1)
    return events.with_columns(
        fingerprint=pl.when(is_merged).then(_outage).otherwise(own),
        aliases=pl.when(is_merged).then(pl.concat_list(own)).otherwise("aliases"),
    )


def breakages(hits: pl.DataFrame, events: pl.DataFrame) -> dict[int, list[Breakage]]:
    """Lists what each merged outage broke, by the number of its incident. The first hit of an event leads it."""
    merged_events = events.filter(pl.col("fingerprint") == _outage, pl.col("group").is_not_null())
    if merged_events.is_empty():
        return {}
    request = pl.concat_str("http_method", "route", separator=" ")
    what = pl.coalesce(
        request.drop_nulls().first(),
        pl.col("route").drop_nulls().first(),
        pl.col("location").first(),
        pl.col("template").first(),
    )
    rows = (
        hits.join(merged_events.select("event"), "event", how="semi", maintain_order="left")
        .group_by("group", "event")
        .agg(service=pl.col("service_name").first(), what=what)
        .group_by("group", "service", "what")
        .len()
        .sort("len", "service", "what", descending=[True, False, False])
        .filter(pl.int_range(pl.len()).over("group") < MAX_BREAKAGES)
    )
    found: dict[int, list[Breakage]] = {}
    for number, *breakage in rows.iter_rows():
        found.setdefault(number, []).append(Breakage(*breakage))
    return found
