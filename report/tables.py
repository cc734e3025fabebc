"""Pages made of tables, for the history and for a batch: as Markdown, or for a terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from lbs.report.escape import fence, line, prose, table, visible

_STYLES = {"FAIL": "bold red", "ERROR": "bold red", "PASS": "green", "EXPECTED": "cyan"} | dict.fromkeys(
    ("WARNING", "ENV ISSUE", "INCONCLUSIVE", "BLOCKED", "FLAKY", "NOT RUN"), "yellow"
)
_WRAPPING = ("Incident", "Why", "Labels", "Criterion")


@dataclass(frozen=True)
class Section:
    """All of it is plain text. The first section of a page is its head."""

    title: str
    notes: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    verbatim: str = ""


def markdown(page: Sequence[Section]) -> str:
    blocks = []
    for number, section in enumerate(page):
        blocks.append(f"{'##' if number else '#'} {prose(section.title)}")
        blocks += [prose(note, 1000) for note in section.notes]
        blocks += [table(section.header, section.rows)] if section.rows else []
        blocks += [fence(section.verbatim)] if section.verbatim else []
    return "\n\n".join(blocks) + "\n"


def print_to_terminal(page: Sequence[Section]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(highlight=False)
    for number, section in enumerate(page):
        console.print(Text("\n" * bool(number) + line(section.title), "bold"))
        for note in section.notes:
            console.print(Text(line(note, 1000)))
        if section.rows:
            grid = Table(box=None, pad_edge=False, header_style="dim")
            for name in section.header:
                grid.add_column(name, overflow="fold", max_width=70 if name in _WRAPPING else None)
            for row in section.rows:
                cells = (line("" if cell is None else cell, 160) for cell in row)
                grid.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in cells))
            console.print(grid)
        if section.verbatim:
            console.print(Text(visible(section.verbatim), "dim"), soft_wrap=True)
