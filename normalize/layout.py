"""A file's layout: the prefixes and formats that apply to it, declared or learned."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property

import msgspec
import polars as pl

from lbs.normalize.header_fields import to_python_regex
from lbs.rules.loader import expand_terms
from lbs.rules.model import Format, Prefix, Rules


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

    def starts_message(self, text: str) -> bool:
        """Whether the rules know a message that starts like this text, so that none of it is header."""
        patterns = (*self.rules.hints("chat"), *self.rules.hints("opener"))
        return any(
            _search(pattern, text)
            for pattern in patterns
            if pattern.startswith("^") and ".*" not in pattern[:12]
        )


def _search(pattern: str, text: str) -> bool:
    compiled = _compiled(pattern)
    return bool(compiled.search(text) if compiled else pl.Series([text]).str.contains(pattern).item())


@cache
def _compiled(pattern: str) -> re.Pattern[str] | None:
    """None for a project's pattern that only polars can read."""
    try:
        return re.compile(to_python_regex(pattern), re.ASCII)
    except re.error:
        return None
