"""Takes each line apart: colour codes, container prefixes, and the header that starts a record."""

from dataclasses import replace
from functools import partial

import polars as pl

from lbs.frames import group, update_where
from lbs.normalize import envelopes, structured
from lbs.normalize.header_fields import MAX_HEADER_CHARACTERS
from lbs.normalize.layout import ESCAPE_START, Layout
from lbs.normalize.learned_headers import Spans, header_spans, learn_formats
from lbs.normalize.learned_prefixes import learn_prefix
from lbs.normalize.levels import LEVEL_OF
from lbs.rules.loader import expand_terms
from lbs.rules.model import Format, Prefix, Rules, to_polars_regex, union
from lbs.threads import keeping_patterns

# Colour and cursor codes, also as JSON and journald spell them, and a BOM left by joining files.
ESCAPES = r"(?:\x1b|\\u001[bB]|#033)\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00\x{feff}]"
_MAX_PREFIXES = 4
_SAMPLE = 100
_SAMPLED_SHAPES = 150
_MAX_LEARNED_PREFIXES = 3
LINE_BY_LINE = "learned"
_text = pl.col("text")
_HEADER = ("format", "header", "stamp", "level", "logger", "fields")


def parse_lines(lines: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Adds `service`, `prefix_stamp` and the _HEADER columns. `format` is null on a line without a header."""
    lines = _with_declared_headers(_without_prefixes(lines, layout), layout)
    stamp_only = [each for each in (*layout.learned, *layout.declared) if _is_fallback(each)]
    steps = (
        partial(_match_formats, formats=[each for each in layout.learned if not _is_fallback(each)]),
        partial(_line_by_line, layout=layout),
        partial(_match_formats, formats=stamp_only),
    )
    for step in steps:
        lines = update_where(lines, pl.col("format").is_null(), step)
    after_stamp = pl.col("format").is_in([each.id for each in stamp_only])
    lines = update_where(lines, after_stamp, partial(structured.parse, source=layout.source))
    lines = envelopes.with_outer_values(lines)
    return lines.with_columns(_normal_level(lines["level"]))


@keeping_patterns
def learn_layout(sample: pl.DataFrame, rules: Rules, source: str) -> Layout:
    """Takes the first LINES of a file. A declared prefix or format wins, so its lines teach nothing."""
    layout = Layout(rules, source)
    if source == "network":
        return layout
    # Lines that differ only in their numbers teach the same.
    sample = sample.with_columns(_text.str.head(MAX_HEADER_CHARACTERS * 4))
    sample = sample.filter(_shape().is_first_distinct()).head(_SAMPLED_SHAPES * 4)
    while True:
        lines = _with_declared_headers(_without_prefixes(sample, layout), layout)
        texts = lines.filter(pl.col("format").is_null())["text"]
        number = len(layout.learned_prefixes) + 1
        is_open = 2 * texts.len() > lines.height and number <= _MAX_LEARNED_PREFIXES and source != "console"
        if not (prefix := learn_prefix(texts.head(_SAMPLED_SHAPES).to_list(), number) if is_open else None):
            break
        layout = replace(layout, learned_prefixes=(*layout.learned_prefixes, prefix))
    headed = texts.filter(texts.str.contains(_pattern("{level_word}|{any_stamp}|^\\[\\w\\]|^<\\d+>"))).head(
        _SAMPLED_SHAPES
    )
    formats = learn_formats(headed.to_list(), layout.starts_message, with_details=layout.has_details)
    return replace(layout, learned_formats=tuple(formats))


def _shape() -> pl.Expr:
    return _text.str.head(MAX_HEADER_CHARACTERS).str.replace_all("[0-9]", "0")


def _pattern(with_terms: str) -> str:
    return to_polars_regex(expand_terms(with_terms))


def _is_fallback(each: Format) -> bool:
    """A header with a level is tried before a stamp alone, unless a project declared that stamp."""
    return each.lines == "stamp-only" and not each.origin


def _without_prefixes(lines: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    lines = _cleaned(lines, layout.declared).with_columns(
        service=pl.lit(""),
        **dict.fromkeys(("prefix_stamp", *_HEADER, *envelopes.COLUMNS), pl.lit(None, pl.String)),
    )
    for learned in (*layout.own_prefixes, None):
        for _ in range(_MAX_PREFIXES):
            lines, before = _peel(lines, layout.rules.prefixes, layout.declared), lines
            if lines is before:
                break
        if learned:
            found = _text.str.contains(to_polars_regex(learned.pattern))
            lines = update_where(lines, found, partial(_without, prefix=learned))
    return lines


def _with_declared_headers(lines: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    lines = _match_formats(lines, [each for each in layout.declared if not _is_fallback(each)])
    return update_where(lines, pl.col("format").is_null(), partial(structured.parse, source=layout.source))


def _line_by_line(lines: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Reads the headers with a level that the sample did not have, once for each shape of line."""
    likely = _text.str.head(160).str.contains(
        _pattern(
            r"^ {0,8}(?:\S.*)?(?:\b{level}\b|\[ *{level_word} *\]|\d:\d\d.*\b{level_word}[ \t]*[|:\]-]|\[[DIWEC][ \]])|^<\d+>"
        )
    )
    if layout.source == "network":
        return lines

    def read(rows: pl.DataFrame) -> pl.DataFrame:
        shapes = rows.select(shape=_shape(), text=_text)
        firsts = shapes.unique("shape", keep="first")
        spans = [
            header_spans(text, layout.starts_message, with_details=layout.has_details)
            for text in firsts["text"]
        ]
        table = pl.DataFrame(spans, pl.Schema(dict.fromkeys(Spans._fields, pl.Int64())), orient="row")
        found = shapes.join(table.with_columns(firsts["shape"]), "shape", how="left", maintain_order="left")
        parts = {
            name: _text.str.slice(f"{name}_start", f"{name}_length") for name in ("stamp", "level", "logger")
        }
        parts |= {"header": _text.str.head(pl.col("length")), "format": pl.lit(LINE_BY_LINE)}
        known = {name: pl.col(f"{name}_start" if f"{name}_start" in found else "length") for name in parts}
        return rows.with_columns(
            found.select(
                pl.when(known[name].is_not_null()).then(part).alias(name) for name, part in parts.items()
            )
        )

    return update_where(lines, likely, read)


def _cleaned(lines: pl.DataFrame, formats: list[Format]) -> pl.DataFrame:
    """Removes escapes. A lone CR, or a writer that lost its newline, makes two lines with one number."""
    texts = lines["text"]
    # A log uses few colours, and a search for just those is faster than the pattern.
    colours = texts.head(_SAMPLE).str.extract_all(r"\x1b\[[0-9;]*m").explode().drop_nulls().unique()
    if colours.len():
        texts = texts.str.replace_many(colours.to_list(), [""])
    odd = texts.str.contains(ESCAPE_START).arg_true()
    if odd.len():
        texts = texts.clone().scatter(odd, texts[odd].str.replace_all(ESCAPES, ""))
    lines = lines.with_columns(texts)
    glued = union([each.glued for each in formats if each.glued])
    has_return = texts[odd].str.contains("\r", literal=True).any()
    if not (has_return or texts.str.slice(1).str.contains(glued).any()):
        return lines
    split = _text.str.replace_all(
        rf"([^\s'\x22`:：]|[[:word:]]['\x22])({glued})", "${1}\r${2}"
    ).str.strip_chars_end("\r")
    return lines.with_columns(split.str.split("\r")).explode("text")


def _peel(lines: pl.DataFrame, prefixes: list[Prefix], formats: list[Format]) -> pl.DataFrame:
    """Takes one prefix off each line. Returns the same frame if no line has one."""
    peeled = envelopes.unwrapped(lines)
    if peeled is lines and not lines["text"].str.contains(union([each.pattern for each in prefixes])).any():
        return lines
    for prefix in prefixes:
        found = _text.str.contains(to_polars_regex(prefix.pattern))
        if prefix.unless:
            found &= ~_text.str.contains(to_polars_regex(prefix.unless))
        peeled = update_where(peeled, found, partial(_without, prefix=prefix))
    return peeled if peeled is lines else _cleaned(peeled, formats)


def _without(rows: pl.DataFrame, prefix: Prefix) -> pl.DataFrame:
    groups = pl.col("groups")
    return (
        rows.with_columns(groups=_text.str.extract_groups(to_polars_regex(f"(?P<whole>{prefix.pattern})")))
        .with_columns(
            text=_text.str.strip_prefix(groups.struct.field("whole")),
            service=pl.concat_str(
                "service", group(groups, prefix.pattern, "service"), separator=" ", ignore_nulls=True
            ).str.strip_chars(),
            prefix_stamp=pl.coalesce(group(groups, prefix.pattern, "stamp"), "prefix_stamp"),
        )
        .drop("groups")
    )


@keeping_patterns
def _match_formats(lines: pl.DataFrame, formats: list[Format]) -> pl.DataFrame:
    """Gives each line the header of the first format that matches it."""
    texts, found = lines["text"], []
    places = pl.int_range(lines.height, eager=True)
    for number, each in enumerate(formats):
        # Polars keeps few patterns compiled, so in a long log one search rules out the lines that none matches.
        if number == 1 and lines.height > _SAMPLE**2:
            possible = texts.str.contains(union([other.pattern for other in formats[1:]]))
            texts, places = texts.filter(possible), places.filter(possible)
        if texts.is_empty():
            break
        headers = _headers(texts, each)
        if headers is None:
            continue
        matched = headers["header"].is_not_null()
        found.append((places, headers))
        texts, places = texts.filter(~matched), places.filter(~matched)
    for places, headers in found:
        if places.len() < lines.height:
            headers = pl.DataFrame([lines[new.name].clone().scatter(places, new) for new in headers])
        lines = lines.with_columns(headers)
    return lines


def _headers(texts: pl.Series, each: Format) -> pl.DataFrame | None:
    """Returns the header columns, null where the format does not match, or None if it matches nowhere."""
    pattern = to_polars_regex(each.pattern)
    if not (texts.head(_SAMPLE).str.contains(pattern).any() or texts.str.contains(pattern).any()):
        return None
    groups = pl.col("text")
    header = matched = groups.struct.field("whole")
    level = group(groups, each.pattern, "level")
    if "(?P<message" in each.pattern:
        header = header.str.strip_suffix(group(groups, each.pattern, "message").fill_null(""))
    return (
        texts.str.extract_groups(to_polars_regex(f"(?P<whole>{each.pattern})"))
        .to_frame()
        .select_seq(
            format=pl.when(matched.is_not_null()).then(pl.lit(each.id)),
            header=header,
            stamp=group(groups, each.pattern, "stamp"),
            level=level.replace(each.levels) if each.levels else level,
            logger=group(groups, each.pattern, "logger"),
        )
    )


def _normal_level(levels: pl.Series) -> pl.Expr:
    seen = {spelling: LEVEL_OF.get(spelling.lower().strip()) for spelling in levels.drop_nulls().unique()}
    return pl.col("level").replace_strict(seen, default=None, return_dtype=pl.String)
