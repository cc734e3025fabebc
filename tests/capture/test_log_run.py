import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import pytest
from support.paths import LBS
from support.processes import SERVER, counts, free_port, is_alive

pytestmark = pytest.mark.slow

STORED = Path("run/backend.captured.log")


@pytest.fixture
def run(lbs):
    def run(code, *flags, **options):
        command = ["--", sys.executable, "-c", f"import os, sys, time\n{code}"]
        return lbs("log", "run", "--json", "--evidence-dir", "run", *flags, *command, **options)

    return run


def start(*arguments):
    """Returns once the command has printed `ready`."""
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        [*LBS, "log", "run", "--json", *map(str, arguments)],
        stdout=pipe,
        stderr=pipe,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    assert "ready\n" in process.stderr
    return process


def test_a_command_keeps_its_streams_its_stdin_and_its_code(lbs):
    done = lbs("log", "run", "sh", "-c", "cat; echo aside >&2; printf end; exit 7", "-v", input="fed\n")
    assert done.returncode == 7
    assert done.stdout.startswith("fed\nend\n# FAIL")
    assert "exited with code 7" in done.stdout
    assert done.stderr.startswith("aside\n") and done.stderr.endswith("exited with code 7.\n")
    assert len(list(Path("reports/evidence").glob("*/backend.captured.log"))) == 1
    assert list(Path("reports/history/runs").rglob("*.parquet"))


def test_a_silent_command_passes_and_keeps_earlier_output(run, lbs):
    assert run("1/0").returncode == 1
    silent = run("pass")
    assert silent.json["status"] == "pass" and "no known format" not in silent.stdout
    assert counts(lbs("log", "scan", "--evidence-dir", "run", "--json").json) == [("process_crash", 1)]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [([], [("unclosed_client_session", 1), ("unretrieved_task_exception", 1)]), (["--no-probe"], [])],
)
def test_only_the_probe_sees_what_a_quiet_server_loses(flags, expected):
    port = free_port()
    process = start(*flags, "--", *SERVER, port)
    for path in ("lose-task", "leak-session"):
        urlopen(f"http://127.0.0.1:{port}/{path}").close()
    process.terminate()
    assert counts(json.loads(process.communicate()[0])) == expected
    assert process.returncode == bool(expected)


def test_streams_are_folded_apart_and_bare_text_is_dated(run, lbs):
    done = run("""
for line in ["Traceback (most recent call last):", '  File "a.py", line 1, in f', "KeyError: 'tea'"]:
    print(line, file=sys.stderr); time.sleep(0.03)
    print("INFO:app:tick"); time.sleep(0.03)
""")
    (incident,) = done.json["incidents"]
    assert (incident["exception_type"], incident["location"]) == ("KeyError", "a.py:1 in f")
    last = STORED.read_text().splitlines()[-1].split()[0]
    assert lbs("log", "scan", "--backend-log", STORED, "--since", last, "--json").json["status"] == "pass"


def test_a_traceback_after_a_pause_is_not_part_of_the_record_before_it(lbs):
    lines = [(0, "ERROR:lbs.probe:Unclosed client session"), (9, "Traceback (most recent call last):")]
    lines += [(9, '  File "a.py", line 1, in f'), (9, "KeyError: 'tea'")]
    Path("a.log").write_text(
        "".join(f"2026-03-01T10:00:0{at}.5+08:00 stderr F {text}\n" for at, text in lines)
    )
    assert len(lbs("log", "scan", "--backend-log", "a.log", "--json").json["incidents"]) == 2


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        ("import ctypes; ctypes.string_at(0)", []),
        ("import ctypes; ctypes.string_at(0)", ["--no-probe"]),
        ("print('WARNING:app:low on tea', file=sys.stderr); os.kill(os.getpid(), 9)", []),
        ("os.kill(os.getpid(), 15)", []),
        ("sys.excepthook = lambda *a: (sys.__excepthook__(*a), os.abort()); 1/0", ["--no-probe"]),
    ],
)
def test_a_crash_is_one_incident(run, code, flags):
    done = run(f"import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n{code}", *flags)
    assert (done.returncode, counts(done.json)) == (1, [("process_crash", 1)])


def test_an_exit_after_a_traceback_is_one_incident_that_names_the_exception(run):
    (incident,) = run("1/0").json["incidents"]
    assert (incident["exception_type"], incident["count"]) == ("ZeroDivisionError", 1)


