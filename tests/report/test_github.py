"""The job summary and the annotations on GitHub Actions."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.logs import entry, write
from support.workspaces import TRACEBACK, add_case, add_suite

SCAN = ("log", "scan", "--backend-log", "a.log")
SUMMARY = Path("summary.md")
INSTALLED = "/venv/lib/python3.12/site-packages"


@pytest.fixture(autouse=True)
def on_github(neutral_surroundings, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / SUMMARY))
    write("a.log", fault())


def fault(frame="/app/shop/views.py", message="no tea", function="pay"):
    stack = (
        f'Traceback (most recent call last):\n  File "{frame}", line 2, in {function}\n    cart.pay(now)\n'
    )
    return entry(f"failed\n{stack}ValueError: {message}", "ERROR")


def commands(done):
    """The lines that GitHub's runner would take for commands."""
    lines = re.split("[\r\n]", f"{done.stdout}\n{done.stderr}")
    return [each for each in lines if re.match(r"\s*::[\w-]+(?: .*)?::", each) or "##[" in each]


def test_the_summary_is_appended_and_json_stays_alone_on_stdout(lbs):
    write("shop/views.py", "")
    write(SUMMARY, "before")
    done = lbs(*SCAN, "--json")
    assert done.json["status"] == "fail" and SUMMARY.read_text().startswith("before\n\n# FAIL")
    assert done.stderr.startswith(
        "::error file=shop/views.py,line=2,title=lbs%3A ValueError::ValueError: no tea%0A"
    )


@pytest.mark.parametrize(
    ("frame", "files", "expected"),
    [
        ("/app/shop/views.py", ["api/shop/views.py", "blog/views.py"], "api/shop/views.py"),
        ("/home/me/tea/shop/views.py", ["shop/views.py"], "shop/views.py"),
        ("/usr/src/app/main.py", ["main.py"], "main.py"),
        ("C:\\tea\\shop\\views.py", ["shop/views.py"], "shop/views.py"),
        ("shop/views.py", ["api/shop/views.py"], "api/shop/views.py"),
        ("{root}/a/views.py", ["a/views.py", "b/a/views.py"], "a/views.py"),
        ("/app/a,b/100%.py", ["a,b/100%.py"], "a%2Cb/100%25.py"),
        ("/data/release/quoted.py", ["api/quoted.py"], "api/quoted.py"),
        (f"{INSTALLED}/shop/views.py", ["src/shop/views.py"], "src/shop/views.py"),
        ("/app/shop/views.py", ["a/shop/views.py", "b/shop/views.py"], None),
        ("/app/shop/views.py", ["blog/views.py"], None),
        ("{root}/../views.py", ["blog/views.py"], None),
        (
            f"{INSTALLED}/redis/client.py",
            ["shop/redis/client.py", "env/lib/site-packages/redis/client.py"],
            None,
        ),
        ("/usr/lib/python3.12/json/decoder.py", ["json/decoder.py"], None),
        ("{root}/vendor/six.py", ["vendor/six.py"], None),
    ],
)
def test_an_annotation_is_only_at_a_file_that_is_surely_the_frames(lbs, tmp_path, frame, files, expected):
    for name in files:
        write(name, "def pay():\n    cart.pay(now)\n" * ("quoted" in name))
    write("a.log", fault(frame.format(root=tmp_path)))
    assert re.findall("::error file=(.*?),line=2,", lbs(*SCAN).stderr) == [expected] * bool(expected)


@pytest.mark.parametrize("format", ["markdown", "json", "brief", "junit", "html"])
@pytest.mark.parametrize("command", [SCAN, ("test", "report", "--batch", "runs")])
def test_log_text_is_no_command_and_no_markup(lbs, command, format):
    text = "##[error]a %0A::add-mask::b <img src=x>\r::warning::c\n  ::stop-commands::d\n::error file=x::e"
    write("shop/views.py", "")
    write("runs/one/result.json", '{"status": "pass"}')
    for name in ("a.log", "runs/one/backend.log"):
        write(name, fault(message=text))
    done = lbs(*command, "--format", format)
    if format == "brief" and "--batch" in command:
        assert "tells of one run" in done.stderr
        return
    [ours] = commands(done)
    assert ours.startswith("::error file=shop/views.py") and "%250A" in ours and "##[" not in ours
    assert not re.search(r"(?<!\\)<img", re.sub(r"(?s)(`+).*?\1", "", SUMMARY.read_text()))


def test_there_are_no_more_annotations_than_github_shows(lbs):
    write("shop/views.py", "")
    write("a.log", "".join(fault(function=f"pay_{letter}") for letter in "abcdefghijklm"))
    assert len(commands(lbs(*SCAN))) == 10


@pytest.mark.parametrize(("room", "ending"), [(200, "the whole report.\n"), (5, "x")])
def test_the_summary_stays_within_its_limit(lbs, room, ending):
    write(SUMMARY, "x" * (2**20 - room))
    assert lbs(*SCAN).returncode == 0
    assert SUMMARY.stat().st_size <= 2**20 and SUMMARY.read_text().endswith(ending)


def test_a_summary_that_is_the_output_is_written_once(lbs):
    lbs(*SCAN, "--output", SUMMARY)
    assert SUMMARY.read_text().count("# FAIL: log scan") == 1


def test_a_summary_that_cannot_be_written_changes_no_exit_code(lbs):
    SUMMARY.mkdir()
    done = lbs(*SCAN)
    assert (done.returncode, "summary was not written" in done.stderr) == (0, True)


@pytest.mark.parametrize("setting", [("LBS_GITHUB", "off"), ("GITHUB_ACTIONS", "")])
def test_it_can_be_turned_off(lbs, monkeypatch, setting):
    write("shop/views.py", "")
    monkeypatch.setenv(*setting)
    assert (lbs(*SCAN).stderr, SUMMARY.exists()) == ("", False)


def test_a_suite_annotates_the_faults_of_its_cases(lbs):
    write("shop/orders.py", "")
    add_case(script=f"log('ERROR', {TRACEBACK!r}); result('pass')")
    add_suite("order")
    [ours] = commands(lbs("suite", "run", "daily", "--backend-log", write("backend.log", "")))
    assert ours.startswith("::error file=shop/orders.py,line=7") and "NO-GO" in SUMMARY.read_text()


@pytest.mark.slow
def test_the_pytest_plugin_tells_github_too(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write("shop/views.py", "")
    write("lbs.toml", "quiet_seconds = 0\n")
    text = fault(message="##[error]a\n::warning::b")
    write("test_shop.py", f"def test_pay():\n    with open('a.log', 'a') as log: log.write({text!r})\n")
    command = [sys.executable, "-m", "pytest", "-plbs", "--assert=plain", "--lbs-log=a.log"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    [ours] = commands(done)
    assert ours.startswith("::error file=shop/views.py,line=2") and "test_pay" in ours
    assert SUMMARY.read_text().startswith("# FAIL")
