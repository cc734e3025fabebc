import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest
from support.logs import TRACEBACK, entry, events, invented, kinds, scanned, write
from support.paths import LBS

from lbs import read_logs


def test_a_log_of_many_blocks_keeps_its_counts_context_and_recoveries():
    routine = "".join(entry(f"served {number}") for number in range(40_000))
    refused = entry('HTTP Request: POST http://a/v1 "HTTP/1.1 429 Too Many Requests"')
    answered = entry('HTTP Request: POST http://a/v1 "HTTP/1.1 200 OK"')
    fault = entry("no\n" + TRACEBACK.rstrip(), "ERROR")
    text = routine * 2 + fault + routine * 2 + refused + routine * 2 + answered + "INFO:     done\n" + fault
    result = scanned(text, success_patterns="done")
    assert (events(result), result["sources"][0]["record_count"]) == (2, 240_005)
    assert [each["line"] for each in result["incidents"][0]["samples"][0]["before"]] == [79_999, 80_000]
    assert [each["kinds"] for each in result["incidents"][1:]] == [["recovered_retry"]]
    assert [each["line"] for each in result["success_signals"]] == [240_008]


def test_a_terminal_shows_progress_and_ctrl_c_ends_the_scan_cleanly():
    write("app.log", entry("no\n" + TRACEBACK.rstrip(), "ERROR") * 400_000)
    screen, terminal = pty.openpty()
    command = [*LBS, "log", "scan", "--backend-log", "app.log", "--output", "report.md"]
    process = subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while b"MB" not in shown:
        shown += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    with suppress(OSError):
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert (process.wait(), os.listdir()) == (130, ["app.log"])
    assert b"Traceback" not in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l"), "the cursor is shown again"


@pytest.mark.parametrize("around", ["", entry("up")])
def test_a_lone_huge_record_is_searched_and_redacted_whole_and_counts_once(around):
    filler = "word " * 150_000
    huge = entry(f"{filler} password={invented()} Task exception was never retrieved {filler}", "ERROR")
    result = scanned(around + huge + around, failure_patterns="retrieved word")
    assert kinds(result) >= {"secret_leak", "case_failure_pattern"}
    assert (events(result), result["sources"][0]["record_count"]) == (2, 1 + 2 * bool(around))
    [message] = [text for text in read_logs(backend="backend.log")["message"].to_pylist() if text != "up"]
    assert (len(message) > 2 * len(filler), invented() in message) == (True, False)
