import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from junitparser import JUnitXml, Skipped
from support.paths import ROOT
from support.processes import SERVER, free_port
from support.workspaces import TRACEBACK

PRELUDE = f"""
import os, pytest, subprocess, sys, time
def log(text="INFO:shop:served"):
    with open("app.log", "a") as file:
        print(text, file=file)
def fault():
    log("ERROR:shop:" + {TRACEBACK!r})
def wait_for(name):
    while not os.path.exists(name): time.sleep(0.01)
def signal(name):
    open(name, "w").close()
"""


@pytest.fixture(autouse=True)
def short_wait(neutral_surroundings):
    Path("lbs.toml").write_text("quiet_seconds = 0\n")


def run_pytest(tests, *flags):
    """The process, with `.bad`: the text of each test that failed or had an error."""
    Path("test_shop.py").write_text(PRELUDE + textwrap.dedent(tests))
    command = [sys.executable, "-m", "pytest", "--strict-markers", "--junitxml=out.xml", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert "INTERNALERROR" not in done.stdout, done.stdout
    cases = (
        [case for suite in JUnitXml.fromfile("out.xml") for case in suite] if Path("out.xml").exists() else []
    )
    done.bad = {
        case.name: each.text for case in cases for each in case.result if not isinstance(each, Skipped)
    }
    return done


def test_unconfigured_it_does_nothing():
    done = run_pytest("""
        @pytest.mark.lbs_expect("anything")
        def test_cheap():
            fault()
            loaded = {name for name in sys.modules if name.startswith(("lbs.", "polars", "msgspec"))}
            assert loaded == {"lbs.errors", "lbs.pytest_plugin", "lbs.pytest_plugin.hooks"}
    """)
    assert (done.returncode, "lbs:" in done.stdout) == (0, False)


def test_a_fault_fails_the_test_in_whose_window_it_fell():
    with Path("lbs.toml").open("a") as file:
        file.write("[[allow]]\nmatch = 'till is open'\nreason = 'Known.'\nservice = 'shop'\n")
    Path("app.log").write_text("ERROR:shop:" + TRACEBACK + "\n")
    key = "sk-" + "Zq7Lm2Xv9B" * 4
    done = run_pytest(
        f"""
        @pytest.fixture
        def untidy():
            yield
            fault()
        def test_before(): log()
        def test_faulty(): fault()
        def test_quiet(): pass
        def test_warned(): log("WARNING:shop:the kettle is slow")
        @pytest.mark.lbs_expect("no oolong")
        def test_declared(): fault()
        @pytest.mark.lbs_expect("timeout")
        def test_declared_another(): fault()
        def test_teardown(untidy): pass
        def test_skipped(): fault(); pytest.skip()
        def test_red_anyway(): fault(); assert 1 == 2
        @pytest.mark.xfail
        def test_xfail(): fault(); assert 1 == 2
        @pytest.mark.xfail
        def test_xfail_alone(): assert 1 == 2
        def test_without_sleep(monkeypatch): monkeypatch.setattr("time.sleep", None)
        def test_rotated(): fault(); os.rename("app.log", "app.log.1"); log()
        def test_truncated(): open("app.log", "w").close()
        @pytest.mark.lbs_expect("secret_leak")
        def test_leak(): log("INFO:shop:using {key}")
        def test_allowed_by_name(): log("ERROR:shop:the till is open")
        def test_after(): log()
        """,
        "--lbs-log=shop=app.log",
    )
    failed = "faulty declared_another teardown skipped red_anyway xfail rotated truncated leak"
    assert set(done.bad) == {f"test_{name}" for name in failed.split()}
    assert "no oolong" in done.bad["test_faulty"] and "truncated" in done.bad["test_truncated"]
    assert "assert 1 == 2" in done.bad["test_red_anyway"] and "Captured lbs call" in done.stdout
    assert key not in done.stdout


def test_a_log_may_appear_late_but_must_appear():
    Path("pytest.ini").write_text("[pytest]\nlbs_backend_log = app.log\nlbs_settle = 0\n")
    missing = run_pytest("def test_a(): pass\ndef test_b(): pass")
    assert missing.returncode == 1 and "There is no backend log" in missing.stdout
    assert list(run_pytest("def test_a(): pass\ndef test_b(): fault()\ndef test_c(): pass").bad) == ["test_b"]


@pytest.mark.parametrize("flags", [[], ["-n2"]])
def test_a_silent_backend_does_not_pass(flags):
    Path("app.log").write_text("INFO:shop:yesterday\n")
    done = run_pytest("def test_a(): pass", "--lbs-backend-log=app.log", *flags)
    assert (done.returncode, done.stdout.count("nothing was logged")) == (1, 1)


@pytest.mark.parametrize(("flag", "code"), [("--collect-only", 0), ("--help", 0), ("-kother", 5)])
def test_without_tests_there_is_no_verdict(flag, code):
    done = run_pytest("def test_a(): pass", "--lbs-backend-log=app.log", flag)
    assert (done.returncode, "session fails" in done.stdout) == (code, False)


@pytest.mark.parametrize(
    ("conftest", "when"),
    [
        ("fault()", "before the first"),
        ("def pytest_configure(): fault()", "before the first"),
        ("def pytest_sessionstart(): open('app.log', 'w').close(); fault()", "before the first"),
        ("def pytest_sessionfinish(): fault()", "after the last"),
        ("def pytest_unconfigure(): fault()", "after the last"),
    ],
)
def test_a_fault_in_a_hook_fails_the_session(conftest, when):
    Path("app.log").write_text("INFO:shop:yesterday\n")
    Path("conftest.py").write_text(PRELUDE + conftest)
    done = run_pytest("@pytest.mark.lbs_expect('oolong')\ndef test_a(): log()", "--lbs-backend-log=app.log")
    assert (done.returncode, done.bad) == (1, {})
    assert f"{when} test" in done.stdout and "no oolong" in done.stdout


@pytest.mark.parametrize("flags", [[], ["-n2"]])
@pytest.mark.parametrize("start", ["open('app.log', 'w').close()", "os.remove('app.log')"])
def test_a_server_may_begin_its_log_anew(start, flags):
    Path("app.log").write_text("ERROR:shop:" + TRACEBACK + "\n")
    hook = f"def pytest_configure(config):\n    if not hasattr(config, 'workerinput'): {start}"
    Path("conftest.py").write_text(PRELUDE + hook)
    done = run_pytest("def test_a(): log()", "--lbs-backend-log=app.log", *flags)
    assert done.returncode == 0, done.stdout


def test_the_session_waits_for_quiet_logs():
    Path("lbs.toml").write_text("quiet_seconds = 2\n")
    Path("fault.txt").write_text("ERROR:shop:" + TRACEBACK + "\n")
    late = "subprocess.Popen('sleep 0.3; cat fault.txt >> app.log', shell=True)"
    Path("conftest.py").write_text(f"{PRELUDE}def pytest_unconfigure(): {late}")
    done = run_pytest("def test_a(): log()", "--lbs-backend-log=app.log")
    assert done.returncode == 1 and "no oolong" in done.stdout


@pytest.mark.parametrize("flags", [[], ["-n2"]])
def test_a_retry_does_not_erase_a_fault(flags):
    done = run_pytest(
        """
        def first(name):
            return not os.path.exists(name) and not signal(name)
        def test_faulty_once():
            if first("a"): fault()
        def test_red_and_faulty_once():
            if first("b"): fault(); assert 0
        def test_only_flaky():
            assert not first("c")
        """,
        "--lbs-backend-log=app.log",
        "--reruns=2",
        *flags,
    )
    assert done.returncode == 1 and "no oolong" in done.stdout
    assert set(done.bad) == (set() if flags else {"test_faulty_once", "test_red_and_faulty_once"})


@pytest.mark.parametrize(
    ("first", "second", "later", "fails"),
    [
        ("", "", "", True),
        ("oolong", "", "", False),
        ("timeout", "", "", True),
        ("oolong", "no oolong", "fault()", True),
        ("oolong", "", "open('app.log', 'w').close(); log()", True),
    ],
)
def test_under_xdist_a_fault_is_judged_once(first, second, later, fails):
    def marked(match):
        return f"@pytest.mark.lbs_expect({match!r})" if match else ""

    Path("conftest.py").write_text(
        f"{PRELUDE}def pytest_unconfigure(config):\n    if not hasattr(config, 'workerinput'): {later or 'pass'}"
    )
    done = run_pytest(
        f"""
        {marked(first)}
        def test_a(): wait_for("b runs"); fault(); signal("logged")
        {marked(second)}
        def test_b(): signal("b runs"); wait_for("logged")
        """,
        "--lbs-backend-log=app.log",
        "-n2",
    )
    assert (done.returncode, done.bad, done.stdout.count("session fails")) == (fails, {}, fails), done.stdout


def test_under_xdist_each_worker_may_have_its_own_log():
    Path("conftest.py").write_text(
        "import os\ndef pytest_configure(config):\n"
        "    config.option.lbs_backend_log = ['app.log' if hasattr(config, 'workerinput') else 'none.log']"
    )
    assert "no oolong" in run_pytest("def test_a(): fault()", "-n1").stdout
    assert run_pytest("def test_a(): log()", "-n1").returncode == 0


def test_an_old_pytest_is_told_so_in_one_line():
    Path("old.py").write_text("import pytest; pytest.__version__ = '6.2.5'")
    assert run_pytest("def test_a(): pass", "-pold").returncode == 0
    done = run_pytest("def test_a(): pass", "-pold", "--lbs-backend-log=app.log")
    [line] = done.stderr.strip().splitlines()
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and "needs pytest 7" in line


def test_a_bad_setting_is_a_usage_error():
    done = run_pytest("def test_a(): pass", "--lbs-backend-log=app.log", "-o", "lbs_settle=soon")
    assert (done.returncode, "lbs_settle must be" in done.stderr) == (pytest.ExitCode.USAGE_ERROR, True)


@pytest.mark.parametrize("flags", [[], ["-n1"]])
def test_with_a_real_browser_and_server(chromium, flags):
    shutil.copy(ROOT / "tests/conftest.py", "browser.py")
    shutil.copytree(ROOT / "tests/support", "support")
    port = free_port()
    with subprocess.Popen([*SERVER, str(port), "app.log"], stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            done = run_pytest(
                f"""
                from browser import chromium
                @pytest.fixture
                def page(chromium, lbs_record_page):
                    page = chromium.new_context().new_page()
                    lbs_record_page(page)
                    page.goto("http://127.0.0.1:{port}/")
                    yield page
                    page.context.close()
                def test_healthy(page): assert page.title() == "Tea"
                def test_uncaught(page): page.evaluate("setTimeout(() => null.tea, 10); 0")
                def test_500(page): page.evaluate("fetch('/fail').then(() => 0)")
                @pytest.mark.lbs_expect("key_error")
                def test_declared_500(page): page.evaluate("fetch('/fail').then(() => 0)")
                def test_popup(page):
                    with page.expect_popup() as popup: page.evaluate("open('/'); 0")
                    popup.value.wait_for_load_state()
                    popup.value.evaluate("setTimeout(() => null.milk); 0")
                def test_second_page(page): page.context.new_page().evaluate("setTimeout(() => null.jam); 0")
                def test_healthy_again(page): page.evaluate("console.log('a TypeError is a kind of error')")
                """,
                "--lbs-backend-log=app.log",
                *flags,
            )
        finally:
            server.terminate()
    assert set(done.bad) == {"test_uncaught", "test_500", "test_popup", "test_second_page"}
    assert "reading 'tea'" in done.bad["test_uncaught"]
    assert "KeyError" in done.bad["test_500"] and "1 incident" in done.bad["test_500"]
