"""A page leads with the cause: new incidents first, then how the run differs from passing ones."""

import html
import re

import msgspec
import pytest
from support.runner_runs import write_tested_run

from lbs import scan
from lbs.report import render, render_terminal
from lbs.report.differences import describe
from lbs.results import Difference, Past, ScanReport

MEDIA = pytest.mark.parametrize("medium", ["markdown", "terminal", "html"])
NAMES = ["card", "index", "stock", "mail", "price"]


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("run"))
        minutes = {name: minute for minute, name in enumerate(NAMES, 1)}
        write_tested_run([(f"try {name}", minute, "passed") for name, minute in minutes.items()], minutes)
        return scan(backend="backend.log", results="results.json", tz="UTC").to_json()


@pytest.fixture
def report(scanned):
    return msgspec.json.decode(scanned, type=ScanReport)


def shown(report, medium):
    """The words of the page, without its markup."""
    if medium == "terminal":
        return render_terminal(report, colour=False, width=100)
    text = render(report, medium)
    if medium == "markdown":
        return text.replace("\\", "")
    return html.unescape(re.sub("<.*?>", "", re.search("(?s)<main>.*</main>", text)[0]))


def difference(kind="new", count=3, usual=(0, 0), **more):
    given = {"text": "Using the cached price", "test": "try card", "passing_runs": 5} | more
    return Difference(
        kind=kind, template="<*>", service="billing", level="info", count=count, usual_min=usual[0],
        usual_max=usual[1], source="backend", path="billing.log", line=17, **given,
    )  # fmt: skip


@MEDIA
def test_failing_comes_before_warning_and_new_before_known(report, medium):
    for incident, state in zip(report.incidents, ("known", "new", "returned", "new", "new"), strict=True):
        incident.history = Past(state, None, None, 1, 1)
    report.incidents[1].severity, report.incidents[3].in_baseline = "warning", True
    text = shown(report, medium)
    assert list(dict.fromkeys(re.findall(r"(\w+)Error", text))) == ["Stock", "Price", "Card", "Mail", "Index"]
    assert medium != "markdown" or "| StockError (no. 1) |" in text


@pytest.mark.parametrize("medium", ["markdown", "terminal"])
def test_the_first_screen_has_each_exception_with_its_frame_and_test(report, medium):
    report.incidents[-1].in_baseline = False
    screen = "\n".join(shown(report, medium).split("\n")[:15])
    assert re.search(r"new\W+PriceError", screen)
    for name in NAMES:
        assert re.search(
            rf"{name.title()}Error: it broke\W+srv/app/{name}.py:12.*Caused by: try {name}", screen
        )


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (difference(), "new, 3 times"),
        (difference(count=1), "new, once"),
        (difference("missing", 0, (1, 1)), "missing; passing runs had 1"),
        (difference("changed", 41, (2, 3)), "41 times; passing runs had 2 to 3"),
        (difference("changed", 1, (1200, 1200), passing_runs=1), "once; the passing run had 1,200"),
    ],
)
def test_a_difference_in_one_line(given, words):
    assert describe(given) == words


@MEDIA
def test_differences_follow_failing_incidents_and_else_the_verdict(report, medium):
    report.differences = [difference(), difference("missing", 0, (1, 1), text="Mail sent", from_run="monday")]
    before, _, after = shown(report, medium).partition("Differences from passing runs")
    assert "PriceError" in before
    parts = ("change no verdict", "new, 3 times", "Using the cached price", "billing · test: try card")
    assert all(part in after for part in (*parts, "Mail sent", "billing.log:17 of run monday"))
    report.reasons = []
    for incident in report.incidents:
        incident.severity = "warning"
    before, _, after = shown(report, medium).partition("Differences from passing runs")
    assert "PriceError" in after and "PriceError" not in before and "5 tests" not in before


@MEDIA
def test_differences_are_bounded_and_stay_text(report, medium):
    odd = "<img src=x> \x1b[2J"
    report.differences = [difference(text=odd + "long " * 999, test=odd)] * 300
    text = shown(report, medium)
    assert "<img src=x> \\x1b".replace("\\", "\\" * (medium != "markdown")) in text and "\x1b" not in text
    assert re.search(r"2\d\d more differences left out", text) and "long " * 150 not in text


@MEDIA
def test_empty_sections_are_left_out(report, medium):
    report.incidents, report.tests = [], []
    assert not re.search(
        "Incidents|Tests|Differences|Criteria|Timeline|Troubleshooting", shown(report, medium)
    )
