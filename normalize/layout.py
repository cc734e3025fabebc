"""A file's layout: the prefixes and formats that apply to it, declared or learned."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property

import msgspec
import polars as pl

from lbs.normalize.header_fields import to_python_regex
from lbs.normalize.learned_prefixes import may_teach
from lbs.rules.loader import expand_terms
from lbs.rules.model import Format, Prefix, Rules, union

# A CR, or how one of `headers.ESCAPES` begins. Plain pieces are found several times as fast.
ESCAPE_START = r"\r|\x1b|\\u001|#033|\x00|\x{feff}"


@dataclass(frozen=True)
class Layout:
    rules: Rules = field(compare=False)
    source: str
    # These are as a rule file would hold them, with terms such as {stamp} in their patterns.
    learned_prefixes: tuple[Prefix, ...] = ()
    learned_formats: tuple[Format, ...] = ()

    @cached_property
    def declared(self) -> list[Format]:
        return [each for each in self.rules.formats if not each.sources or self.source in each.sources]

    @cached_property
    def learned(self) -> list[Format]:
        return [
            msgspec.structs.replace(each, pattern=expand_terms(each.pattern)) for each in self.learned_formats
        ]

    @cached_property
    def own_prefixes(self) -> list[Prefix]:
        return [
            msgspec.structs.replace(each, pattern=expand_terms(each.pattern))
            for each in self.learned_prefixes
        ]

    @property
    def formats(self) -> list[Format]:
        return [*self.declared, *self.learned]

    @property
    def has_details(self) -> bool:
        """Whether headers name loggers and processes. A browser's and a dev server's tags are part of the message."""
        return self.source == "backend"

    def reads_like(self, other: "Layout") -> bool:
        """Whether the two differ at most in the lines that they keep as examples."""

        def entries(layout: Layout) -> list[object]:
            learned = (*layout.learned_prefixes, *layout.learned_formats)
            return [msgspec.structs.replace(each, examples=[]) for each in learned]

        return self.source == other.source and entries(self) == entries(other)

    def is_surely_that_of(self, sample: pl.DataFrame) -> bool:
        """A quick test that another log's first lines hold nothing to learn either. It may say no too often."""
        if self.learned_prefixes or self.learned_formats:
            return False
        header, wrapped, inside = self._quick_patterns
        texts = sample["text"].str.replace_all(r"\x1b\[[0-9;]*m", "").str.strip_suffix("\r")
        if texts.str.contains(wrapped).any() or texts.str.slice(1).str.contains(inside).any():
            return False
        return not any(map(may_teach, set(texts.filter(~texts.str.contains(header)))))

    @cached_property
    def _quick_patterns(self) -> tuple[str, str, str]:
        """A declared header, what may stand before a header, and what may hide one in a line."""
        prefixes = [each.pattern for each in self.rules.prefixes]
        glued = [each.glued for each in self.declared if each.glued]
        return (
            union([each.pattern for each in self.declared if each.lines != "stamp-only"]),
            union([*prefixes, rf"^(?:\{{|{ESCAPE_START})"]),
            union([*glued, ESCAPE_START]),
        )

    @cached_property
    def _message_starts(self) -> list[Callable[[str], object]]:
        patterns = (*self.rules.hints("chat"), *self.rules.hints("opener"))
        return [_searcher(each) for each in patterns if each.startswith("^") and ".*" not in each[:12]]

    def starts_message(self, text: str) -> bool:
        """Whether the rules know a message that starts like this text, so that none of it is header."""
        return any(search(text) for search in self._message_starts)


@cache
def _searcher(pattern: str) -> Callable[[str], object]:
    try:
        return re.compile(to_python_regex(pattern), re.ASCII).search
    except re.error:  # A project's pattern that only polars can read.
        return lambda text: pl.Series([text]).str.contains(pattern).item()
