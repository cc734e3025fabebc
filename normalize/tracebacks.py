"""Recognises and parses Python tracebacks and JavaScript stacks."""

import polars as pl

from lbs.frames import map_distinct, top_line, update_where
from lbs.normalize.traceback_styles import HEAD, IPYTHON_HEAD, TYPE, in_usual_style
from lbs.rules.model import to_polars_regex
from lbs.tables import BRANCH_END, ERROR_LEVELS, HANDLED

_NAMED_TYPE = r"(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception|ExceptionGroup)"

# Whole lines, for folding.
HEAD_LINE = rf"^(?:(?:  \+ Exception Group )?{HEAD}|[╭┌+][─-]+ {HEAD}|{IPYTHON_HEAD})"
INDENTED_HEAD_LINE = rf"^[ \t]+{HEAD_LINE[1:]}"
STACK_INTRO = r"\(most recent call (?:last|first)\)"
CHAIN_LINE = r"^(?:The above exception was the direct|During handling of the above|cause of the following|another exception occurred|exception occurred:)"
# The two lines with which Celery's pool quotes the traceback of another process.
CELERY_WRAPPER = r'^billiard\.einfo\.ExceptionWithTraceback: *"""$'
FRAME_LINE = to_polars_regex(r'^[ >] File ".+", line \d+')
EXCEPTION_LINE = to_polars_regex(rf"^{_NAMED_TYPE}(?: \[\w+\])?(?::(?: |$)|$)")

RAISED_LINE = to_polars_regex(rf"^(?:{TYPE}: |{_NAMED_TYPE}:?$|KeyboardInterrupt$)")

_TRACEBACK = rf"(?m){HEAD}(?::?[ ─]*(?:╮|$)|:?(?:[\s|',]|\\n|#012)*File )"
_RAISED = to_polars_regex(
    rf'(?m)(?:^[ >] File ".*\n(?:(?:[ >].*)?\n)*|^╰─+╯ *\n+){TYPE}(?::(?: .*)?)?$|^{_NAMED_TYPE}(?:: .*)?\n+(?:The above|During handling)'
)
_FRAME = to_polars_regex(
    r'(?m)File "[^"\n]+", line \d+(?:,? in \S+)?|^│ \S[^│\n]*:\d+ in(?: +│\n│)? +[\w<>]+|^ +at .*:\d+:\d+\)?$|^\S+ @ \S+:\d+$'
)
_MENTION = to_polars_regex(
    rf"\b(?P<type>{_NAMED_TYPE})(?: \[\w+\])?(?::(?: |$)|\((?P<argument>.*)\)$|\(| (?P<quote>['\x22]))(?P<message>.*)"
)
_THROWN = to_polars_regex(
    rf"(?m)^(?:\[pageerror\] |Uncaught (?:\(in promise\) )?|⨯ )?{_NAMED_TYPE}(?: \[\w+\])?:(?: .*)?$"
)
_SCRIPT_STACK = to_polars_regex(
    rf"(?m)\b{_NAMED_TYPE}(?: \[\w+\])?(?::.*)?\n(?:.*\n){{0,20}}?(?:\s+at .*:\d+:\d+|\S*@\S+:\d+:\d+$)"
)
_WHILE_HANDLING = "\nDuring handling of the above"
_MEMBER_BORDER = r"(?m)^ +\+-.*"
_FRAME_LINES = rf'(?m)\n(?:[ >│╭╰].*|\S+ @ \S+)|^ +File ".*|{HEAD}:?'


def with_exceptions(records: pl.DataFrame) -> pl.DataFrame:
    """Adds the exception columns, `has_traceback`, `script_stack`, `frames`, `stack`, `branches` and `message_text`."""
    records = records.with_columns(
        **dict.fromkeys(("exception_type", "exception_message", "root_cause"), pl.lit(None, pl.String)),
        has_traceback=False,
        script_stack=False,
        branches=pl.lit(None, pl.String),
        frames=pl.lit(""),
        stack=pl.lit(""),
        message_text="message",
    )
    likely = pl.col("message").str.contains_any(["Traceback", "Error", "Exception", "\n"])
    inputs = ("message_text", "format", "source", "level")
    return update_where(records, likely & ~pl.col("chat"), lambda rows: map_distinct(rows, inputs, _parsed))


