"""Redacts raw records and parses their exceptions and requests. This is costly, so a scan does it for few records."""

import polars as pl

from lbs.frames import group, message, top_line, update_where, with_fields
from lbs.normalize.folding import is_chat
from lbs.normalize.ids import with_ids
from lbs.normalize.tracebacks import with_exceptions
from lbs.rules.loader import terms
from lbs.rules.model import Rules, to_polars_regex
from lbs.secrets.columns import as_no_leak, leak_shapes
from lbs.secrets.redactor import Redactor
from lbs.tables import QUIET_LEVELS
from lbs.threads import keeping_patterns

_TEXTS, _NAMES = ("text", "fields"), ("logger", "service")
_BROWSER_REQUEST = (
    r"^(?:\S+ +)?(?:WebSocket connection to |Access to \w+ at |(?:GET|POST|PUT|PATCH|DELETE) https?://)"
)


def enrich(raw_records: pl.DataFrame, rules: Rules, redactor: Redactor) -> pl.DataFrame:
    """Turns RAW_RECORDS into ENRICHED_RECORDS."""
    records = redacted(raw_records, redactor).with_columns(
        service=pl.col("service").replace("", None),
        secret_kinds=pl.lit([], pl.List(pl.String)),
    )
    text = with_fields(pl.col("text"))
    records = update_where(
        records,
        text.str.contains("[lbs-redacted:", literal=True),
        lambda rows: rows.with_columns(secret_kinds=leak_shapes(text)),
    )
    is_quiet = records["level"].is_in(QUIET_LEVELS)
    chat = is_chat(rules, pl.when(is_quiet).then("message")) if is_quiet.any() else False
    records = records.with_columns(chat=chat)
    return with_ids(_with_requests(with_exceptions(records), rules), rules)


def with_may_leak(raw_records: pl.DataFrame, redactor: Redactor) -> pl.DataFrame:
    """Adds `may_leak` unless it is there, because the search for secrets is the costliest of all."""
    if "may_leak" in raw_records:
        return raw_records
    return raw_records.with_columns(may_leak=may_leak(raw_records, redactor))


def may_leak(records: pl.DataFrame, redactor: Redactor, *, are_blanked: bool = False) -> pl.Series:
    # All are searched as one, because compiling the patterns is most of the work on a small frame.
    names = pl.concat(records[name].unique() for name in _NAMES)
    texts = [each for each in records.select(_TEXTS) if each.name == "text" or each.count()]
    found = redactor.may_hold_secret(pl.concat([*texts, names]), are_blanked=are_blanked)
    height, end = records.height, records.height * len(texts)
    leaks = found.head(height) | found.slice(end - height, height)
    if (leaked_names := names.filter(found.slice(end))).len():
        leaks |= records.select(pl.any_horizontal(pl.col(_NAMES).is_in(leaked_names.implode()))).to_series()
    return leaks.fill_null(False)


def redacted(raw_records: pl.DataFrame, redactor: Redactor) -> pl.DataFrame:
    """Hides the secrets in all texts and names of the records."""
    source, may_leak = pl.col("source"), pl.col("may_leak")
    # What a browser sends with its own requests is hidden, but is no leak.
    own = (source == "network") | ((source == "console") & message().str.contains(_BROWSER_REQUEST))

    def as_leak(rows: pl.DataFrame) -> pl.DataFrame:
        return redactor.frame(rows, *_TEXTS, *_NAMES)

    def as_own(rows: pl.DataFrame) -> pl.DataFrame:
        return redactor.frame(rows, *_TEXTS, *_NAMES, is_leak=False).with_columns(as_no_leak(pl.col(_TEXTS)))

    records = with_may_leak(raw_records, redactor)
    if records["may_leak"].any():
        records = update_where(update_where(records, may_leak & ~own, as_leak), may_leak & own, as_own)
    return records.with_columns(message=message())


@keeping_patterns
def _with_requests(records: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Reads a request from the first line. Of each part, the first marker that finds it counts."""
    line, parts, any_marker = pl.col("line"), ("method", "status", "url"), rules.any_hint("request")
    rows = records.select("message", line=pl.when(~pl.col("chat")).then(top_line(pl.col("message"))))
    rows = rows.with_row_index().filter(line.str.contains(any_marker))
    if not rows["line"].equals(rows["message"]):
        rows = rows.filter(pl.col("message").str.contains(any_marker))
    found = {name: pl.Series(dtype=pl.String).clear(records.height) for name in parts}
    for pattern in rules.hints("request"):
        if rows.is_empty():
            break
        fitting = rows.filter(line.str.contains(to_polars_regex(pattern)))
        if fitting.is_empty():
            continue
        groups, places = (
            pl.lit(fitting["line"].str.extract_groups(to_polars_regex(pattern))),
            fitting["index"],
        )
        for name, values in found.items():
            new = pl.select(pl.coalesce(values[places], group(groups, pattern, name))).to_series()
            values.scatter(places, new)
        rows = rows.filter(pl.any_horizontal(values.is_null()[rows["index"]] for values in found.values()))
    records = records.with_columns(
        http_method=found["method"],
        http_status=found["status"].cast(pl.Int64, strict=False),
        url=found["url"],
    )
    return update_where(records, pl.col("fields").is_not_null(), _with_request_fields)


def _with_request_fields(records: pl.DataFrame) -> pl.DataFrame:
    """Reads a request from JSON fields. A status needs a path or a method beside it, and a bare `code` a method."""
    term = terms()
    fields = pl.col("fields")

    def field(names: str, value: str) -> pl.Expr:
        return fields.str.extract(to_polars_regex(rf'"(?:{names})":"?{value}'))

    def worst_status(names: str, among: pl.Expr) -> pl.Expr:
        # A status may be typed as 500, 500.0, "500" or "500 Internal Server Error".
        pair = to_polars_regex(rf'"(?:{names})":"? *({term["status"]})(?:\.0+)?["}}, ]')
        return among.str.extract_all(pair).list.eval(pl.element().str.extract(pair).cast(pl.Int64)).list.max()

    line = rf"(?:{term['method']}) (/[^\s\x22]*)"
    url = pl.coalesce(field(term["path_name"], r'((?:/|https?://)[^"]*)"'), field("request", line))
    method = field(f"{term['method_name']}|request", rf'({term["method"]})[" ]')
    # The record's own status outranks one in a nested object, such as a cache's.
    outer = fields.str.replace_all(r'":\{[^{}]*\}', '":null')
    named = pl.coalesce(worst_status(term["status_name"], among) for among in (outer, fields))
    status = pl.coalesce(
        pl.when(url.is_not_null() | method.is_not_null()).then(named),
        pl.when(method.is_not_null()).then(worst_status("code", fields)),
    )
    return records.with_columns(
        http_method=pl.coalesce("http_method", method),
        http_status=pl.max_horizontal("http_status", status),
        url=pl.coalesce("url", url),
    )
