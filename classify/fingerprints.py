"""Computes fingerprints, which stay the same when a fault happens again. Any change here needs a new VERSION.

A fingerprint is the version and 12 digits. That of a traceback has 8 more after a dash: 4 for the key or
attribute that the exception names, and 4 for the statement that raised it. That of a leak has 8
for the words before its secrets.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from itertools import dropwhile, groupby
from typing import NamedTuple

import polars as pl

from lbs.frames import map_distinct
from lbs.rules.model import to_polars_regex
from lbs.stacks import INSTALLED, is_application

VERSION = "v1"
SHORT_LENGTH = len(VERSION) + 13
_MISSING_NAME = to_polars_regex(
    r"\bKeyError: (.{1,60})|\b(?:AttributeError: .*attribute|(?:Name|UnboundLocal)Error: .*?(?:name|variable)"
    r"|(?:Import|ModuleNotFound)Error: .*?named?) ('[^']{1,60})"
)
_STATEMENT_CHARACTERS = 200
# One statement, such as a call to the database, raises these for unrelated faults.
_BROAD_TYPES = r"(?:Operational|Programming|Integrity|Internal|Database|OS)Error$"
SUFFIX_INPUTS = ("exception_type", "exception_message", "root_cause", "statement")
_MASKS = [
    (
        r"(?i)((?:\b(?:status(?:[ _]code)?|code|HTTP/[\d.]+|answered|returned)\W{1,3}|status of |\[response\] ))([1-5])(\d)(\d)\b",
        "${1}\x01${2}\x01${3}\x01${4}",
    ),
    (r"(?:[A-Za-z]:)?(?:[/\\][^\s/\\:'\x22]+)+[/\\]([\w.-]+\.py)\b", "${1}"),
    (r"\?[^\s'\x22]+", ""),
    (r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "#"),
    (r"(?i)((?:\b|_)id[=:] ?)[\w-]+", "${1}#"),
    (r"[A-Za-z0-9]*[A-Za-z0-9]{3}\d[A-Za-z0-9]{2,}|[A-Za-z0-9]{0,2}\d[A-Za-z0-9]{5,}|[A-Za-z0-9]{5,}\d", "#"),
    (r"(^|[^\x01])\d[\d.:,]*", "${1}#"),
    ("\x01", ""),
]
_PYTHON_FRAME = re.compile(r'File "(.+)", line (\d+)(?:,? in (\S+))?|│ (.+):(\d+) in (\S+)')
_SCRIPT_FRAME = re.compile(
    r" +at (?:(?:async )?(\S+) .*?\(|)(\S+?)(?:\?\S*)?:(\d+):\d+\)?|(\S+) @ (\S+?)(?:\?\S*)?:(\d+)"
)


class Frame(NamedTuple):
    file: str
    line: str
    function: str


class Trace(NamedTuple):
    signature: str
    location: str | None
    statement: str
    stack: str
    # The stack without the libraries' frames before the application's last, which differ between loggers.
    own_stack: str
    # The application caught the exception itself, so its request may have gone on.
    is_caught: bool


def masked(text: pl.Expr) -> pl.Expr:
    """Masks ids, times and numbers, except HTTP statuses."""
    return _replaced(text, _MASKS)


def masked_lines(lines: pl.Series) -> pl.Series:
    """Masks like `masked`, but faster for many lines. Once their ids are masked, few of them differ."""

    def apply(masks: Sequence[tuple[str, str]]) -> Callable[[pl.DataFrame], pl.DataFrame]:
        return lambda rows: rows.select(line=_replaced(pl.col("line"), masks))

    rows = map_distinct(lines.to_frame("line"), ["line"], apply(_MASKS[:-2]))
    return map_distinct(rows, ["line"], apply(_MASKS[-2:])).to_series()


def _replaced(text: pl.Expr, masks: Sequence[tuple[str, str]]) -> pl.Expr:
    for pattern, replacement in masks:
        text = text.str.replace_all(to_polars_regex(pattern), replacement)
    return text


def joined(*parts: pl.Expr | str) -> pl.Expr:
    """Joins the parts of an identity, which is the text that a fingerprint is the digest of."""
    return pl.concat_str(*parts, separator="|", ignore_nulls=True)


def fingerprint(identity: str) -> str:
    return f"{VERSION}-{_digest(identity, 12)}"


def suffixes() -> pl.Expr:
    """Computes the end of a traceback's fingerprint from the columns SUFFIX_INPUTS."""
    kind, message, root_cause, statement = map(pl.col, SUFFIX_INPUTS)
    raised = pl.concat_str(kind, message, separator=": ", ignore_nulls=True).str.head(300)

    def missing_name(line: pl.Expr) -> pl.Expr:
        return masked(line.str.extract(_MISSING_NAME, 1).fill_null(line.str.extract(_MISSING_NAME, 2)))

    last, first = missing_name(raised), missing_name(root_cause.str.head(300))
    names = pl.concat_str(pl.lit(""), first, pl.when(last.ne_missing(first)).then(last), ignore_nulls=True)
    # Python may print only the first line of a statement. The message then tells two `raise` statements apart.
    needs_message = statement.str.contains(r"^raise.*\($") | kind.str.contains(_BROAD_TYPES)
    first_words = masked(raised.str.extract(r": (?:\([\w.]+\) )?(\S+(?: \S+){0,2})")).fill_null("")
    statement = pl.when(needs_message).then(statement + first_words).otherwise(statement)
    return "-" + digests(names, 4) + digests(statement, 4)


