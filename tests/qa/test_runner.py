"""`test run`, with real scripts and servers."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.paths import LBS
from support.workspaces import SKILL, TRACEBACK, add_case, write

RUN = ("test", "run", "order", "--output", "run", "--json")
REPORT = ("test", "report", "--evidence-dir", "run", "--json")
SERVER = """
import http.server, logging
logging.basicConfig(filename="backend.log", level="INFO", format="%(asctime)s %(levelname)s %(name)s: %(message)s")
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            {}["oolong"]
        except KeyError:
            logging.exception("order failed")
        self.send_response(200)
        self.end_headers()
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
HANGS = """
import signal, subprocess
signal.signal(signal.SIGTERM, signal.SIG_IGN)
nap = [sys.executable, "-c", "import time; time.sleep(60)"]
children = [subprocess.Popen(nap, start_new_session=own).pid for own in (False, True)]
result("pass")
print("so far")
(folder / "pids.tmp").write_text(json.dumps([os.getpid(), *children]))
(folder / "pids.tmp").rename(folder / "pids")
time.sleep(60)
"""


def still_running():
    pids = json.loads(Path("run/pids").read_text())
    return [pid for pid in pids if psutil.pid_exists(pid) and psutil.Process(pid).status() != "zombie"]


def test_a_server_fault_fails_a_passing_script_unless_declared(lbs):
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{server.stdout.readline().strip()}"
            script = f"import urllib.request; urllib.request.urlopen({url!r}); result('pass')"
            add_case(script=script)
            failed = lbs(*RUN, "--backend-log", "backend.log")
            assert (failed.returncode, failed.json["automation_execution"]["exit_status"]) == (1, 0)
            assert "KeyError: 'oolong'" in Path("run/report.md").read_text()
            assert json.loads(Path("run/result.json").read_text())["status"] == "pass"
            assert lbs(*REPORT).json["verdict"]["status"] == "fail"
            add_case(script=script, expected_failures=["oolong"])
            assert lbs(*RUN, "--backend-log", "backend.log").returncode == 0
            (incident,) = json.loads(Path("run/report.json").read_text())["log_guard"]["incidents"]
            assert (incident["severity"], incident["count"]) == ("ignored_expected_issue", 1)
        finally:
            server.kill()


def test_a_hung_script_and_its_children_end_at_the_timeout(lbs):
    add_case(script=HANGS, automation_timeout_seconds=2)
    done = lbs(*RUN)
    assert done.returncode == 1 and "timeout" in done.json["verdict"]["reasons"][0]
    assert still_running() == []
    assert Path("run/automation.log").read_text() == "so far\n"
    assert lbs(*REPORT).json["verdict"]["status"] == "fail"


def test_ctrl_c_ends_the_tree_and_still_reports():
    add_case(script=HANGS.replace("signal.SIG_IGN", "signal.SIG_DFL"))
    # A test run in the background inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*LBS, *RUN], stdout=subprocess.DEVNULL) as runner:
        signal.signal(signal.SIGINT, before)
        while not Path("run/pids").exists() and runner.poll() is None:
            time.sleep(0.05)
        runner.send_signal(signal.SIGINT)
    assert (runner.returncode, still_running()) == (130, [])
    assert "interrupted" in Path("run/report.md").read_text()


@pytest.mark.parametrize(
    ("script", "code", "verdict"),
    [
        ("", 3, "inconclusive"),
        ("(folder / 'console.log').touch()", 0, "pass"),
        ("result('fail')", 1, "fail"),
        ("(folder / 'result.json').write_text('{')", 1, "fail"),
        ("result('pass'); sys.exit(1)", 1, "fail"),
        ("result('blocked'); sys.exit(2)", 2, "blocked"),
        ("result('pass'); sys.exit(2)", 2, "env_issue"),
    ],
)
def test_the_exit_code_and_the_result_must_agree(lbs, script, code, verdict):
    add_case(script=script, evidence_required=["console"])
    done = lbs(*RUN)
    assert (done.returncode, done.json["verdict"]["status"]) == (code, verdict)


def test_an_earlier_result_in_the_folder_does_not_count(lbs):
    add_case(script="", evidence_required=["backend_log"])
    write("run/result.json", '{"status": "fail"}')
    assert lbs(*RUN).returncode == 3
    assert len(list(Path("run/earlier").glob("*/result.json"))) == 1


def test_a_later_report_knows_the_case_though_the_result_does_not_name_it(lbs):
    script = "log('INFO', 'charged twice'); result('pass', case_id=None)"
    add_case(script=script, failure_patterns=["charged twice"])
    assert lbs(*RUN, "--backend-log", "backend.log").returncode == 1
    later = lbs(*REPORT).json
    assert (later["case"]["id"], later["verdict"]["status"]) == ("order", "fail")


