"""Makes one incident of all the events in which one dependency could not be reached."""

import polars as pl

from lbs.classify.fingerprints import fingerprint, masked
from lbs.classify.severity import Rank
from lbs.frames import group, map_distinct
from lbs.results import FAILING, Breakage
from lbs.rules.loader import terms
from lbs.rules.model import Rules, to_polars_regex

MAX_BREAKAGES = 20
# A short fingerprint that is stored with a traceback would be taken for one of an earlier release.
_SUFFIX = "-00000000"
_WHILE_HANDLING = "During handling of the above exception"
_text, _outage, _address = pl.col("text"), pl.col("outage"), pl.col("address")
_dependency, _severity, _what = pl.col("dependency"), pl.col("severity"), pl.col("what")


def with_outages(events: pl.DataFrame, hits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Adds `unreached`, which names the dependency, and the fingerprint `outage`, which also becomes an alias."""
    rows = hits.filter(
        pl.col("kind") != "secret_leak", pl.col("breach").is_null(), pl.col("rank") < Rank.REMARK
    )
    exception = pl.concat_str("exception_type", "exception_message", separator=": ")
    # An exception that is raised while a lost connection is handled is a fault of its own.
    head = pl.col("message_head")
    causes = pl.when(~head.str.contains(_WHILE_HANDLING, literal=True)).then(
        pl.concat_str("root_cause", head, separator="\n", ignore_nulls=True)
    )
    text = pl.concat_str(exception, causes, separator="\n", ignore_nulls=True)
    rows = rows.select("event", "file", "moment", text=text)
    markers = "|".join(map(rules.any_hint, ("outage", "refused-address", "lost-connection")))
    if (rows := rows.filter(rows["text"].str.contains(markers))).is_empty():
        return events.with_columns(**dict.fromkeys(("outage", "unreached"), pl.lit(None, pl.String)))
    found = (
        map_distinct(rows, ["text"], lambda texts: _unreached(texts, rules))
        .group_by("event")
        .agg(pl.col("moment", "file").min(), pl.col("dependency", "address").drop_nulls().first())
        .sort("moment", "event")
        # One message names the dependency, another its address, and a third both.
        .with_columns(
            _dependency.fill_null(
                pl.when(_address.is_not_null()).then(_dependency.drop_nulls().first().over("address"))
            )
        )
        .with_columns(
            _address.fill_null(
                pl.when(_dependency.is_not_null()).then(
                    _address.backward_fill().forward_fill().over("dependency")
                )
            )
        )
    )
    # A port may change from run to run, so it is left out where the name is enough.
    name_is_enough = _dependency.is_not_null() & (_address.n_unique().over("dependency") == 1)
    name = pl.concat_str(
        _dependency, pl.when(~name_is_enough).then(_address), separator=" at ", ignore_nulls=True
    )
    # A message that only says that a connection was lost is followed by one that says to what.
    found = found.with_columns(unreached=name.replace("", None)).select(
        "event", unreached=pl.col("unreached").backward_fill().over("file")
    )
    digests = {
        each: fingerprint(f"outage|{each}") + _SUFFIX for each in found["unreached"].drop_nulls().unique()
    }
    found = found.with_columns(
        outage=pl.col("unreached").replace_strict(digests, default=None, return_dtype=pl.String)
    )
    events = events.join(found, "event", how="left", maintain_order="left")
    return events.with_columns(aliases=pl.concat_list("aliases", "outage").list.drop_nulls())


def _unreached(texts: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Returns the name and the address of what each text says could not be reached."""
    names = (
        pl.when(_text.str.contains(to_polars_regex(each.pattern))).then(pl.lit(each.dependency))
        for each in rules.markers
        if each.role == "outage"
    )
    addresses = map(_address_in, rules.hints("refused-address"))
    return texts.select(dependency=pl.coalesce(names), address=pl.coalesce(addresses))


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
        pl.col("first_line").first(),
    )
    rows = (
        hits.join(merged_events.select("event"), "event", how="semi", maintain_order="left")
        .group_by("group", "event")
        .agg(service=pl.col("service_name").first(), what=what)
        .group_by("group", "service", like=masked(_what))
        .agg(
            pl.len(), what=pl.when(_what.n_unique() == 1).then(_what.first()).otherwise(masked(_what.first()))
        )
        .select("group", "service", "what", "len")
        .sort("len", "service", "what", descending=[True, False, False])
        .filter(pl.int_range(pl.len()).over("group") < MAX_BREAKAGES)
    )
    found: dict[int, list[Breakage]] = {}
    for number, *breakage in rows.iter_rows():
        found.setdefault(number, []).append(Breakage(*breakage))
    return found
