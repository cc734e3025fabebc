"""Draws a page for a terminal, or as plain text."""

from collections.abc import Iterator, Sequence

from lbs.report.document import (
    Banner,
    Block,
    Card,
    Cards,
    Changes,
    Checklist,
    Facts,
    Heading,
    KnownProblem,
    Line,
    Page,
    Paragraph,
    Table,
    Verbatim,
    label,
)
from lbs.report.escape import counted, fold, line, visible

MAX_REASONS = 10
MAX_DETAILED = 5
_BOLD, _DIM, _PLAIN = "1", "2", ""
_COLOURS = {"fail": "31", "pass": "32", "ignored_expected_issue": "36"}
_CELL_STYLES = {"FAIL": "bold red", "ERROR": "bold red", "PASS": "green", "EXPECTED": "cyan"} | dict.fromkeys(
    ("WARNING", "ENV ISSUE", "INCONCLUSIVE", "BLOCKED", "FLAKY", "NOT RUN"), "yellow"
)

Row = list[tuple[str, str]]  # The pieces of one line, each with its ANSI style.


def render(page: Page, *, colour: bool = False, width: int = 80) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{style}m{visible(text)}\x1b[0m" if colour and style else visible(text)

    def draw(block: Block) -> str:
        match block:
            case Heading() | Paragraph() | Table() | Verbatim(quoted=False):
                return _with_rich(block, colour, width)
        return "".join("".join(paint(*piece) for piece in row) + "\n" for row in _rows(block, max(width, 60)))

    return "".join(map(draw, page.blocks))


def _with_rich(block: Block, colour: bool, width: int) -> str:
    """Wraps text and lays out tables. A scan's report has no such block, which spares it the import of rich."""
    from rich import table
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, no_color=not colour, width=width)
    with console.capture() as drawn:
        match block:
            case Heading(text, level):
                console.print(Text("\n" * (level > 1) + line(text), "bold"))
            case Paragraph(text):
                console.print(Text(line(text, 1000)))
            case Verbatim(text):
                console.print(Text(visible(text), "dim"), soft_wrap=True)
            case Table(header, rows) if rows:
                grid = table.Table(box=None, pad_edge=False, header_style="dim")
                for name in header:
                    grid.add_column(name, overflow="fold", max_width=70 if name in block.wrapping else None)
                for row in rows:
                    cells = (line("" if cell is None else cell, 160) for cell in row)
                    grid.add_row(*(Text(cell, _CELL_STYLES.get(cell, "")) for cell in cells))
                console.print(grid)
    return drawn.get()


def _rows(block: Block, width: int) -> Iterator[Row]:
    match block:
        case Line(text, prefix):
            yield [(_PLAIN, prefix + line(text))]
        case Verbatim(text):
            yield from ([(_PLAIN, f"  | {each}")] for each in visible(text).split("\n"))
        case Facts(items):
            yield from ([(_DIM, f"{fact.name}: {line(fact.text)}")] for fact in items)
        case Banner(status, subject, reasons, totals, headline):
            yield [_status(status), (_BOLD, f"  {line(subject)}"), (_DIM, f"  {totals}")]
            if headline:
                yield [(_status(status)[0], f"  {line(headline, 600)}")]
            yield from ([(_PLAIN, f"  {line(reason, 600)}")] for reason in reasons[:MAX_REASONS])
            if len(reasons) > MAX_REASONS:
                yield [(_DIM, f"  {counted(len(reasons) - MAX_REASONS, 'more reason')} left out here.")]
        case Checklist(_, checks):
            for each in checks:
                text = line(f"{each.name}: {each.evidence}")
                yield [(_PLAIN, "  "), _status(each.status), (_PLAIN, f" {text}")]
        case KnownProblem():
            yield _field("Known as", block.id)
            yield from (_field("Fix", step) for step in block.fix_steps[:4])
        case Cards(_, cards):
            yield from _cards(cards, width)
        case Changes(title, note, changes):
            yield from ([], [(_BOLD, line(title)), (_DIM, f"  {line(note)}")])
            for change in changes:
                yield [(_BOLD, f"  {line(change.summary)}"), (_PLAIN, f"  {line(change.origin)}")]
                yield [(_DIM, "    │ "), (_PLAIN, line(change.text, 300))]
                yield [(_DIM, f"    {line(change.place)}")]


def _cards(cards: Sequence[Card], width: int) -> Iterator[Row]:
    """Lists the cards in a few lines each, then shows the first failing ones in full.

    A lone failing card is not listed: it comes first, in full.
    """
    detailed = [card for card in cards[:MAX_DETAILED] if card.failing]
    if len(detailed) == 1 and cards[0].failing:
        yield from _details(cards[0], width)
        cards, detailed = cards[1:], []
    if cards:
        yield []
    for card in cards:
        yield from _glance(card, width)
        if card.failing and not any(card is each for each in detailed):
            yield from _rerun(card)
    for card in detailed:
        yield from _details(card, width)


def _glance(card: Card, width: int) -> Iterator[Row]:
    tags = _tags(card)
    yield [_status(card.status), (_BOLD, tags), (_PLAIN, f" {line(card.title, width - 12 - len(tags))}")]
    where, causes = line(card.location or card.place), [line(each, width - 2) for each in card.causes[:1]]
    together = " · ".join(filter(None, (where, *causes)))
    for text in filter(None, [together] if len(together) <= width - 2 else [where, *causes]):
        yield [(_DIM, f"  {text}")]


def _tags(card: Card) -> str:
    return (f" ×{card.count:,}" if card.count > 1 else "") + (f" [{card.novelty}]" if card.novelty else "")


def _rerun(card: Card) -> Iterator[Row]:
    if card.rerun:
        yield [(_DIM, "  To tell which, run them one at a time:")]
        yield from ([(_PLAIN, f"    {each}")] for each in card.rerun.split("\n"))


def _details(card: Card, width: int) -> Iterator[Row]:
    yield []
    yield [_status(card.status), (_BOLD, _tags(card)), (_BOLD, f" {line(card.title, 240)}")]
    yield from ([(_BOLD, f"  {line(each, 1000)}")] for each in card.causes)
    yield from _rerun(card)
    yield from (_field(fact.name, fact.text) for fact in card.facts)
    for number, each in enumerate(card.chain):
        yield _field(
            "" if number else "Chain", line(f"{'← ' * bool(number)}{each.source}: {each.text}", width - 14)
        )
    yield from (_field("Also", line(f"{each.source}: {each.text}", width - 14)) for each in card.related[:3])
    for problem in card.known_problems[:2]:
        yield from _rows(problem, width)
    if card.declaration:
        yield _field("If meant", " in the case, or ".join(card.declaration))
    if card.samples:
        text = fold(card.samples[0].text, 8, width - 4, card.location)
        yield from ([(_DIM, "  │ "), (_PLAIN, each)] for each in text.split("\n"))
    if card.allow_entry:
        yield [(_DIM, "  If this is harmless, add it to lbs.toml:")]
        yield from ([(_PLAIN, f"  {each}")] for each in card.allow_entry.split("\n"))


def _field(name: str, text: str) -> Row:
    return [(_DIM, f"  {name:<12}"), (_PLAIN, line(text))]


def _status(status: str) -> tuple[str, str]:
    return f"1;{_COLOURS.get(status, '33')}", label(status)
