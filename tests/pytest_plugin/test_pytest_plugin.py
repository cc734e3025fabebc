import json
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

pytestmark = pytest.mark.slow

PRELUDE = f"""
import os, pytest, subprocess, sys, time
def log(text="INFO:shop:served"):
    with open("app.log", "a") as file:
        file.write(text + "\\n")
def fault(tea="oolong"):
    log("ERROR:shop:" + {TRACEBACK!r}.replace("oolong", tea))
def wait_for(name):
    while not os.path.exists(name): time.sleep(0.01)
def signal(name):
    open(name, "w").close()
"""
# A backend in a thread, whose log has the id that it answers with.
BACKEND = """
import http.server, threading, urllib.error, urllib.request, uuid
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        id = self.headers.get("traceparent", "")[3:35] or uuid.uuid4().hex
        key = "trace_id" if "traceparent" in self.headers else "request_id"
        def tell(level, message): log(json.dumps({"level": level, "msg": message, key: id}))
        if self.path == "/late":
            threading.Thread(target=lambda: (wait_for("next"), tell("error", "no receipt"), signal("told"))).start()
        elif self.path.startswith("/swallow"): tell("error", "lost " + self.path[9:])
        self.send_response(500 if self.path == "/500" else 200)
        if key == "request_id": self.send_header("X-Request-ID", id)
        self.end_headers()
    def log_message(self, *_): pass
def serve(port=0):
    server = http.server.HTTPServer(("127.0.0.1", port), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
def get(url, **headers):
    try: urllib.request.urlopen(urllib.request.Request(url, headers=headers)).close()
    except urllib.error.HTTPError as error: error.close()
import json
"""
LOG = "--lbs-backend-log=app.log"
WITH_AND_WITHOUT_XDIST = pytest.mark.parametrize("flags", [[], ["-n1"]])


@pytest.fixture(autouse=True)
def cheap_pytest(neutral_surroundings, monkeypatch):
    Path("lbs.toml").write_text("quiet_seconds = 0\n")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    # pytest would compile all of lbs anew, and collect the garbage at its end.
    monkeypatch.setenv("PYTEST_ADDOPTS", "--assert=plain -pno:unraisableexception")
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")


def run_pytest(tests, *flags):
    """The process, with `.bad`: the text of each test that failed or had an error."""
    Path("test_shop.py").write_text(PRELUDE + textwrap.dedent(tests))
    Path("out.xml").unlink(missing_ok=True)
    plugins = ["-plbs", *["-pxdist"] * any(flag.startswith("-n") for flag in flags)]
    command = [sys.executable, "-m", "pytest", "--strict-markers", "--junitxml=out.xml", *flags, *plugins]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert "INTERNALERROR" not in done.stdout and "Traceback" not in done.stderr, done.stdout + done.stderr
    suites = JUnitXml.fromfile("out.xml") if Path("out.xml").exists() else []
    done.cases = [case for suite in suites for case in suite]
    done.bad = {
        case.name: each.text for case in done.cases for each in case.result if not isinstance(each, Skipped)
    }
    return done


def names(words):
    return {f"test_{name}" for name in words.split()}


def report():
    return json.loads(Path("report.json").read_text())


def test_unconfigured_it_does_nothing():
    done = run_pytest("""
        @pytest.mark.lbs_expect("anything")
        def test_cheap():
            fault()
            loaded = {name for name in sys.modules if name.startswith(("lbs.", "polars", "msgspec"))}
            assert loaded == {"lbs.errors", "lbs.pytest_plugin", "lbs.pytest_plugin.hooks"}
    """)
    assert (done.returncode, "lbs:" in done.stdout) == (0, False)


