import json
import socket
import sys
from pathlib import Path

import pytest
from support.processes import SERVER, counts, free_port, is_alive
from support.workspaces import add_case, add_suite, write

pytestmark = pytest.mark.slow

QUIET = "quiet_seconds = 0.3"


def configure(more="", **fields):
    """After the cases, since adding one rewrites lbs.toml."""
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
    write("lbs.toml", f"{more or QUIET}\n[services.shop]\n{lines}")


def python(code):
    return [sys.executable, "-c", f"import os, sys, time\nopen('pid', 'w').write(str(os.getpid()))\n{code}"]


def visit(path):
    return f"import urllib.request; urllib.request.urlopen(os.environ['SHOP_URL'] + '{path}'); result('pass')"


def report(folder="run"):
    return json.loads(Path(folder, "report.json").read_text())


@pytest.fixture
def port(monkeypatch):
    port = free_port()
    monkeypatch.setenv("SHOP_PORT", str(port))
    monkeypatch.setenv("SHOP_URL", f"http://127.0.0.1:{port}")
    return port


def test_a_suite_starts_its_service_once_and_blames_the_right_case(lbs, port):
    for id, path in {"a": "/lose-task", "b": "/", "c": "/leak-at-exit"}.items():
        add_case(id, visit(path), evidence_required=["ui"])
    add_suite("a", "b", "c")
    configure(command=[*SERVER, "${SHOP_PORT}"], ready_url="${SHOP_URL}/")
    assert lbs("suite", "run", "daily", "--evidence-dir", "run").returncode == 1
    assert [counts(report(f"run/{id}")["log_guard"]) for id in "abc"] == [
        [("unretrieved_task_exception", 1)],
        [],
        [("unclosed_client_session", 1)],
    ]
    assert sum(path.read_text().count("Running on") for path in Path("run").glob("*/*.log")) == 1
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_run_passes_and_a_later_report_agrees(lbs):
    write("run/backend-shop.captured.log", "Fatal Python error: of an earlier run\n")
    add_case(script="result('pass', evidence_collected=['backend_log'])", evidence_required=["backend_log"])
    configure(
        command=python("print('\\x1b[1mOpen\\x1b[0m for tea'); time.sleep(60)"), ready_pattern="open for"
    )
    assert lbs("test", "run", "order", "--output", "run").returncode == 0
    assert not is_alive(Path("pid").read_text())
    assert lbs("test", "report", "--evidence-dir", "run", "--strict").returncode == 0


def test_the_configured_log_is_read_beside_the_captured_output(lbs, port):
    add_case(script=f"try:\n    {visit('/fail')}\nexcept OSError:\n    result('pass')")
    command = [*SERVER, str(port), "app.log"]
    configure(f"{QUIET}\nlogs.backend = 'app.log'", command=command, ready_pattern="ready")
    assert lbs("test", "run", "order", "--output", "run").returncode == 1
    assert counts(report()["log_guard"]) == [("key_error", 1)]


@pytest.mark.parametrize("mode", ["a", "w"])
def test_each_case_gets_its_own_bytes_of_a_log_that_the_service_keeps_or_empties(lbs, mode):
    write("app.log", "Fatal Python error: of an earlier run\n")
    append = "print({!r}, file=open('app.log', 'a')); result('pass')".format
    add_case("a", append("INFO:shop:served"))
    add_case("b", append("Fatal Python error: Aborted") + "; os.rename('app.log', 'app.log.1')")
    add_case("c", append("INFO:shop:served"))
    add_suite("a", "b", "c")
    command = python(f"open('app.log', '{mode}'); print('ready'); time.sleep(60)")
    configure(f"{QUIET}\nlogs.backend = 'app.log'", command=command, ready_pattern="ready")
    lbs("suite", "run", "daily", "--evidence-dir", "run")
    assert [report(f"run/{id}")["verdict"]["status"] for id in "abc"] == ["pass", "fail", "pass"]


@pytest.mark.parametrize("code", ["1/0", "sys.exit(0)"])
def test_a_failed_start_is_one_incident_and_runs_no_script(lbs, code):
    add_case(script="open('ran', 'w')")
    configure(command=python(code), ready_pattern="never printed")
    assert lbs("test", "run", "order", "--output", "run").returncode == 1
    assert counts(report()["log_guard"]) == [("process_crash", 1)]
    assert not Path("ran").exists()


def test_a_service_that_is_never_ready_is_ended(lbs):
    add_case(script="result('pass')")
    configure(command=python("time.sleep(60)"), ready_pattern="never printed", timeout_seconds=1)
    assert "was not ready within 1 s" in lbs("test", "run", "order").stdout
    assert not is_alive(Path("pid").read_text())


def test_a_service_that_dies_fails_its_case_and_is_started_for_the_next(lbs):
    add_case("a", "os.kill(int(open('pid').read()), 9); result('pass')")
    add_case("b", "os.kill(int(open('pid').read()), 0); result('pass')")
    add_suite("a", "b")
    configure(command=python("print('ready'); time.sleep(60)"), ready_pattern="ready")
    lbs("suite", "run", "daily", "--evidence-dir", "run")
    assert [report(f"run/{id}")["verdict"]["status"] for id in "ab"] == ["fail", "pass"]


def test_a_port_that_is_taken_blocks_the_run(lbs, port):
    add_case(script="result('pass')")
    configure(command=python(""), ready_url="${SHOP_URL}")
    with socket.create_server(("127.0.0.1", port)):
        done = lbs("test", "run", "order")
    assert (done.returncode, "already listens" in done.stdout) == (2, True)


def test_a_port_that_stays_open_fails_the_run(lbs, port):
    # The script's own leftover stands in for a container that outlives its client.
    add_case(
        script=f"""
        import socket, subprocess
        os.kill(int(open('pid').read()), 10); time.sleep(0.3)
        server = socket.create_server(('127.0.0.1', {port}))
        quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        open('left', 'w').write(str(subprocess.Popen(['sleep', '5'], pass_fds=[server.fileno()], **quiet).pid))
        result('pass')"""
    )
    code = f"""import http.server as h, signal
server = h.HTTPServer(('127.0.0.1', {port}), h.SimpleHTTPRequestHandler)
signal.signal(10, lambda *_: (server.server_close(), time.sleep(60)))
server.serve_forever()"""
    configure(command=python(code), ready_url="${SHOP_URL}")
    done = lbs("test", "run", "order")
    assert (done.returncode, "its port is still open" in done.stdout) == (1, True)


def test_a_secret_in_a_service_s_own_variables_is_known(lbs):
    add_case(script="result('pass')")
    configure(
        command=python("print(os.environ['DB_PASSWORD'], 'ready'); time.sleep(60)"), ready_pattern="ready"
    )
    with open("lbs.toml", "a") as file:
        file.write('env.DB_PASSWORD = "gunpowder-green"')
    assert lbs("test", "run", "order", "--output", "run").returncode == 1
    assert not [path for path in Path("run").iterdir() if "gunpowder" in path.read_text()]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"command": "${UNSET}/app"}, "needs the variable UNSET"),
        ({"command": "app 'open"}, "open quote"),
        ({"command": "app", "ready_url": "localhost:80"}, "no URL"),
        ({"command": "app", "ready": "up"}, "lbs.toml:4"),
        ({"command": "no-such-program"}, "cannot be started"),
    ],
)
def test_a_bad_service_is_named(lbs, fields, message):
    add_case(script="result('pass')")
    configure(**fields)
    done = lbs("test", "run", "order")
    assert done.returncode and message in done.stdout + done.stderr and "Traceback" not in done.stderr
