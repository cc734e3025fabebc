"""Guard sessions."""

import json
from pathlib import Path

from support.logs import entry
from support.workspaces import TRACEBACK, write

LOG = ("--backend-log", "backend.log")


def test_starting_an_open_session_again_keeps_what_it_covered(lbs):
    start, stop = (("log", "guard", verb, "--run-id", "g") for verb in ("start", "stop"))
    write("lbs.toml", "quiet_seconds = 0\n")
    log = write("backend.log", "")
    lbs(*start, *LOG)
    write(log, entry(TRACEBACK, "ERROR"))
    assert "already open" in lbs(*start, *LOG).stderr
    assert lbs(*start, "--backend-log", "other.log").returncode == 1
    assert lbs(*stop).returncode == 1
    lbs(*start, *LOG)
    write(log, log.read_text() + entry("order placed"))
    assert lbs(*stop).returncode == 0


def test_a_session_stores_its_checkpoints_under_the_released_keys(lbs):
    write("backend.log", "up\n")
    shown = lbs("log", "guard", "start", "--run-id", "g", *LOG, "--json").json
    stored = json.loads(Path(shown["path"]).read_text())
    assert [each["offset"] for each in stored["marks"]] == [3] and stored["end_marks"] is None
    assert "marks" not in shown