@WITH_AND_WITHOUT_XDIST
def test_a_test_that_ran_alone_fails_for_its_fault(flags):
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
        def first(name):
            return not os.path.exists(name) and not signal(name)
        def test_before(): log()
        def test_faulty(): fault()
        def test_quiet(): pass
        def test_warned(): log("WARNING:shop:the kettle is slow")
        @pytest.mark.lbs_expect("no oolong")
        def test_declared(): fault()
        @pytest.mark.lbs_expect("timeout")
        def test_declared_another(): fault()
        @pytest.mark.lbs_expect(match="oolong")
        def test_declared_wrongly(): pass
        def test_teardown(untidy): pass
        def test_skipped(): fault(); time.sleep(0.03); pytest.skip()
        def test_red_anyway(): fault(); assert 1 == 2
        @pytest.mark.xfail
        def test_xfail(): fault(); assert 1 == 2
        @pytest.mark.xfail
        def test_xfail_alone(): assert 1 == 2
        @pytest.mark.flaky(reruns=1)
        def test_faulty_once():
            if first("a"): fault(); assert 0
        @pytest.mark.flaky(reruns=1)
        def test_only_flaky(): assert not first("b")
        def test_without_sleep(monkeypatch): monkeypatch.setattr("time.sleep", None)
        def test_rotated(): fault(); os.rename("app.log", "app.log.1"); log()
        @pytest.mark.lbs_expect("secret_leak")
        def test_leak(): log("INFO:shop:using {key}")
        def test_allowed_by_name(): log("ERROR:shop:the till is open")
        def test_after(): log()
        """,
        "--lbs-log=shop=app.log",
        "--lbs-output=report.json",
        "-prerunfailures",
        *flags,
    )
    failed = (
        "faulty declared_another declared_wrongly teardown skipped red_anyway xfail faulty_once rotated leak"
    )
    assert (done.returncode, set(done.bad)) == (1, names(failed)), done.stdout
    assert "10 failed, 8 passed, 1 xfailed" in done.stdout and "session fails" not in done.stdout
    assert {
        name.split("::")[1] for name in json.loads(Path(".pytest_cache/v/cache/lastfailed").read_text())
    } == names(failed)
    assert sum(case.name == "test_faulty" for case in done.cases) == 1
    assert "no oolong" in done.bad["test_faulty"] and "secret" not in done.bad["test_faulty"]
    assert "assert 1 == 2" in done.bad["test_red_anyway"] and "no oolong" in done.bad["test_red_anyway"]
    assert key not in done.stdout + Path("out.xml").read_text() + Path("report.json").read_text()
    judged = {each["title"].split("::")[1]: (each["result"], each["verdict"]) for each in report()["tests"]}
    assert (judged["test_faulty"], judged["test_only_flaky"]) == (("passed", "fail"), ("flaky", "pass"))


def test_ids_blame_exactly_and_time_only_names_suspects():
    port = free_port()
    Path("lbs.toml").write_text(f"quiet_seconds = 0.3\nbackend_url = 'http://localhost:{port}'\n")
    done = run_pytest(
        BACKEND
        + textwrap.dedent(f"""
        URL = serve({port})
        def test_swallowed(): get(URL + "/swallow/milk")
        def test_traced(): get(URL + "/swallow/jam", traceparent=f"00-{{uuid.uuid4().hex}}-00f067aa0ba902b7-01")
        def test_late(): get(URL + "/late")
        def test_next(): get(URL); signal("next"); wait_for("told")
        def test_500(): get(URL + "/500")
        def test_500_of_a_mock(): get(serve() + "/500")
        def test_without_id(): log(json.dumps({{"level": "error", "msg": "the urn is cold"}}))
        """),
        LOG,
        "test_shop.py",
    )
    assert (done.returncode, set(done.bad)) == (1, names("swallowed traced late 500")), done.stdout
    session = done.stdout.partition("the session fails")[2]
    assert "FAIL the urn is cold" in session and "FAIL no receipt" not in session
    assert "the urn is cold" not in done.bad["test_500"]
    assert "test_shop.py::test_without_id; do lbs check" in session and "test_shop.py -p" not in session


def test_tests_that_overlap_are_suspects_and_may_declare():
    done = run_pytest(
        """
        @pytest.mark.lbs_expect("no sencha")
        def test_a(): wait_for("b runs"); fault("sencha"); log("ERROR:shop:the urn is cold"); signal("logged")
        def test_b(): signal("b runs"); wait_for("logged")
        """,
        LOG,
        "-n2",
        "--lbs-output=report.json",
    )
    assert (done.returncode, done.bad, done.stdout.count("session fails")) == (1, {}, 1), done.stdout
    [fault] = [each for each in report()["incidents"] if each["severity"] == "fail"]
    assert ("urn" in fault["title"], fault["blame"], len(fault["tests"])) == (True, "possible", 2)
    assert fault["rerun"] in done.stdout and "-n0" in fault["rerun"] and "-n2" not in fault["rerun"]


def test_a_log_must_appear_and_speak():
    Path("pytest.ini").write_text("[pytest]\nlbs_backend_log = app.log\nlbs_settle = 0\n")
    missing = run_pytest("def test_a(): pass", "--strict-config")
    assert missing.returncode == 1 and "There is no backend log" in missing.stdout
    late = run_pytest("def test_a(): pass\ndef test_b(): fault()\ndef test_c(): pass", "-x")
    assert list(late.bad) == ["test_b"]
    silent = run_pytest("def test_a(): pass")
    assert (silent.returncode, silent.bad, "has no record" in silent.stdout) == (1, {}, True)
    assert run_pytest("def test_a(): pytest.skip()").returncode == 0


@WITH_AND_WITHOUT_XDIST
def test_a_log_that_grew_and_was_emptied_fails_the_session(flags):
    done = run_pytest("def test_a(): fault()\ndef test_b(): open('app.log', 'w').close(); log()", LOG, *flags)
    assert (done.returncode, done.bad, "truncated" in done.stdout) == (1, {}, True)


@pytest.mark.parametrize(("flag", "code"), [("--collect-only", 0), ("--help", 0), ("-kother", 5)])
def test_without_tests_there_is_no_verdict(flag, code):
    done = run_pytest("def test_a(): pass", LOG, flag)
    assert (done.returncode, "session fails" in done.stdout) == (code, False)


def test_a_fault_in_a_hook_fails_the_session_and_no_test():
    Path("lbs.toml").write_text("quiet_seconds = 0.4\n")
    Path("conftest.py").write_text(
        PRELUDE
        + textwrap.dedent("""
        def tell(when): log(f"ERROR:shop:no tea at {when}")
        tell("import")
        def pytest_configure(): tell("configure")
        def pytest_sessionstart(): tell("sessionstart")
        def pytest_sessionfinish(): tell("sessionfinish")
        def pytest_unconfigure():
            tell("unconfigure")
            subprocess.Popen("sleep 0.1; echo ERROR:shop:no tea at night >> app.log", shell=True)
        """)
    )
    done = run_pytest(
        "@pytest.mark.lbs_expect('no tea')\ndef test_a(): log()", LOG, "--lbs-output=report.json"
    )
    assert (done.returncode, done.bad, "no tea at import" in done.stdout) == (1, {}, True)
    assert [(each["severity"], each["blame"]) for each in report()["incidents"]] == [("fail", None)] * 6


@pytest.mark.parametrize(("end", "text"), [("fault()", "no oolong"), ("os.remove('app.log')", "truncated")])
def test_the_end_alone_can_fail_the_session(end, text):
    Path("conftest.py").write_text(f"{PRELUDE}def pytest_unconfigure(): {end}")
    done = run_pytest("def test_a(): log()", LOG)
    assert (done.returncode, done.bad, text in done.stdout) == (1, {}, True)


@pytest.mark.parametrize(
    ("start", "flags"), [("open('app.log', 'w').close()", ["-n1"]), ("os.remove('app.log')", [])]
)
def test_a_server_may_begin_its_log_anew(start, flags):
    Path("app.log").write_text("ERROR:shop:" + TRACEBACK + "\n")
    hook = f"def pytest_configure(config):\n    if not hasattr(config, 'workerinput'): {start}"
    Path("conftest.py").write_text(PRELUDE + hook)
    done = run_pytest("def test_a(): log()", LOG, *flags)
    assert done.returncode == 0, done.stdout


def test_a_worker_may_have_its_own_log_and_may_crash():
    Path("app.log").write_text("ERROR:shop:yesterday's fault\n")
    Path("conftest.py").write_text(
        "def pytest_configure(config):\n"
        "    config.option.lbs_backend_log = ['app.log' if hasattr(config, 'workerinput') else 'none.log']"
    )
    done = run_pytest(
        "def test_a(): fault()\ndef test_b(): log()\ndef test_c(): os._exit(1)",
        "-n1",
        "--max-worker-restart=0",
    )
    assert set(done.bad) == names("a c") and "no oolong" in done.bad["test_a"]
    assert "session fails" not in done.stdout and "yesterday" not in done.stdout


def test_it_can_do_all_that_a_scan_can(lbs):
    Path("skills/shop/cases").mkdir(parents=True)
    Path("skills/shop/SKILL.md").touch()
    Path("lbs.toml").write_text("quiet_seconds = 0\n[logs.shop]\npath = 'app.log'\n")
    case = "id: brew\ntitle: Brew\ncriteria: [{name: Closed, log: app.log, present: shop closed}]\n"
    Path("skills/shop/cases/brew.yaml").write_text(case)
    Path("conftest.py").write_text(PRELUDE + "def pytest_unconfigure(): log('INFO:shop:shop closed')")
    outputs = [f"--lbs-output=report.{each}" for each in ("json", "md", "html", "xml")]
    saving = ["--lbs-save", "--lbs-history=store", "--lbs-run-id=monday", "--lbs-label=branch=main"]
    first = run_pytest("def test_a(): fault()", *saving, *outputs)
    assert list(first.bad) == ["test_a"] and report()["saved_as"] == "monday"
    assert [Path(f"report.{each}").read_text()[:2] for each in ("md", "html", "xml")] == ["# ", "<!", "<?"]
    assert "branch" in lbs("history", "list", "--history=store", "--json").stdout
    lenient = ["--lbs-history=store", "--lbs-baseline=monday", "--lbs-fail-on=new", "--lbs-case=brew"]
    second = run_pytest("def test_a(): fault()", *lenient, outputs[0])
    assert (second.returncode, [each["status"] for each in report()["criteria"]]) == (0, ["pass"])


def test_a_test_that_fails_with_clean_logs_gets_the_differences():
    tests = "def test_a(): log('INFO:shop:{}'); assert {}"
    run_pytest(tests.format("Sent the mail", True), LOG, "--lbs-save")
    done = run_pytest(tests.format("Sent the mail\\nINFO:shop:Using the flat rate", False), LOG)
    assert "Using the flat rate" in done.stdout.split("Differences from passing runs")[1]


def test_a_quiet_test_is_cheap_and_the_logs_are_scanned_once():
    Path("conftest.py").write_text(
        PRELUDE
        + textwrap.dedent("""
        from lbs.scanning import engine
        run_plan, spent = engine.run_plan, []
        engine.run_plan = lambda plan: print("a scan") or run_plan(plan)
        def pytest_runtest_logstart(): spent.append(time.process_time())
        def pytest_unconfigure(): print("each:", sorted(b - a for a, b in zip(spent, spent[1:]))[25])
        """)
    )
    done = run_pytest("@pytest.mark.parametrize('n', range(50))\ndef test_a(n): log()", LOG)
    assert (done.returncode, done.stdout.count("a scan")) == (0, 1)
    assert float(done.stdout.split("each:")[1].split()[0]) < 0.01


def test_an_old_pytest_is_told_so_in_one_line():
    Path("old.py").write_text("import pytest; pytest.__version__ = '6.2.5'")
    assert run_pytest("def test_a(): pass", "-pold").returncode == 0
    done = run_pytest("def test_a(): pass", "-pold", LOG)
    [line] = done.stderr.strip().splitlines()
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and "needs pytest 7" in line


def test_a_bad_flag_is_refused_before_any_test():
    done = run_pytest("def test_a(): signal('ran')", LOG, "--lbs-baseline=never")
    assert (done.returncode, "never" in done.stderr) == (pytest.ExitCode.USAGE_ERROR, True)
    assert not Path("ran").exists()


@WITH_AND_WITHOUT_XDIST
def test_pages_are_guarded_without_any_log(flags):
    done = run_pytest(
        """
        from types import SimpleNamespace
        class Context:
            pages = ()
            def on(self, event, listener): setattr(self, event, listener)
            once = on
        def test_before(): pass
        def test_error(lbs_record_page):
            lbs_record_page(context := Context())
            context.console(SimpleNamespace(type="error", text="the cart is gone"))
        def test_healthy(lbs_record_page): lbs_record_page(Context())
        """,
        *flags,
    )
    assert (done.returncode, list(done.bad), len(done.cases)) == (1, ["test_error"], 3), done.stdout


def test_with_a_real_browser_and_server(chromium):
    shutil.copy(ROOT / "tests/conftest.py", "browser.py")
    shutil.copytree(ROOT / "tests/support", "support")
    port = free_port()
    with subprocess.Popen([*SERVER, str(port), "app.log"], stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            done = run_pytest(
                f"""
                from browser import chromium
                URL = "http://127.0.0.1:{port}/"
                THROW = "name => new Promise(done => {{ setTimeout(() => null[name]); setTimeout(done, 20) }})"
                @pytest.fixture
                def page(chromium):
                    page = chromium.new_context().new_page()
                    page.goto(URL)
                    yield page
                    page.context.close()
                def test_healthy(page): assert page.title() == "Tea"
                def test_uncaught(page): page.evaluate(THROW, "tea")
                def test_500(page): page.evaluate("fetch('/fail').then(() => 0)")
                @pytest.mark.lbs_expect("key_error")
                def test_declared_500(page): page.evaluate("fetch('/fail').then(() => 0)")
                def test_popup(page):
                    with page.expect_popup() as popup: page.evaluate("open('/'); 0")
                    popup.value.wait_for_load_state()
                    popup.value.evaluate(THROW, "milk")
                def test_own_page(chromium, lbs_record_page):
                    lbs_record_page(page := chromium.new_page())
                    page.evaluate(THROW, "jam")
                def test_healthy_again(page): page.evaluate("console.log('a TypeError is a kind of error')")
                """,
                LOG,
            )
        finally:
            server.terminate()
    assert set(done.bad) == names("uncaught 500 popup own_page"), done.stdout
    assert "reading 'tea'" in done.bad["test_uncaught"]
    assert "KeyError" in done.bad["test_500"] and done.bad["test_500"].count("\nFAIL") == 1
