"""Prepares text for output: shortens it, and escapes what a terminal, Markdown, XML or CI would act on."""

import re
from collections.abc import Callable, Iterable, Sequence

from lbs import stacks

# Controls other than tab and newline, line separators, bidi controls, and what XML forbids.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub and Azure obey `::name` at the start of a line and `##[name]` or `##vso[` anywhere. TeamCity obeys `##teamcity[`.
_CI_COMMAND = re.compile(r"(?m)^[^\S\n]*::(?=[A-Za-z][\w-]*(?:::| .*::))|##(?=(?:vso|teamcity)?\[)")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= |$)(?<!.{11})")
# Forges turn these into links and mentions, whatever is escaped in them.
_LINKED = re.compile(r"((?:\b[a-z]{2,8}://|\bwww\.|[\w.+-]{0,64}@)[^\s`|]*[^\s`|.,;:)'\"])", re.IGNORECASE)


def visible(text: str) -> str:
    """Spells out each character that a terminal, an XML parser or a CI system would act on."""
    return without_ci_commands(_HIDDEN.sub(lambda hit: ascii(hit[0])[1:-1], text.replace("\r\n", "\n")))


def without_ci_commands(text: str) -> str:
    if "::" not in text and "##" not in text:
        return text
    return _CI_COMMAND.sub(lambda hit: f"{hit[0][:-1]}\\x{ord(hit[0][-1]):02x}", text)


def inert_json(text: str) -> str:
    """Returns equivalent JSON in which no CI system finds a command."""
    return _CI_COMMAND.sub(r"#\\u0023", text)


def line(text: object, limit: int = 400) -> str:
    """Returns one visible line of at most `limit` characters."""
    flat = visible(" ".join(str(text).split()))
    return flat if len(flat) <= limit else flat[: limit - 1] + "…"


def fold(text: str, max_lines: int, width: int = 300, location: str | None = None) -> str:
    """Shortens a long text. A traceback keeps the application's frames, and any other text its two ends.

    An incident's `location` tells which of the installed packages is the application.
    """
    lines = text.rstrip().split("\n")
    if any(len(each) > width for each in lines):
        lines = stacks.unescaped(text).rstrip().split("\n")
    if len(lines) > max_lines + 1:
        kept = stacks.shortened(lines, _own_files(location or ""), max_lines, lambda _: 1)
        head = max(1, max_lines // 3)
        gap = f"[... {len(lines) - max_lines:,} lines left out ...]"
        lines = kept or [*lines[:head], gap, *lines[len(lines) - (max_lines - head) :]]
    return "\n".join(stacks.clipped(each, width) for each in lines)


def _own_files(location: str) -> Callable[[str], bool]:
    # An application may come as several packages, such as `shop` and `shop_plugins`.
    packages = [f"{name}[_/.]" for name in re.findall(r"^[^\W_]+", location)]
    return lambda file: stacks.is_application(file, packages, ())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def prose(text: object, limit: int = 400) -> str:
    """Returns Markdown that reads as `text` in a paragraph, a heading, a list item or a table cell."""
    pieces = _LINKED.split(line(text, limit))
    pieces[::2] = [_MARKUP.sub(r"\\\g<0>", piece) for piece in pieces[::2]]
    pieces[1::2] = [f"`{piece}`" for piece in pieces[1::2]]
    return "".join(pieces)


def code(text: object, limit: int = 400) -> str:
    """Returns a Markdown code span. In a table, use `prose`."""
    flat = line(text, limit)
    ticks = _longer_ticks(flat, 1)
    padding = " " if "`" in flat or not flat else ""
    return f"{ticks}{padding}{flat}{padding}{ticks}"


def fence(text: str, language: str = "text") -> str:
    """Returns a Markdown code block that `text` cannot close."""
    ticks = _longer_ticks(text, 3)
    return f"{ticks}{language}\n{visible(text)}\n{ticks}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Returns a Markdown table of plain values."""
    cells = ([prose("" if cell is None else cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *cells])


def _longer_ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
