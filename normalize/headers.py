"""Takes each line apart: colour codes, container prefixes, and the header that starts a record."""

import polars as pl

from lbs.normalize import structured
from lbs.rules.model import Format, Prefix, Rules, native, union
from lbs.tables import amend, group

# Colour and cursor codes, also as JSON and journald spell them, and a BOM left by joining files.
ESCAPES = r"(?:\x1b|\\u001[bB]|#033)\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00\x{feff}]"
_MAX_PREFIXES = 4
_LEVELS = {
    "debug": ["debug", "dbug", "trace", "verbose", "d "],
    "info": ["info", "information", "notice", "success", "log", "i "],
    "warning": ["warning", "warn", "w ", "⚠"],
    "error": ["error", "erro", "err", "exception", "severe", "assert", "e ", "⨯"],
    "critical": ["critical", "crit", "fatal", "panic", "alert", "emergency", "c "],
}
_LEVEL_OF = {spelling: level for level, spellings in _LEVELS.items() for spelling in spellings}
_text = pl.col("text")
_HEADER = ("format", "header", "stamp", "level", "logger", "fields")


def parse_lines(lines: pl.DataFrame, rules: Rules, source: str) -> pl.DataFrame:
    """Adds `service`, `prefix_stamp` and the _HEADER columns. `format` is null on a line without a header."""
    formats = [each for each in rules.formats if not each.sources or source in each.sources]
    lines = lines.with_columns(
        _text.str.replace_all(ESCAPES, ""),
        service=pl.lit(""),
        **dict.fromkeys(("prefix_stamp", *_HEADER), pl.lit(None, pl.String)),
    )
    lines = _split_glued(lines, formats)
    for _ in range(_MAX_PREFIXES):
        lines, before = _peel(lines, rules.prefixes, formats), lines
        if lines is before:
            break
    lines = _match_formats(lines, formats)
    lines = amend(lines, pl.col("format").is_null() | (pl.col("format") == "stamp"), structured.parse)
    return lines.with_columns(_normal_level(lines["level"]))


def _split_glued(lines: pl.DataFrame, formats: list[Format]) -> pl.DataFrame:
    """A lone CR, or a writer that lost its newline, puts two records on one line. Both keep its number."""
    glued = union([each.glued for each in formats if each.glued])
    split = _text.str.replace_all(rf"([^\s'\x22`:：])({glued})", "${1}\r${2}").str.strip_chars_end("\r")
    return amend(
        lines,
        _text.str.contains("\r", literal=True) | _text.str.slice(1).str.contains(glued),
        lambda rows: rows.with_columns(split.str.split("\r")).explode("text"),
    )


def _peel(lines: pl.DataFrame, prefixes: list[Prefix], formats: list[Format]) -> pl.DataFrame:
    """Takes one prefix off each line. Returns the same frame if no line has one."""
    candidate = _text.str.contains(union([*(each.pattern for each in prefixes), structured.DOCKER_LINE]))
    if not lines.select(candidate.any()).item():
        return lines
    peeled = amend(lines, _text.str.contains(structured.DOCKER_LINE), structured.unwrap_docker)
    for prefix in prefixes:
        found = _text.str.contains(native(prefix.pattern))
        if prefix.unless:
            found &= ~_text.str.contains(native(prefix.unless))
        peeled = amend(peeled, found, lambda rows, prefix=prefix: _without(rows, prefix))  # type: ignore[misc]
    return (
        peeled
        if peeled is lines
        else _split_glued(peeled.with_columns(_text.str.replace_all(ESCAPES, "")), formats)
    )


def _without(rows: pl.DataFrame, prefix: Prefix) -> pl.DataFrame:
    groups = pl.col("groups")
    return (
        rows.with_columns(groups=_text.str.extract_groups(native(f"(?P<whole>{prefix.pattern})")))
        .with_columns(
            text=_text.str.strip_prefix(groups.struct.field("whole")),
            service=pl.concat_str(
                "service", group(groups, prefix.pattern, "service"), separator=" ", ignore_nulls=True
            ).str.strip_chars(),
            prefix_stamp=pl.coalesce(group(groups, prefix.pattern, "stamp"), "prefix_stamp"),
        )
        .drop("groups")
    )


def _match_formats(lines: pl.DataFrame, formats: list[Format]) -> pl.DataFrame:
    rest, done = lines.with_row_index("row"), []
    for each in formats:
        matched = rest["text"].str.contains(native(each.pattern))
        if matched.any():
            done.append(_with_header(rest.filter(matched), each))
            rest = rest.filter(~matched)
        if rest.is_empty():
            break
    return pl.concat([*done, rest]).sort("row").drop("row")


def _with_header(rows: pl.DataFrame, each: Format) -> pl.DataFrame:
    groups = pl.col("groups")
    header = groups.struct.field("whole")
    if "(?P<message" in each.pattern:
        header = header.str.strip_suffix(group(groups, each.pattern, "message").fill_null(""))
    return (
        rows.with_columns(groups=_text.str.extract_groups(native(f"(?P<whole>{each.pattern})")))
        .with_columns(
            format=pl.lit(each.id),
            header=header,
            **{name: group(groups, each.pattern, name) for name in ("stamp", "level", "logger")},
        )
        .drop("groups")
    )


def _normal_level(levels: pl.Series) -> pl.Expr:
    seen = {
        spelling: _LEVEL_OF.get(spelling.lower()) or _LEVEL_OF.get(spelling.lower().strip())
        for spelling in levels.drop_nulls().unique()
    }
    return pl.col("level").replace_strict(seen, default=None, return_dtype=pl.String)
