"""Each format shows the result, stays bounded, and keeps log text as text."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import Error, Failure, JUnitXml
from markdown_it import MarkdownIt
from support.past_runs import fault, scan, write_log, write_run
from support.paths import FIXTURES, LBS, ROOT

from lbs.report import escape, render, render_terminal
from lbs.results import CriterionResult, ScanReport

MARKUP = "<script>document.title='owned'</script> <img src=//x.invalid/a> ``` | [a](b) ]]> **b**"
CONTROLS = "\x07\x08\x1b]0;owned\x07\x9b\u202e\ufffe"
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def odd_log():
    return write_log("a.log", "disk", extra=fault("odd", "10:55:00", message=f"{MARKUP} {CONTROLS} end"))


def on_a_terminal(*arguments, **env):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        [*LBS, *map(str, arguments)], stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"} | env
    )
    os.close(theirs)
    output = b""
    with open(ours, "rb", buffering=0) as screen, pytest.raises((OSError, EOFError)):
        while chunk := screen.read(4096):
            output += chunk
        raise EOFError
    child.wait(60)
    return output.decode()


@settings(derandomize=True, database=None, max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from([*"`*_[]()<>|\\&#!~-+=.@ \na1", "```", "1. ", "http://a", "&lt;", "<b>"])).map(
        "".join
    )
)
def test_escaped_markdown_reads_as_the_text(text):
    flat = escape.line(text)
    for source in (escape.prose(text), escape.code(text), escape.table(["h"], [[text]])):
        tokens = MARKDOWN.parse(source)
        assert all(re.match("paragraph|inline|t[ahbrd]", token.type) for token in tokens)
        pieces = next((token.children for token in reversed(tokens) if token.type == "inline"), [])
        assert {piece.type for piece in pieces} <= {"text", "code_inline"}
        assert "".join(piece.content for piece in pieces).strip() == flat
    [block] = MARKDOWN.parse(escape.fence(text))
    assert block.content == text + "\n"


def test_markdown_leads_with_the_verdict_and_keeps_log_text_as_text(lbs, odd_log):
    text = scan(lbs, odd_log).stdout
    page = MARKDOWN.render(text)
    assert text.startswith("# FAIL")
    assert not re.search("<script|<img|<a |<strong>b", page) and "&lt;script&gt;" in page
    assert not set(text) & set("\x07\x08\x1b\x9b\u202e")


def test_a_terminal_gets_colour_unless_no_color_and_never_the_logs_escapes(odd_log):
    coloured = on_a_terminal("log", "scan", "--backend-log", odd_log, "--save", NO_COLOR="")
    plain = on_a_terminal("log", "scan", "--backend-log", odd_log, "--save", NO_COLOR="1")
    assert coloured.startswith("\x1b[1;31mFAIL")
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain
    trend = re.sub(r"\x1b\[[\d;]+m", "", on_a_terminal("history", "trend", COLUMNS="200"))
    assert "OddError" in plain and "OddError" in trend
    assert not set(plain + trend) & set("\x07\x08\x1b\x9b\u202e")


def test_a_batch_shows_progress_on_a_terminal():
    write_run("evidence/a")
    write_run("evidence/b", day=2)
    assert "2/2" in on_a_terminal("test", "report", "--batch", "evidence")


def test_reports_stay_bounded_and_say_what_they_left_out(lbs, odd_log):
    guard = msgspec.convert(scan(lbs, odd_log, "--json").json, ScanReport)
    for incident in guard.incidents:
        incident.title, incident.samples[0].text = "long " * 999, "line\n" * 9999
    guard.incidents *= 500
    guard.left_out = {"incidents": 77}
    guard.criteria = [CriterionResult("replies", "inconclusive", "no record")]
    texts = {format: render(guard, format) for format in ("markdown", "html", "junit")}
    texts["terminal"] = render_terminal(guard, colour=False, width=100)
    limits = {
        "markdown": (960, 30_000),
        "html": (900, 300_000),
        "junit": (900, 300_000),
        "terminal": (988, 8000),
    }
    for format, (hidden, size) in limits.items():
        assert len(texts[format]) < size
        assert all(
            part in texts[format] for part in (f"{hidden} more incidents", "77 incidents", "INCONCLUSIVE")
        )


def test_the_suggested_flag_and_line_excuse_the_incident(lbs):
    log = FIXTURES / "provider-401.log"
    line, flag = re.search(r"add `(.*?)` to the case, or pass `(.*?)`", scan(lbs, log).stdout).groups()
    assert yaml.safe_load(line) == {"expected_failures": flag.split()[1:]}
    assert scan(lbs, log, "--strict", *flag.split()).returncode == 0


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        (["r.HTML"], "<!doctype"),
        (["r.xml"], "<?xml"),
        (["r.json"], "{"),
        (["r.xml", "--format", "markdown"], "#"),
    ],
)
def test_the_format_follows_the_flag_and_else_the_extension(lbs, flags, start):
    scan(lbs, write_log("a.log"), "--output", *flags)
    assert Path(flags[0]).read_text("utf-8").startswith(start)


def test_junit_is_valid_with_control_characters(lbs, odd_log):
    done = scan(lbs, odd_log, "--format", "junit", "--expected-failure", "DiskError")
    [suite] = JUnitXml.fromstring(done.stdout.encode())
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (3, 2, 0, 1)
    [failure] = next(test for test in suite if test.name.startswith("OddError")).result
    assert isinstance(failure, Failure) and MARKUP in failure.text and r"\u202e" in failure.text


def test_junit_is_not_green_when_nothing_was_read(lbs):
    done = scan(lbs, write_log("a.log"), "--since", "2031-01-01T00:00:00Z", "--format", "junit")
    [[verdict]] = JUnitXml.fromstring(done.stdout.encode())
    assert isinstance(verdict.result[0], Error)


@pytest.mark.skipif(sys.platform == "win32", reason="The step is a shell script.")
def test_the_documented_ci_step_posts_a_summary():
    workflow = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/recipes.md").read_text("utf-8"), re.DOTALL)[1]
    [script] = [step["run"] for step in yaml.safe_load(workflow)["jobs"]["e2e"]["steps"] if "name" in step]
    write_log("logs/backend.log", "disk")
    env = {f"GITHUB_{name}": "1" for name in ("RUN_ID", "RUN_ATTEMPT", "REF_NAME")}
    env["GITHUB_ACTIONS"] = "true"
    env |= {"GITHUB_STEP_SUMMARY": "summary.md", "PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    assert subprocess.run(["bash", "-ec", script], env=os.environ | env, check=False).returncode == 1
    assert Path("summary.md").read_text("utf-8").startswith("# FAIL")
    assert sorted(os.listdir("reports")) == ["history", "junit.xml", "report.html"]


def fits_a_phone_in_light_and_dark(page):
    page.set_viewport_size({"width": 360, "height": 740})
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    return len(backgrounds) == 2 and page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_runs_page_in_chromium(lbs, odd_log, visit):
    folder = write_run("run")
    odd_log.replace(folder / "backend.log")
    (folder / "network.log").write_text(
        "[2026-03-01T10:01:00.500+08:00] [response] 500 http://127.0.0.1:5300/a\n"
    )
    (folder / "screenshot.png").write_bytes((ROOT / "docs/report.png").read_bytes())
    lbs("test", "report", "--evidence-dir", folder, "--output", "run.html")
    page = visit("run.html")
    assert page.title() == "FAIL: chat · lbs"
    assert page.locator("script").count() == page.locator("img").count() == 1
    assert page.locator("img").evaluate("image => image.naturalWidth") > 0
    odd = page.locator(".incident", has_text="OddError")
    assert MARKUP in odd.locator("h3").inner_text()

    marks = page.locator('[data-source="backend"] .mark')
    assert (marks.count(), page.locator('[data-source="network"] .mark').count()) == (2, 1)
    assert not odd.locator(".sample pre").is_visible()
    page.locator('.mark[title^="OddError"]').click()
    assert MARKUP in odd.locator(".sample pre").inner_text()

    page.fill("#filter", "HANDLE_ODD")
    assert (page.locator(".incident:visible").count(), page.inner_text("#shown")) == (1, "1 of 2 incidents")
    page.fill("#filter", "")
    assert page.locator(".incident:visible").count() == 2
    assert fits_a_phone_in_light_and_dark(page)


def test_the_trend_and_batch_pages_in_chromium(lbs, odd_log, visit):
    odd_log.replace(write_run("evidence/run") / "backend.log")
    (Path("evidence/run/result.json")).write_text(json.dumps({"status": "fail", "reason": MARKUP}))
    lbs("test", "report", "--batch", "evidence", "--save", "--output", "batch.html")
    lbs("history", "trend", "--output", "trend.html")
    for name, text in (("batch.html", "FAIL"), ("trend.html", MARKUP)):
        page = visit(name)
        assert text in page.inner_text("main")
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
        assert fits_a_phone_in_light_and_dark(page)