def test_missing_node_is_blocked(lbs):
    add_case(automation=str(write("scripts/order.mjs", "")))
    done = lbs(*RUN, env=os.environ | {"PATH": ""})
    assert (done.returncode, done.json["verdict"]["status"]) == (2, "blocked")
    assert "Install Node.js" in done.json["verdict"]["reasons"][0]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_scripts_get_the_contract_and_what_set_up_wrote(lbs):
    write(
        "scripts/warm.mjs",
        "import fs from 'fs'; fs.writeFileSync('skills/.env.local', `TEA=${process.argv[2]}`)",
    )
    write(
        "scripts/order",
        '#!/bin/sh\necho "$LBS_CASE_ID $LBS_HEADED $LANGBOT_E2E_PROMPT $LANGBOT_E2E_PIPELINE_URL"',
    )
    Path("scripts/order").chmod(0o755)
    add_case(
        automation="scripts/order",
        setup_automation=["node:scripts/warm.mjs --green"],
        automation_prompt="a${TEA}",
        automation_pipeline_url_env="TEA",
    )
    assert lbs(*RUN, "--headed").json["automation_execution"]["stdout"] == "order 1 a--green --green"


def test_a_failed_set_up_case_ends_the_run(lbs):
    add_case("stock", script="result('blocked'); sys.exit(2)")
    add_case(script="result('pass')", setup_automation=["case:stock"])
    done = lbs(*RUN)
    assert (done.returncode, done.json["automation_execution"]) == (2, None)
    result = json.loads(Path("run/result.json").read_text())
    assert (result["status"], result["failed_setup"]["target"]) == ("blocked", "stock")


@pytest.mark.parametrize(
    ("where", "again", "code"), [("", False, 0), ("", True, 1), ("os.chdir(folder); ", True, 1)]
)
def test_a_set_up_case_excuses_its_own_faults_and_no_more(lbs, where, again, code):
    provoke = f"log('ERROR', {TRACEBACK!r}); log('INFO', 'next'); "
    add_case("stock", script=f"{where}{provoke}result('pass')", expected_failures=["oolong"])
    add_case(script=f"{provoke * again}result('pass')", setup_automation=["case:stock"])
    done = lbs(*RUN, "--backend-log", write("backend.log", ""))
    assert (done.json["setup_executions"][0]["exit_status"], done.returncode) == (0, code)
    assert lbs(*REPORT, "--strict").returncode == code


def test_output_is_redacted_even_in_pieces_and_a_server_left_behind_does_not_block(lbs):
    write("skills/.env", "SHOP_PASSWORD=zq7-plain-words\n")
    script = """
        import subprocess
        pem = " PRIVATE" + " KEY-----\\n"
        for piece in ("got zq7-pl", "ain-words\\n", "-----BEGIN" + pem, "zq7A" * 16 + "\\n", "-----END" + pem):
            print(piece, end="")
            time.sleep(0.1)
        print("x " * 4_500_000, "\\nthe end")
        server = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)
        (folder / "pids").write_text(f"[{server.pid}]")
    """
    add_case(script=script, evidence_required=[])
    done = lbs(*RUN[:-1])
    (left,) = still_running()
    os.kill(left, signal.SIGKILL)
    stored = Path("run/automation.log").read_text()
    assert done.returncode == 0 and done.stdout.startswith(stored)
    assert stored.startswith("got [lbs-redacted") and stored.endswith("left out.\nthe end\n")
    assert "zq7" not in stored


def test_the_suggested_command_reads_the_same_logs(lbs):
    add_case(script=f"log('ERROR', {TRACEBACK!r}); result('pass')")
    write("backend.log", "")
    plan = lbs(*RUN, "--backend-log", "backend.log", "--dry-run").json
    assert "OutOfTea" in lbs(*shlex.split(plan["automation"]["command"])[1:]).stdout


def test_output_is_redacted_by_the_project_s_own_shapes(lbs):
    add_case(script="print('paid with tea_' + '4711' * 3)")
    shape = {
        "id": "voucher",
        "secret": r"tea_\d{12}",
        "examples": ["tea_" + "1" * 12],
        "counterexamples": ["tea_1"],
    }
    write("own.yaml", json.dumps({"format_version": 1, "secrets": [shape]}))
    write("lbs.toml", "rules = ['own.yaml']")
    assert lbs(*RUN).json["automation_execution"]["stdout"] == "paid with [lbs-redacted:voucher]"


def test_a_bad_setting_is_refused_before_the_script_runs(lbs):
    add_case(script="result('pass')")
    done = lbs(*RUN, "--tz", "Mars")
    assert done.returncode == 1 and "zone" in done.stderr and not Path("run").exists()


@pytest.mark.parametrize(
    ("step", "script"),
    [
        ("python:scripts/stock.py", "log('ERROR', 'the lab network is down'); sys.exit(1)"),
        ("case:stock", "log('ERROR', 'the lab network is down'); result('fail'); sys.exit(1)"),
        ("python:scripts/stock.py", "sys.exit(2)"),
    ],
)
def test_a_fault_of_the_environment_in_set_up_is_an_env_issue(lbs, step, script):
    add_case("stock", script=script)
    add_case(script="result('pass')", setup_automation=[step])
    write(SKILL / "troubleshooting/lab.yaml", "category: env_issue\npatterns: [lab network is down]\n")
    done = lbs(*RUN, "--backend-log", "backend.log")
    assert (done.returncode, done.json["verdict"]["status"]) == (2, "env_issue")
    assert lbs(*REPORT).json["verdict"]["status"] == "env_issue"
