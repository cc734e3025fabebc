"""Writes a log's own lines without their secrets, for copies that people and programs read as the original."""

from collections.abc import Callable

import polars as pl

from lbs.frames import update_where
from lbs.ingest.lines import LineSplitter, open_lines
from lbs.normalize.enrich import redacted
from lbs.normalize.headers import ESCAPES
from lbs.scanning.plan import ScanPlan
from lbs.scanning.reader import LogReader
from lbs.scanning.wrapped_secrets import SplitSecrets, with_readable_messages
from lbs.secrets.columns import as_no_leak
from lbs.secrets.markers import LEAK_PATTERN, leak_marker
from lbs.secrets.redactor import Redactor

_text, _before = pl.col("text"), pl.col("before")
_ITEM = r"""^(?P<start> *- ["']?| +["']){}(?P<end>["']?,?\s*)$"""
_VALUE_BELOW_NAME = r"^[ │|]+(?:└|->) |^ +.*input_value=|^ *│ │ |^\[parameters: "
_CONTEXT = 40
_KEY_LINE = r"(^|\s)[A-Za-z0-9+/=]+\s*$"


class LineRedactor:
    """Takes the lines of one stream block by block. A line without a secret stays as it is."""

    def __init__(self, redactor: Redactor, *, browser: bool = False, is_log: bool = True) -> None:
        """A secret is a leak only in a log, and there not in the browser's own requests."""
        self._is_leak = is_log and not browser
        self._last_lines: list[str] = []
        self._redactor = redactor
        self._browser = browser
        self._last_line = ""
        self._in_key = False
        self._split_secrets = SplitSecrets()
        self.count = 0

    def lines(self, lines: pl.Series) -> pl.Series:
        if lines.is_empty():
            return lines
        frame = with_readable_messages(pl.DataFrame({"original": lines, "text": lines}))
        frame = frame.with_columns(plain=_text.str.replace_all(ESCAPES, "")).with_columns(text="plain")
        frame = self._split_secrets.hidden(frame, self._redactor.found_spellings())
        frame = self._without_private_keys(frame)
        frame = self._redacted(self._across_lines(frame))
        frame = frame.with_columns(before=_text.shift(fill_value=self._last_line))
        frame = update_where(frame, _before.str.contains(r"[\[:=]\s*$"), self._with_line_before)
        frame = self._without_further_items(frame)
        for _ in range(3):
            frame = self._without_wrapped_rest(frame)
        self._last_line = frame["text"][-1]
        if self._redactor.found_count:
            frame = frame.with_columns(self._redactor.hide_found(_text))
        changed = _text != pl.col("plain")
        self.count += frame.select(changed.sum()).item()
        clean = as_no_leak(_text) if self._browser else _text
        return frame.select(pl.when(changed).then(clean).otherwise("original").alias(lines.name)).to_series()

    def _redacted(self, frame: pl.DataFrame) -> pl.DataFrame:
        return self._redactor.frame(frame, "text", is_leak=self._is_leak)

    def _across_lines(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Tracebacks and validation errors print a value some lines below its name."""
        before, self._last_lines = (
            self._last_lines,
            [*self._last_lines, *frame["text"].tail(_CONTEXT)][-_CONTEXT:],
        )
        if not frame["text"].str.contains(_VALUE_BELOW_NAME).any():
            return frame
        joined = pl.DataFrame({"text": ["\n".join([*before, *frame["text"]])]})
        lines = self._redacted(joined)["text"].str.split("\n").explode()
        # Where a secret took up several lines, its value is known by now, and is hidden as such.
        return (
            frame.with_columns(lines.tail(frame.height))
            if lines.len() == len(before) + frame.height
            else frame
        )

    def _without_private_keys(self, frame: pl.DataFrame) -> pl.DataFrame:
        begins = _text.str.contains(r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[\sA-Za-z0-9+/=]*$")
        if not self._in_key and not frame.select(begins.any()).item():
            return frame
        state = pl.when(begins).then(True).when(_text.str.contains("-----END ", literal=True)).then(False)
        frame = frame.with_columns(in_key=state.forward_fill().fill_null(self._in_key))
        self._in_key = frame["in_key"][-1]
        # Without an END line the key stays open, so only text that can be its body is taken.
        body = _text.str.contains(r"(?:^|\s)[A-Za-z0-9+/=]{40,}\s*$|^(?:\S+ +\| )?\s*[A-Za-z0-9+/]+=*\s*$")
        hidden = _text.str.replace(_KEY_LINE, "${1}" + leak_marker("private-key"))
        return frame.with_columns(text=pl.when(pl.col("in_key") & body).then(hidden).otherwise(_text)).drop(
            "in_key"
        )

    def _with_line_before(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Indented JSON and YAML can put a value on the line after its name."""
        pairs = self._redacted(rows.with_columns(text=_before.str.tail(200) + "\n" + _text))
        return pairs.with_columns(_text.str.extract(r".*$", 0))

    def _without_further_items(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A list of keys may have one on each line, and only the first stands beside the name."""
        leaked = _ITEM.format(LEAK_PATTERN)
        if not frame.select(_text.shift(fill_value=self._last_line).str.contains(leaked).any()).item():
            return frame
        item = _ITEM.format(r"[A-Za-z0-9_.+/=-]{8,}")
        is_item = _text.str.contains(item)
        follows = pl.when(~is_item).then(_text.str.contains(leaked)).forward_fill()
        in_list = is_item & follows.fill_null(pl.lit(self._last_line).str.contains(leaked))
        hidden = _text.str.replace(item, "${start}" + leak_marker("named") + "${end}")
        return frame.with_columns(text=pl.when(in_list).then(hidden).otherwise(_text))

    def _without_wrapped_rest(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Rich breaks a long key at its column's edge, and indents the rest."""
        before = _text.shift(fill_value=self._last_line)
        broken = _text.str.starts_with(" " * 20) & before.str.contains(
            rf"{LEAK_PATTERN}(?: +\S+\.py:\d+)? *$"
        )
        rest = _text.str.replace(
            r"^( {20,})([A-Za-z0-9_.+/=-]*[0-9a-z][A-Za-z0-9_.+/=-]*)", "${1}" + leak_marker("wrapped")
        )
        return frame.with_columns(text=pl.when(broken).then(rest).otherwise(_text))


def copy_clean(plan: ScanPlan, write: Callable[[str], object]) -> str:
    """Writes the plan's logs with LF line ends, and returns a sentence on what was changed."""
    changed = undecodable = 0
    # This first pass finds the values, which may also stand bare on earlier lines.
    for records in LogReader(plan).blocks():
        redacted(records, plan.redactor)
    for file in plan.files:
        splitter = LineSplitter(file.name, plan.encoding)
        blocks = open_lines(file, splitter, for_copy=True)
        cleaner = LineRedactor(plan.redactor, browser=file.source == "network")
        for block in blocks:
            if block.height:
                write(cleaner.lines(block["text"]).str.join("\n").item() + "\n")
        changed += cleaner.count
        undecodable += splitter.undecodable_count
    lost = f" {undecodable} byte sequences did not decode: try --encoding gb18030." * bool(undecodable)
    return f"Lines with a secret: {changed}.{lost}"
