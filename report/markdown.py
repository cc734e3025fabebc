"""Draws a page as Markdown."""

from collections.abc import Iterator, Sequence

from lbs.report.document import (
    Banner,
    Block,
    Card,
    Cards,
    Changes,
    Checklist,
    Fact,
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
from lbs.report.escape import code, fence, fold, prose, table

MAX_BULLETS = 30


def render(page: Page) -> str:
    return "\n\n".join(text for block in page.blocks for text in _draw(block) if text) + "\n"


def _draw(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield f"{'#' * level} {prose(text)}"
        case Paragraph(text):
            yield prose(text, 1000)
        case Line(text, prefix):
            yield prose(prefix + text)
        case Verbatim(text):
            yield fence(text)
        case Table(header, rows) if rows:
            yield table(header, rows)
        case Facts(items):
            yield _bullets(_facts(items))
        case Banner(status, subject, reasons, totals, headline):
            yield f"# {label(status)}: {prose(subject)}"
            yield f"**{prose(headline, 600)}**" if headline else ""
            yield _bullets([prose(reason, 600) for reason in reasons])
            yield f"{prose(totals)}."
        case Checklist(title, checks):
            yield f"## {prose(title)}"
            yield _bullets(
                [f"**{label(each.status)}** {prose(each.name)}: {prose(each.evidence)}" for each in checks]
            )
        case KnownProblem(id, title, facts):
            yield f"**Known problem** {code(id)}: {prose(title)}"
            yield _bullets(_facts(facts))
        case Cards(title, cards) if cards:
            yield f"## {prose(title)}"
            if len(cards) > 1:
                yield "\n".join(_glance(number, card) for number, card in enumerate(cards, 1))
            for number, card in enumerate(cards, 1):
                yield from _card(number, card)
        case Changes(title, note, changes):
            yield f"## {prose(title)}"
            yield prose(note)
            yield _bullets(
                [
                    f"**{prose(each.summary)}**: {code(each.text, 300)} · {prose(each.origin)} · {code(each.place)}"
                    for each in changes
                ]
            )


def _glance(number: int, card: Card) -> str:
    """An incident in one line, so that the first screen holds them all."""
    where = [code(card.location, 160)] if card.location else []
    causes = [prose(cause, 120) for cause in card.causes[:1]]
    return " · ".join([f"{number}. **{_standing(card)}** {prose(card.title, 160)}", *where, *causes])


def _standing(card: Card) -> str:
    return label(card.status) + (f" ({card.novelty})" if card.novelty else "")


def _card(number: int, card: Card) -> Iterator[str]:
    yield f"### {number}. {_standing(card)}: {prose(card.title, 240)}"
    yield from (f"**{prose(cause, 1000)}**" for cause in card.causes)
    if card.rerun:
        yield "To tell which, run them one at a time:"
        yield fence(card.rerun, "sh")
    yield _bullets(_facts(card.facts)) if card.failing else " · ".join(_facts(card.facts))
    for problem in card.known_problems:
        yield from _draw(problem)
    if card.declaration:
        case_line, flag = map(code, card.declaration)
        yield f"If the test provokes this, add {case_line} to the case, or pass {flag}."
    if card.allow_entry:
        yield "If this is harmless, add it to lbs.toml:"
        yield fence(card.allow_entry, "toml")
    if card.samples:
        yield fence(fold(card.samples[0].text, 24 if card.failing else 9, location=card.location))
    for heading, records in (
        ("From what the user saw to the cause", card.chain),
        ("Other records of this event", card.related),
    ):
        if records:
            yield f"{heading}:"
            yield _bullets(
                [f"{prose(each.source)} {code(each.place)}: {code(each.text, 200)}" for each in records], 6
            )


def _facts(facts: Sequence[Fact]) -> list[str]:
    return [f"{name}: {(prose if style == 'prose' else code)(text, 600)}" for name, text, style in facts]


def _bullets(items: Sequence[str], limit: int = MAX_BULLETS) -> str:
    more = [f"{len(items) - limit:,} more left out here. --json lists them."] if len(items) > limit else []
    return "\n".join(f"- {item}" for item in [*items[:limit], *more])
