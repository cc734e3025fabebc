"""The wait for faults that are logged after a run has ended."""

import subprocess
import sys

import pytest
from support.workspaces import TRACEBACK, add_case, write

pytestmark = pytest.mark.slow

RUN = ("test", "run", "order", "--output", "run", "--json")
LOG = ("--backend-log", "backend.log")
LATE = f"import time; time.sleep(0.6); open('backend.log', 'a').write({TRACEBACK!r} + '\\n')"


@pytest.mark.parametrize("command", ["test run", "log run", "log guard"])
def test_a_late_fault_is_waited_for(lbs, command):
    add_case(script="log('INFO', 'served'); result('pass'); open('ended', 'w')")
    write("lbs.toml", "quiet_seconds = 2\n")
    write("backend.log", "")
    lbs("log", "guard", "start", "--run-id", "g", *LOG)
    waits = "import os, time\nwhile not os.path.exists('ended'): time.sleep(0.02)\n"
    with subprocess.Popen([sys.executable, "-c", waits + LATE]) as server:
        if command == "test run":
            done = lbs(*RUN, *LOG)
        elif command == "log run":
            done = lbs("log", "run", *LOG, "--", "touch", "ended")
        else:
            write("ended", "")
            done = lbs("log", "guard", "stop", "--run-id", "g", "--json")
        server.kill()
    assert done.returncode == 1 and "oolong" in done.stdout
