"""Makes a message's template: its first line, with the variable parts as `<*>`.

A part is told by its looks alone and never by the lines around it, so a message has the same template in every run.
No pattern here tells one digit from another, so messages of one shape have one template.
"""

import polars as pl

from lbs.frames import top_line
from lbs.secrets.markers import HIDDEN
from lbs.shapes import shapes_of

VARIABLE = "<*>"
MAX_LENGTH = 1000

_ANY = r"<\*>"
_CHAR = r"[A-Za-z0-9_./\\@+%#$~?&!^-]"
_EDGE = r"(?-u:\b)"
_QUOTE = "\x01"  # Stands for a quote that must not be taken for the start of a value.
_REQUEST = r'"(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) ([^"\s]+)[^"]*"'
_QUOTED = rf"""(?:{_EDGE}[bu]|(?-u:\B))(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?-u:\B)"""
_URL = r"""[a-z][a-z0-9+]*://[^\s"'<>()\[\]]*"""
_ENDING = (
    "com|net|org|io|dev|local|py|js|ts|css|html|json|ya?ml|toml|txt|log|conf|cfg|ini|csv|png|jpg|exe|dll|so"
)
# A name from a program. At the start of a message it is that of an event, such as order.paid, and stays.
_NAME = r" (?:[A-Za-z_][\w-]+(?:\.[A-Za-z_][\w$-]*)+|[a-z]+(?:-[a-z]+){2,})|^__main__\.[\w.]+"
_STATE = r" ((?:status|state|type|mode):?) +[A-Z][A-Z_]+"
_FLAG = rf"{_EDGE}(?:[Tt]rue|[Ff]alse|None|null){_EDGE}"
_MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_UNIT = "[kKMGT]i?B|B|bytes|[mnuµ]?s|secs?|[AP]M|UTC|GMT"

_LOOKS = (
    rf"{_EDGE}(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:[0-9]+ )?)?(?:{_MONTH}) +[0-9]+",
    rf"(?:{_CHAR}+:|<)[0-9]+{_EDGE}{_CHAR}*",  # A host with its port, or "<1".
    rf"{_EDGE}(?:[[:xdigit:]]{{2}}:){{3,}}[[:xdigit:]]{{2}}{_EDGE}",
    rf"{_CHAR}*[0-9/\\@]{_CHAR}*",
    rf"{_CHAR}+\.(?:{_ENDING}){_EDGE}",
    rf"{_EDGE}[a-f]{{8,}}{_EDGE}",
    r"[a-z]+[_-][A-Za-z]*(?:[a-z][A-Z]{2}|[A-Z]{2}[a-z])[A-Za-z_-]*",  # An id such as pay_FaHNbhHD.
    _FLAG,
)

# Each step replaces a pattern, in this order.
_STEPS = (
    (rf"\[lbs-redacted:[a-z0-9_-]+\]|{pl.escape_regex(HIDDEN)}", VARIABLE),
    (_REQUEST, f"{_QUOTE}${{1}} {VARIABLE}{_QUOTE}"),
    (f"{_QUOTED}|{_URL}", VARIABLE),
    # Data and the repr of an object, three levels deep. The last may have been cut off.
    *[(rf"\{{[^{{}}]*\}}|<[A-Za-z_](?:{_ANY}|[^<>])*>", VARIABLE)] * 3,
    (rf"\{{ ?{_ANY}.*", VARIABLE),
    (r"=(?:\[[^\[\]]*\]|\([^()]*\)|[^\s,;()\[\]=]*)(?:\([^()]*\))?", f"={VARIABLE}"),
    ("|".join(_LOOKS), VARIABLE),
    (r"(\w)\([A-Za-z_][\w.-]*\)", f"${{1}}({VARIABLE})"),
    # A call with its arguments, inside a sentence.
    (rf" [a-z_][\w.]*\({_ANY}[^()]*\)", f" {VARIABLE}"),
    (rf"{_EDGE}[A-Z][\w.]*\(\w+={_ANY}[^()]*\)|{_ANY}\[[\w -]*\]", VARIABLE),
    (_NAME, f" {VARIABLE}"),
    (_STATE, f" ${{1}} {VARIABLE}"),
    (rf"{_EDGE}(for|by|[Ii]nvalid|[Uu]nknown) user +[\w.-]+", f"${{1}} user {VARIABLE}"),
    (rf" (?:for|user) [\w.-]+ from {_ANY}", f" for {VARIABLE} from {VARIABLE}"),
    (rf"{_ANY} (?:{_UNIT}){_EDGE}", VARIABLE),
    (r"\s+", " "),
    # A list is one variable, however long it is.
    *[(rf"{_ANY}(?:[ ,:;|.*-]*(?:{_ANY}|\((?:{_ANY})?,?\)|\[(?:{_ANY})?\]))+", VARIABLE)] * 2,
    (r"\[\]", f"[{VARIABLE}]"),
    (_QUOTE, '"'),
)