def _parsed(records: pl.DataFrame) -> pl.DataFrame:
    text, raised = pl.col("message_text"), pl.col("raised")
    records = in_usual_style(records).with_columns(raised=_raised(text), frames=_frames(text))
    records = records.with_columns(outermost=raised.list.last(), stack="frames")
    last_link = pl.col("outer").str.split("Traceback (most recent call last)").list.last()
    records = update_where(
        records,
        (pl.col("outer") != text) | (text.str.count_matches(HEAD) > 1) | (raised.list.len() > 1),
        lambda rows: rows.with_columns(stack=_frames(last_link)),
    )
    records = update_where(
        records,
        pl.col("outer") != text,
        lambda rows: rows.with_columns(outermost=_raised(pl.col("outer")).list.last()),
    )
    # A mere mention of an exception counts only where no traceback names one.
    unnamed = raised.list.len() == 0
    thrown = pl.when(unnamed).then(text).str.extract(_THROWN, 0)
    # An exception's line with no header before it is all that is left of a traceback.
    cut_off = (
        pl.col("format").is_null()
        & (pl.col("source") == "backend")
        & text.str.contains(to_polars_regex(rf"^(?:{_NAMED_TYPE}: |[A-Z]\w+Error$)"))
    )
    mention = pl.when(unnamed, pl.col("level").is_in(ERROR_LEVELS)).then(top_line(text))
    with_column = pl.when(text.str.contains(":[0-9]+:[0-9]")).then(text)
    records = records.with_columns(
        has_traceback=~unnamed | pl.when(unnamed).then(text).str.contains(_TRACEBACK) | cut_off,
        script_stack=with_column.str.contains(_SCRIPT_STACK).fill_null(False),
        branches=_branches(pl.when(raised.list.len() > 1).then(text)),
        mentioned=pl.coalesce(thrown, mention).str.extract_groups(_MENTION),
    )
    mentioned = pl.col("mentioned").struct
    quoted = mentioned.field("quote").fill_null("") + mentioned.field("message")
    last = pl.coalesce(
        "outermost",
        raised.list.last(),
        mentioned.field("type") + ": " + pl.coalesce(mentioned.field("argument"), quoted),
    )
    first = raised.list.eval(
        pl.element().filter(~pl.element().str.contains(r"^\S*Exception(?:Group|WithTraceback)\b"))
    ).list.first()
    return records.with_columns(
        exception_type=last.str.extract(r"^[^:]+", 0),
        exception_message=last.str.extract(r"^[^:]+: (.*\S)"),
        root_cause=pl.coalesce(first, last).str.strip_chars_end(": "),
        message_text=pl.when(pl.col("frames") == "")
        .then(text)
        .otherwise(text.str.replace_all(_FRAME_LINES, "")),
    ).drop("outer", "raised", "outermost", "mentioned")


def _raised(text: pl.Expr) -> pl.Expr:
    """Returns the line of each exception of a chain, in the order printed."""
    line = pl.element().str.replace(r"\n+(?:The above|During handling)$", "").str.extract(r".*$", 0)
    return text.str.extract_all(_RAISED).list.eval(line)


def _branches(text: pl.Expr) -> pl.Expr:
    """Returns the separate faults in a chain or group of exceptions, without frames, divided by BRANCH_END.

    An exception and those raised `from` it are one fault. One that was being handled starts with HANDLED.
    """
    text = text.str.replace(rf"(?s)^.*?{HEAD}", "").str.replace_all(_MEMBER_BORDER, BRANCH_END)
    text = text.str.replace_all(_FRAME_LINES, "").str.replace_all(
        rf"([^{BRANCH_END}]*?){_WHILE_HANDLING}.*", f"{HANDLED}${{1}}{BRANCH_END}"
    )
    return text.str.replace_all(r"(?m)^\S*ExceptionGroup: .*|^The above exception.*", "")


def _frames(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all(_FRAME).list.join("\n")
