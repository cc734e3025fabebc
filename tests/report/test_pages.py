"""Every renderer draws any page, and knows nothing but its blocks."""

import re
from typing import get_args

import pytest

from lbs.report import document as d
from lbs.report import html, markdown, terminal

ODD = "<i>\x07"


def card(word):
    return d.Card(
        status="fail",
        failing=True,
        title=word,
        count=1,
        novelty=None,
        place="a.log:1",
        facts=[],
        known_problems=[],
        declaration=None,
        allow_entry=None,
        sample_title="Log text",
        samples=[],
        chain=[],
        related=[],
        before=[],
    )


TEXT_BLOCKS = {
    d.Heading: d.Heading,
    d.Paragraph: d.Paragraph,
    d.Line: d.Line,
    d.Verbatim: d.Verbatim,
    d.Table: lambda word: d.Table(["Name"], [[word]]),
    d.Facts: lambda word: d.Facts([d.Fact("Name", word)]),
    d.Banner: lambda word: d.Banner("fail", word, [], "1 incident"),
    d.Checklist: lambda word: d.Checklist("Criteria", [d.Check("pass", word, "seen")]),
    d.KnownProblem: lambda word: d.KnownProblem(word, "A problem", [], []),
    d.Cards: lambda word: d.Cards("Incidents", [card(word)]),
    d.Changes: lambda word: d.Changes(
        "Differences",
        "",
        [d.Change(kind="new", summary="new, once", origin="api", place="a.log:1", text=word)],
    ),
}


@pytest.mark.parametrize("renderer", [markdown, terminal, html])
def test_each_renderer_draws_every_text_block_in_order_and_escapes_it(renderer):
    assert set(TEXT_BLOCKS) == set(get_args(d.Block)) - set(get_args(d.Graphic))
    blocks = [make(f"word{number}{ODD}") for number, make in enumerate(TEXT_BLOCKS.values())]
    text = renderer.render(d.Page("A page", blocks))
    assert re.findall(r"word(\d+)", text) == [str(number) for number in range(len(blocks))]
    assert "\x07" not in text and text.count("x07") == len(blocks)
    assert renderer is not html or "<i>" not in text


def test_only_html_draws_graphics():
    page = d.titled("A page", d.Chart([d.ChartRow(title="chat", detail="passed once")]))
    assert "<strong>chat</strong> passed once" in html.render(page)
    assert (markdown.render(page), terminal.render(page).strip()) == ("# A page\n", "A page")