# The variable parts that may be words, with their names if they have any.
_VALUE = (
    rf"""[\w.-]+=(?:{_QUOTED}|[^\s,;()\[\]]+)|{_QUOTED}|{_URL}|{_CHAR}*/{_CHAR}*|{_NAME}|{_STATE}|{_FLAG}"""
)
_FIELD = r'"[\w.-]+":(?:"(?:[^"\\]|\\.)*"|true|false|null)'
_MAX_VALUE_LENGTH = 120


def first_line(message: pl.Expr) -> pl.Expr:
    """Returns the part of a message that its template is made of."""
    start = message.fill_null("").str.strip_chars_start().str.head(MAX_LENGTH)
    return top_line(start)


def _without_cut_word(lines: pl.Series) -> pl.Series:
    """The end of a line that was cut may be the start of a secret, which nothing can recognise later."""
    if not (lines.str.len_bytes() >= MAX_LENGTH).any():
        return lines
    return lines.str.replace(r"\S*$", VARIABLE).zip_with(lines.str.len_chars() >= MAX_LENGTH, lines)


def templates_of(lines: pl.Series) -> pl.Series:
    """Takes the `first_line` of redacted messages."""
    lines = _without_cut_word(lines)
    rows = pl.DataFrame({"template": lines, "shape": shapes_of(lines)})
    template = pl.col("template")
    for pattern, replacement in _STEPS:
        template = template.str.replace_all(pattern, replacement)
    made = rows.unique("shape").select("shape", template.str.strip_chars())
    return rows.select("shape").join(made, "shape", maintain_order="left")["template"]


def with_values(rows: pl.DataFrame) -> pl.DataFrame:
    """Returns a row for each word that a template hides, such as a route or the `cache` of `source=cache`.

    It takes `first_line` and `fields`, and adds `value` and `slot`, which is the value's name or its place.
    """
    value = pl.col("value")
    in_line = (
        pl.lit(_without_cut_word(rows["first_line"]))
        .str.replace_all(_REQUEST, "${2}")
        .str.extract_all(_VALUE)
    )
    in_fields = pl.col("fields").fill_null("").str.extract_all(_FIELD)
    return (
        rows.with_columns(value=pl.concat_list(in_line, in_fields))
        .with_columns(slot=pl.int_ranges(value.list.len()))
        .explode("value", "slot")
        .drop_nulls("value")
        .with_columns(
            slot=pl.coalesce(value.str.extract(r'^"?([\w.-]+)(?:=|":)'), pl.col("slot").cast(pl.String)),
            value=value.str.replace(r"""\?[^\s"']*""", "")
            .str.replace_all(rf"[A-Za-z0-9_.-]*[0-9][A-Za-z0-9_.-]*|{_EDGE}(?:{_MONTH}){_EDGE}", VARIABLE)
            .str.strip_chars(),
        )
        .filter(value.str.contains(r"\pL|^/$"))
        .filter(
            value.str.len_chars() <= _MAX_VALUE_LENGTH, ~value.str.contains(rf"""[=:]["']?{_ANY}["']?$""")
        )
    )
