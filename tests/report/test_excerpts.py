"""A shortened traceback keeps the application's frames and the exception, in the pages and in the JSON."""

import re

import pytest
from support.logs import entry, failing, scanned, write
from support.paths import FIXTURES

from lbs.report.escape import fold

SITE = "/opt/venv/lib/python3.12/site-packages"
HEAD = "Traceback (most recent call last):\n"


def frame(file, function):
    return f'  File "{file}", line 7, in {function}\n    {function}_source()\n    ^^^^^^^^\n'


def libraries(count):
    return "".join(frame(f"{SITE}/web/layer{n}.py", "wrap") for n in range(count))


def traceback(count, root="/srv/shop", error="KeyError: 'basket'"):
    """The application's frames lie in the middle, where a cut by position would lose them."""
    own = frame(f"{root}/views.py", "pay") + frame(f"{root}/cart.py", "total")
    return f"{HEAD}{libraries(count)}{own}{libraries(count + 1)}{error}"


def has_the_cause(text, count):
    wanted = ("in pay", "in total", "total_source()", "KeyError: ", f"{count} library frames left out")
    return all(part in text for part in wanted) and "layer" not in text


@pytest.mark.parametrize("format", ["markdown", "html"])
@pytest.mark.parametrize("root", ["/srv/shop", f"{SITE}/langbot"])
def test_a_page_keeps_the_applications_frames(lbs, format, root):
    count = 8 if format == "markdown" else 90
    log = write("a.log", entry(f"Failed\n{traceback(count, root)}", "ERROR"))
    assert has_the_cause(lbs("log", "scan", "--backend-log", log, "--format", format).stdout, count)


@pytest.mark.parametrize(
    "message", ["'basket'", "x " * 9000, "a line\n" * 3000], ids=["short", "wide", "tall"]
)
def test_a_long_sample_keeps_them(message):
    [incident] = failing(scanned(entry(f"Failed\n{traceback(90, error=f'KeyError: {message}')}", "ERROR")))
    text = incident["samples"][0]["text"]
    assert has_the_cause(text, 90) and len(text) <= 8100 and "Failed" in text


def test_a_traceback_that_fits_is_whole():
    assert fold(traceback(1), 24) == traceback(1)


def test_a_narrow_excerpt_keeps_the_end_of_a_path():
    text = fold(traceback(9, "/srv" + "/deep" * 20), 8, 60)
    assert has_the_cause(text, 9) and 'cart.py", line 7, in total' in text


def test_a_traceback_on_one_line_gets_its_lines_back():
    assert has_the_cause(fold(traceback(9).replace("\n", "\\n").replace('"', '\\"'), 8), 9)


def test_each_exception_of_a_chain_stays():
    link = "\n\nThe above exception was the direct cause of the following exception:\n\n"
    text = fold(link.join([traceback(9, error="OSError: refused"), traceback(9)]), 8)
    assert "OSError: refused" in text and has_the_cause(text, 9)


def test_members_of_a_group_keep_their_frames():
    member = re.sub("(?m)^", "    | ", traceback(9))
    outer = re.sub("(?m)^", "  | ", f"{libraries(5)}ExceptionGroup: tasks (1 sub-exception)")
    text = fold(f"  + Exception Group {HEAD}{outer}\n  +-+------ 1 ------\n{member}\n    +------", 12)
    assert "ExceptionGroup: tasks" in text and has_the_cause(text, 9)


def test_without_a_frame_of_the_application_the_innermost_stays():
    text = fold(f"{HEAD}{libraries(20)}OSError: refused", 8)
    assert "19 library frames" in text and "layer19.py" in text and text.endswith("OSError: refused")


def test_deep_recursion_keeps_the_innermost_frames():
    frames = "".join(frame("/srv/shop/tree.py", f"step{n}") for n in range(500))
    text = fold(f"{HEAD}{frames}RecursionError: too deep", 8)
    assert text.count("\n") < 10 and "step499_source" in text and "496 application frames left out" in text


def test_a_javascript_stack():
    express = "    at next (/srv/node_modules/express/route.js:149:13)\n" * 10
    text = fold(f"TypeError: no cart\n{express}    at async pay (/srv/cart.js:4:9)\n{express}", 8)
    gap = "[... 10 library frames left out ...]"
    assert text.split("\n") == ["TypeError: no cart", gap, "    at async pay (/srv/cart.js:4:9)", gap]


def test_a_box_of_rich():
    def boxed(place, function):
        rows = [
            *re.findall(".{1,40}", f"{place}:7 in {function}"),
            "",
            "  6 before()",
            f"❱ 7 {function}_source()",
        ]
        return "".join(f"│ {row:<40} │\n" for row in rows)

    web = boxed(f"{SITE}/web/layer.py", "wrap") * 9
    own = boxed("/srv/shop/views.py", "pay") + boxed("/srv/shop/cart.py", "total")
    assert has_the_cause(
        fold(f"╭─ Traceback (most recent call last) ─╮\n{web}{own}{web}╰─╯\nKeyError: 1", 8), 9
    )


def test_a_member_of_a_group_that_rich_drew():
    text = fold((FIXTURES / "tracebacks/structlog-group.log").read_text("utf-8"), 8)
    assert "ExceptionGroup: tasks" in text and "in charge" in text and "PaymentDeclined: card refused" in text


def test_other_text_keeps_its_ends():
    assert fold("\n".join(map(str, range(100))), 3) == "0\n[... 97 lines left out ...]\n98\n99"
