import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import ROOT
from junitparser import JUnitXml, Skipped
from processes import SERVER, free_port
from workspaces import TRACEBACK

PRELUDE = f"""
import os, pytest, sys
def log(text="INFO:shop:served"):
    with open("app.log", "a") as file:
        print(text, file=file)
def fault():
    log("ERROR:shop:" + {TRACEBACK!r})
"""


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
            assert loaded == {"lbs.errors", "lbs.qa", "lbs.qa.pytest_plugin"}
    """)
    assert (done.returncode, "lbs:" in done.stdout) == (0, False)


def test_a_fault_fails_the_test_in_whose_window_it_fell():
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
        def test_warned(): log("ERROR:shop:the kettle is slow")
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
        def test_after(): log()
        """,
        "--lbs-backend-log=app.log",
    )
    failed = "faulty declared_another teardown skipped red_anyway xfail rotated truncated leak"
    assert set(done.bad) == {f"test_{name}" for name in failed.split()}
    assert "no oolong" in done.bad["test_faulty"] and "truncated" in done.bad["test_truncated"]
    assert "assert 1 == 2" in done.bad["test_red_anyway"] and "Captured lbs call" in done.stdout
    assert key not in done.stdout


def test_a_log_may_appear_late_but_must_appear():
    Path("pytest.ini").write_text("[pytest]\nlbs_backend_log = app.log\nlbs_settle = 0\n")
    missing = run_pytest("def test_a(): pass\ndef test_b(): pass")
    assert list(missing.bad) == ["test_b"] and "There is no backend log" in missing.bad["test_b"]
    assert list(run_pytest("def test_a(): pass\ndef test_b(): fault()\ndef test_c(): pass").bad) == ["test_b"]
    assert "nothing was logged" in run_pytest("def test_a(): pass").stdout


def test_a_bad_setting_is_a_usage_error():
    done = run_pytest("def test_a(): pass", "--lbs-backend-log=app.log", "-o", "lbs_settle=soon")
    assert (done.returncode, "lbs_settle must be" in done.stderr) == (pytest.ExitCode.USAGE_ERROR, True)


def test_with_a_real_browser_and_server(chromium):
    shutil.copy(ROOT / "tests/conftest.py", "browser.py")
    port = free_port()
    with subprocess.Popen([*SERVER, str(port), "app.log"], stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            done = run_pytest(
                f"""
                from browser import chromium
                @pytest.fixture
                def page(chromium, lbs_record_page):
                    page = chromium.new_page()
                    lbs_record_page(page)
                    page.goto("http://127.0.0.1:{port}/")
                    yield page
                    page.close()
                def test_healthy(page): assert page.title() == "Tea"
                def test_uncaught(page): page.evaluate("setTimeout(() => null.tea, 10); 0")
                def test_500(page): page.evaluate("fetch('/fail').then(() => 0)")
                @pytest.mark.lbs_expect("key_error")
                def test_declared_500(page): page.evaluate("fetch('/fail').then(() => 0)")
                def test_healthy_again(page): page.evaluate("console.log('a TypeError is a kind of error')")
                """,
                "--lbs-backend-log=app.log",
            )
        finally:
            server.terminate()
    assert set(done.bad) == {"test_uncaught", "test_500"}
    assert "reading 'tea'" in done.bad["test_uncaught"]
    assert "KeyError" in done.bad["test_500"] and "1 incident" in done.bad["test_500"]