def test_a_declared_traceback_does_not_excuse_a_kill(run):
    code = "sys.excepthook = lambda *a: (sys.__excepthook__(*a), os.kill(os.getpid(), 9)); 1/0"
    assert run(code, "--expected-failure", "ZeroDivisionError").json["status"] == "fail"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_forwarded_signal_is_no_crash(number):
    process = start("--", sys.executable, "-c", "import time; print('ready'); time.sleep(60)")
    process.send_signal(number)
    assert json.loads(process.communicate()[0])["status"] == "pass"
    assert process.returncode == 128 + number


def test_a_second_ctrl_c_ends_a_command_that_ignores_the_first():
    code = "import signal, time; signal.signal(2, signal.SIG_IGN); print('ready'); time.sleep(8)"
    process = start("--", sys.executable, "-c", code)
    process.send_signal(signal.SIGINT)
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate()[0])["status"] == "pass"
    assert process.returncode == 128 + signal.SIGTERM


def test_the_command_does_not_outlive_a_killed_lbs():
    with start("--", "sh", "-c", "sleep 60 & echo $! >pid; echo ready; wait") as process:
        process.kill()
    deadline = time.monotonic() + 20
    while is_alive(Path("pid").read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_detached_daemon_is_ended(run):
    done = run("""
if pid := os.fork():
    open("pid", "w").write(str(pid))
else:
    os.setsid(); os.closerange(0, 3); time.sleep(60)
""")
    assert done.json["status"] == "pass"
    assert not is_alive(Path("pid").read_text())


def test_a_process_that_lbs_had_as_a_child_before_the_command_stays(run):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as earlier:
        assert run("pass").json["status"] == "pass"
        assert earlier.poll() is None


def test_no_secret_is_shown_or_stored(run):
    key, own, body = "sk-" + "Zq7Lm2Xv9B" * 4, "horse-battery-" + "9173", "MIIEvQIBADANBgkq" * 4
    code = f"""
for piece in ["using {key[:9]}", "{key[9:]}\\n", "{key[:20]}\\x1b[0m{key[20:]}\\n", "-----BEGIN PRIVATE KEY-----\\n",
              "{body}\\n", "-----END PRIVATE KEY-----\\n", os.environ["SHOP_TOKEN"]]:
    sys.stdout.write(piece); time.sleep(0.06)
"""
    done = run(code, "--save-records", env={**os.environ, "SHOP_TOKEN": own})
    assert {kind for kind, _ in counts(done.json)} == {"secret_leak"}
    everything = done.stdout + done.stderr + STORED.read_text()
    assert not [piece for piece in ("Zq7Lm2", own, body[:16]) if piece in everything]


def test_other_encodings_line_ends_and_logs(run):
    Path("app.log").write_text("ERROR:app:from an earlier day\n")
    code = (
        "os.write(1, '茶 1\\r茶 2\\r\\n'.encode('gb18030')); open('app.log', 'a').write('ERROR:app:now\\n')"
    )
    done = run(code, "--encoding", "gb18030", "--backend-log", "app.log", "--success-pattern", "茶 2")
    assert done.stderr.splitlines()[:2] == ["茶 1", "茶 2"]
    assert done.json["success_signals"]
    assert [incident["title"] for incident in done.json["incidents"]] == ["now"]


def test_much_output_arrives_whole_and_an_endless_line_is_a_loss(run):
    done = run("for n in range(100_000): print(f'INFO:app:{n}')\nprint('x' * 9 * 2**20); print('after')")
    assert (done.returncode, done.json["status"]) == (3, "inconclusive")
    lines = done.stderr.splitlines()
    assert lines[:100_000] == [f"INFO:app:{n}" for n in range(100_000)]
    assert lines[100_001] == "after"


def test_a_reader_that_leaves_does_not_stop_the_capture():
    command = [sys.executable, "-c", "for n in range(50_000): print('INFO:app:tea')\n1/0"]
    process = subprocess.Popen(
        [*LBS, "log", "run", "--output", "r.json", "--", *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.close()
    assert b"BrokenPipe" not in process.stderr.read()
    assert process.wait() == 1
    assert counts(json.loads(Path("r.json").read_text())) == [("process_crash", 1)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "no-such-program"], "no-such-program cannot be started"),
        (["--tz", "Nowhere", "--", "touch", "ran"], "zone"),
        (["--evidence-dir", "file/run", "--", "touch", "ran"], "cannot be written"),
    ],
)
def test_bad_input_is_refused_before_the_command_runs(lbs, arguments, message):
    Path("file").touch()
    done = lbs("log", "run", *arguments)
    assert done.returncode == 1
    assert message in done.stderr and "Traceback" not in done.stderr
    assert not Path("ran").exists() and not list(Path("reports/evidence").glob("*"))
