"""A command loads only what it needs, and leaves nothing behind for the next one."""

import json
import subprocess
import sys
from pathlib import Path

from support.logs import entry, write
from support.workspaces import add_case

LIGHT_COMMANDS = """
import sys
from lbs.cli.main import run

for words in (["--help"], ["case", "list"], ["test", "plan", "order"]):
    try:
        run(words)
    except SystemExit as exit:
        assert not exit.code, words
assert "polars" not in sys.modules
"""


def test_global_flags_last_for_one_command(lbs):
    add_case("order")
    Path("elsewhere").mkdir()
    assert "order" not in lbs("--root", "elsewhere", "case", "list").stdout
    assert "order" in lbs("case", "list").stdout

    logs = [word for name in "ab" for word in ("--backend-log", write(f"{name}.log", entry(name)))]
    verbose = lbs("log", "scan", *logs, "-v", "--log-format", "json")
    assert [json.loads(line)["event"] for line in verbose.stderr.splitlines()].count("log read") == 2
    quiet = lbs("log", "scan", *logs)
    assert (quiet.returncode, quiet.stderr) == (0, "")


def test_commands_that_read_no_log_do_not_import_polars():
    add_case("order")
    done = subprocess.run([sys.executable, "-c", LIGHT_COMMANDS], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
