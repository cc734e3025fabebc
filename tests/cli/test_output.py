"""Where `--output` may write, and what errors print."""

import io
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support.logs import entry, write
from support.paths import LBS

SCAN = ("log", "scan", "--backend-log", "a.log")


@pytest.fixture(autouse=True)
def log(neutral_surroundings):
    return write("a.log", entry("up"))


@pytest.mark.parametrize(
    "command",
    [
        SCAN,
        ("log", "export", "--backend-log", "*.log"),
        ("log", "redact", "a.log"),
        ("log", "guard", "stop", "--run-id", "g"),
        ("test", "report", "--evidence-dir", "."),
        ("log", "scan", "--backend-log", "-"),
    ],
)
def test_output_never_replaces_a_log(lbs, log, command):
    if "guard" in command:
        lbs("log", "guard", "start", "--run-id", "g", "--backend-log", log)
    Path("alias").symlink_to(log)
    with log.open() as stdin:
        done = lbs(*command, "--output", "alias" if "-" in command else log, stdin=stdin)
    assert (done.returncode, "is one of the logs" in done.stderr) == (1, True)
    assert (log.read_text(), list(Path().glob(".*.tmp"))) == (entry("up"), [])


def test_a_link_is_written_through_and_a_private_file_stays_private(lbs):
    target = write("elsewhere/report.md", "old")
    target.chmod(0o600)
    Path("latest.md").symlink_to(target)
    assert lbs(*SCAN, "--output", "latest.md").returncode == 0
    assert Path("latest.md").is_symlink() and target.read_text().startswith("# PASS")
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_loop_of_links_is_refused(lbs):
    Path("loop").symlink_to("loop")
    done = lbs(*SCAN, "--output", "loop")
    assert (done.returncode, "cannot be written" in done.stderr, Path("loop").is_symlink()) == (1, True, True)


def test_a_pipe_gets_the_data_and_stays_a_pipe(lbs):
    os.mkfifo(pipe := Path("pipe"))
    # Our own writing end lets the reader finish even if lbs never opens the pipe.
    held = os.open(pipe, os.O_RDWR)
    with pipe.open("rb") as reader, ThreadPoolExecutor(1) as pool:
        received = pool.submit(reader.read)
        try:
            done = lbs("log", "export", "--backend-log", "a.log", "--output", pipe)
        finally:
            os.close(held)
        assert pq.read_table(io.BytesIO(received.result()))["message"].to_pylist() == ["up"]
    assert (done.returncode, done.stdout, pipe.is_fifo()) == (0, "", True)


def test_a_link_to_our_own_stdout_is_appended_to():
    summary = write("summary.md", "before\n")
    Path("stdout").symlink_to(summary)
    with summary.open("a") as stdout:
        subprocess.run([*LBS, *SCAN, "--output", "stdout"], stdout=stdout, check=True)
    assert summary.read_text().startswith("before\n# PASS")


@pytest.mark.parametrize("command", [("log", "scan"), ("test", "report"), ("log", "guard", "start")])
def test_a_name_that_is_no_utf_8_is_read_and_spelled_out(lbs, log, command):
    name = log.rename(os.fsdecode(b"caf\xe9.log"))
    done = lbs(*command, "--backend-log", name, "--json")
    assert done.returncode == 0, done.stderr
    assert r"caf\\xe9.log" in done.stdout


def test_an_error_holds_no_secret(lbs):
    write(".env", "SHOP_PASSWORD=zq7-plain-words\n")
    done = lbs(*SCAN, "--case", "zq7-plain-words")
    assert (done.returncode, "There is no case" in done.stderr, "zq7" in done.stderr) == (1, True, False)
