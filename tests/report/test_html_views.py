"""A real browser reads the HTML report of a large run by incident and by test."""

from pathlib import Path

import msgspec
import pytest
from support.commands import in_process
from support.large_run import write_large_run

from lbs.report import render
from lbs.results import Difference, ScanReport

pytestmark = pytest.mark.slow
FAULTY = range(3, 200, 6)[:30]
OVERFLOWING = """[...document.querySelectorAll("main *")].filter((node) =>
    node.checkVisibility() && !node.closest(".scroll *") && node.getBoundingClientRect().right > 375
).map((node) => node.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The second of two saved runs, which has two incidents that the first had not."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("run"))
        in_process("log", "scan", *write_large_run(FAULTY[:-2]), "--save")
        in_process("log", "scan", *write_large_run(FAULTY, day=2), "--save", "--output", "report.html")
        in_process("log", "scan", *write_large_run(FAULTY, day=2), "--output", "report.json")
        return Path("report.html").absolute()


def visible(page):
    return page.locator(".incident:visible").count(), page.locator(".test:visible").count()


def test_the_first_screen_has_the_new_incidents_with_their_frames_and_tests(report, visit):
    page = visit(report)
    assert visible(page) == (30, 0) and page.locator(".test").count() == 200
    assert page.locator(".incident .chip").all_inner_texts() == ["new"] * 2 + ["known"] * 28
    first = page.locator(".incident > summary").first
    assert all(
        part in first.inner_text()
        for part in (
            "KeyError: 'currency'",
            "checkout.py:191 in delete_for_member",
            "checkout: delete as member",
        )
    )
    assert page.locator("#incident-5").bounding_box()["y"] < page.viewport_size["height"]
    first.click()
    assert page.locator("#incident-1 .chain strong").all_inner_texts() == ["nginx", "api"]


def test_the_filter_works_in_both_views(report, visit):
    page = visit(report)
    page.fill("#filter", "CHECKOUT delete_for_member")
    assert (visible(page), page.inner_text("#shown")) == ((1, 0), "1 of 30 incidents")
    page.get_by_label("By test").check()
    assert (visible(page), page.inner_text("#shown")) == ((0, 1), "1 of 200 tests")
    page.fill("#filter", "cart.spec.ts")
    assert visible(page) == (0, 20)
    page.fill("#filter", "nothing says this")
    assert (visible(page), page.inner_text("#shown")) == ((0, 0), "0 of 200 tests")
    page.fill("#filter", "")
    assert visible(page) == (0, 30)
    page.get_by_text("170 more tests").click()
    assert visible(page) == (0, 200)


def test_the_keyboard_is_enough(report, visit):
    page = visit(report)
    keys = page.keyboard
    keys.press("Tab")
    keys.press("ArrowRight")
    assert visible(page) == (0, 30)
    keys.press("/")
    # Only the test has the name of its file, so following its link has to clear the filter.
    keys.type("checkout.spec.ts delete_for_member")
    assert visible(page) == (0, 1)
    keys.press("Tab")
    keys.press("Enter")
    page.wait_for_selector("#incident-1 > summary:focus")
    assert visible(page) == (30, 0) and "total = price(order)" in page.inner_text("#incident-1")
    keys.press("Enter")
    assert not page.locator("#incident-1 .chain").is_visible()


def test_nothing_overflows_a_phone(report, visit):
    page = visit(report)
    page.set_viewport_size({"width": 375, "height": 667})
    for view in ("By incident", "By test"):
        page.get_by_label(view).check()
        page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true })")
        assert page.evaluate(OVERFLOWING) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_difference_shows_under_its_test_obeys_the_filter_and_stays_text(report, visit):
    scan = msgspec.json.decode(report.with_suffix(".json").read_bytes(), type=ScanReport)
    text = "<img src=x> fallback " + "x" * 300
    scan.differences = [
        Difference(
            kind="changed", template="<*>", service="api", level="info", test="cart: create as guest", count=41,
            usual_min=2, usual_max=3, passing_runs=5, source="backend", path="api.log", line=1, text=text,
        )
    ]  # fmt: skip
    Path("report.html").write_text(render(scan, "html"), "utf-8")
    page = visit("report.html")
    page.set_viewport_size({"width": 375, "height": 667})
    page.get_by_label("By test").check()
    page.fill("#filter", "fallback")
    assert page.inner_text("#shown") == "1 of 200 tests, 1 of 1 difference"
    assert page.locator("pre:visible").all_inner_texts() == [text] * 2 and page.evaluate(OVERFLOWING) == []
    page.fill("#filter", "KeyError")
    assert not page.locator(".difference").is_visible()


def test_without_javascript_both_views_show_and_no_dead_control(report, chromium):
    page = chromium.new_page(java_script_enabled=False)
    page.goto(report.as_uri())
    assert visible(page) == (30, 30) and not page.locator("#filter").is_visible()
    page.locator(".incident > summary").first.click()
    assert page.locator("#incident-1 .chain").is_visible()
    page.close()