def digests(texts: pl.Expr, length: int) -> pl.Expr:
    def each_once(column: pl.Series) -> pl.Series:
        digests = {text: _digest(text, length) for text in column.drop_nulls().unique()}
        return column.replace_strict(digests, default=None, return_dtype=pl.String)

    return texts.map_batches(each_once, pl.String)


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def statement_at(location: str, traceback: str) -> str:
    """Returns the start of the last source line printed for this function, without blanks, or an empty text."""
    place, _, function = location.rpartition(" in ")
    file, function = (re.escape(each) for each in (place.rpartition("/")[2].rpartition(":")[0], function))
    plain = rf'{file}", line \d+, in {function} *\n[ \t|]*? {{4}}(?! *File ")(.+)'
    boxed = rf"{file}:\d+ in {function} .*\n(?:.*\n){{0,12}}?[ \t│|]*[│|] [❱>?] +\d+ (.+?)[ |]*\n"
    ipython = rf"(?:{file}:\d+|\], line \d+|{file}),? in {function}.*\n(?:.*\n){{0,12}}?[ \t]*-*> *\d+ (.+)"
    sanic = rf"│ {file}:\d+ {function}\S*:(?:.*\n│){{0,20}}?(.+?)[➤💣🛑]"
    text = traceback.replace("\\n", "\n").replace("#012", "\n").replace('\\"', '"')
    found = re.findall(f"{plain}|{boxed}", text + "\n") or re.findall(f"{ipython}|{sanic}", text)
    source = "".join(found[-1]) if found else ""
    # A frame's variables are data, and a comment is no part of the statement.
    return re.sub(r"^ *locals: .*|  #.*|[\s│]", "", source)[:_STATEMENT_CHARACTERS]


def read_trace(
    frames: str, last_stack: str, text: str, packages: Sequence[str], app_paths: Sequence[str]
) -> Trace:
    def own(text: str) -> list[Frame]:
        return [frame for frame in _frames(text) if is_application(frame.file, packages, app_paths)]

    chosen = own(frames) or _frames(frames)[-3:]
    steps = (f"{frame.file.rpartition('/')[2]}:{frame.function}" for frame in chosen)
    innermost = own(last_stack) or chosen
    if not innermost:
        return Trace("", None, "", last_stack, last_stack, False)
    file, line, function = innermost[-1]
    location = f"{INSTALLED.sub('', file)[-200:]}:{line}" + (f" in {function[:100]}" if function else "")
    raised = _frames(last_stack)
    own_stack = (
        [*own(last_stack)[:-1], *dropwhile(innermost[-1].__ne__, raised)] if own(last_stack) else raised
    )
    return Trace(
        " ".join(step for step, _ in groupby(steps)),
        location,
        statement_at(location, text),
        last_stack,
        "\n".join(map(" ".join, own_stack)),
        bool(raised) and own(last_stack)[:1] == raised[:1],
    )


def _frames(text: str) -> list[Frame]:
    """Returns the frames, outermost first. JavaScript prints them the other way round."""
    lines = [line for line, _ in groupby(re.sub(r" +│\n│ +", " ", text).split("\n")) if len(line) < 2000]
    found = [_captured(match) for match in map(_PYTHON_FRAME.fullmatch, lines) if match]
    if found:
        return [Frame(file.replace("\\", "/"), line, function) for file, line, function in found]
    found = [_captured(match) for match in map(_SCRIPT_FRAME.fullmatch, reversed(lines)) if match]
    return [Frame(file, line, function) for function, file, line in found]


def _captured(match: re.Match[str]) -> tuple[str, ...]:
    groups = match.groups("")
    return groups[:3] if groups[1] else groups[3:]
