"""Reports show which tests are blamed, stay short for a large suite, and keep titles as text."""

import html

import msgspec
import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from support.runner_runs import write_tested_run

from lbs import scan
from lbs.report import render, render_terminal
from lbs.results import ScanReport

ODD = "<script>x</script> | [a](b) \x1b[2J"
TESTS = [
    ("pay", 1, "passed"),
    ("search", 2, "passed"),
    (ODD, 2, "passed"),
    ("browse", 3, "passed"),
    ("log out", 4, "failed"),
    ("print", 5, "skipped"),
]
RERUN = f"for test in {' '.join(f'a.spec.ts:{n}' for n in range(200))} '`<b>'; do run \"$test\"; done"


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("run"))
        write_tested_run(TESTS, {"card": 1, "index": 2})
        return scan(backend="backend.log", results="results.json", tz="UTC")


@pytest.fixture
def report(scanned):
    report = msgspec.json.decode(scanned.to_json(), type=ScanReport)
    next(each for each in report.incidents if each.blame == "possible").rerun = RERUN
    return report


def pages(report):
    """The Markdown as a forge draws it, the HTML, and the terminal view."""
    markdown = MarkdownIt("commonmark").enable("table").render(render(report, "markdown"))
    return markdown, render(report, "html"), render_terminal(report, colour=False, width=80)


def test_the_api_has_tests_and_blame(scanned):
    assert scanned.tests.select("result", "verdict").rows() == [
        ("passed", "fail"),
        *[("passed", "inconclusive")] * 2,
        ("passed", "pass"),
        ("failed", "pass"),
        ("skipped", "not_run"),
    ]
    blame = scanned.incidents.sort("blame").select("blame", "tests")
    assert blame.rows() == [("certain", ["pay"]), ("possible", ["search", ODD])]


def test_each_page_leads_with_the_headline_and_names_the_tests(report):
    markdown, page, terminal = pages(report)
    assert "<strong>1 test passed while the backend failed.</strong>" in markdown
    assert 'class="headline">1 test passed while' in page
    assert terminal.splitlines()[1] == "  1 test passed while the backend failed."
    assert "<script>x" not in markdown + page and 'href="b"' not in markdown
    for text in (html.unescape(markdown), html.unescape(page), terminal):
        assert text.count("test passed while") == 1 and "\x1b" not in text
        assert "Caused by: pay" in text and "Possibly caused by: search; <script>x</script> | [a](b)" in text
        assert RERUN in text and "log out" in text
    assert "browse" not in markdown + terminal and "browse" in page.partition('class="folded"')[2]


def test_a_test_that_caused_one_event_is_told_from_the_suspects_of_another(report):
    own = next(each for each in report.incidents if each.blame == "certain")
    own.blame, own.tests = "possible", ["pay", "browse"]
    assert "Caused by: pay\n  Possibly also by: browse" in pages(report)[2]


def test_thousands_of_suspects_make_a_short_report(report):
    suspects = [msgspec.structs.replace(report.tests[1], title=f"case {n}") for n in range(2000)]
    incident = next(each for each in report.incidents if each.blame == "possible")
    report.tests[1:3], incident.tests = suspects, [each.title for each in suspects]
    markdown, page, terminal = pages(report)
    assert "and 1,994 more tests" in terminal and "1,983 more tests did not pass" in markdown
    assert markdown.count("case ") < 35 and page.count('class="test"') <= 550 and terminal.count("\n") < 70


def test_junit_has_a_case_for_each_test(report):
    (suite,) = JUnitXml.fromstring(render(report, "junit").encode())
    cases = [each for each in suite if each.classname == "shop.spec.ts"]
    outcomes = ["".join(type(result).__name__ for result in each.result) for each in cases]
    assert outcomes == ["Failure", "Error", "Error", "", "", "Skipped"]
    assert (cases[0].name, cases[0].time) == ("pay", 10) and "CardError" in cases[0].result[0].text
    assert RERUN in cases[1].result[0].text and "result: failed" in cases[4].system_out
    assert next(iter(suite)).result[0].message.startswith("FAIL: 1 test passed while")
