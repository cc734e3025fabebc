import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from processes import counts

from lbs.qa.capture import captured_env

# The programs can run on another Python, which needs aiohttp.
PYTHON = os.environ.get("PROBE_PYTHON", sys.executable)
FAULTS = """
import aiohttp
async def send(): raise RuntimeError("no paper")
async def save(): pass
class Kettle:
    def __del__(self): raise OSError("boiled dry")
async def main():
    asyncio.ensure_future(send())
    await asyncio.sleep(0.01)
    save()
    aiohttp.ClientSession()
    Kettle()
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start(); thread.join()
asyncio.run(main())
print("done")
"""
HOOKS = """
log = logging.getLogger("app")
threading.excepthook = lambda a: log.error("A thread died", exc_info=a.exc_value)
sys.unraisablehook = lambda a: log.error("Something went unheard", exc_info=a.exc_value)
logging.captureWarnings(True)
"""
SET_UPS = {
    "none": "",
    "console": "logging.basicConfig(stream=sys.stdout); logging.captureWarnings(True)",
    "silenced": "logging.basicConfig(level=50, handlers=[logging.NullHandler()])" + HOOKS,
    "disabled": "logging.disable(); warnings.simplefilter('ignore'); sys.stderr = open(os.devnull, 'w')",
    "hooks that print": "logging.basicConfig()" + HOOKS,
    "a file that is read too": "logging.basicConfig(filename='app.log')" + HOOKS,
    "a handler of its own": """
class Own(logging.Handler):
    def emit(self, record): print(self.format(record))
logging.basicConfig(handlers=[Own()], format="%(asctime)s %(levelname)s %(message)s")
logging.captureWarnings(True)
""",
}


def program(set_up):
    Path("app.py").write_text(f"import asyncio, logging, os, sys, threading, warnings\n{set_up}\n{FAULTS}")
    return [PYTHON, "app.py"]


def direct(command, probe, **env):
    return subprocess.run(
        command, env=captured_env(os.environ | env, probe), capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("name", SET_UPS)
def test_each_fault_counts_once_whatever_the_logging_set_up(lbs, name):
    Path("app.log").touch()
    done = lbs("log", "run", "--json", "--backend-log", "app.log", "--", *program(SET_UPS[name]))
    assert counts(done.json) == [
        ("python_traceback", 1),
        ("python_traceback", 1),
        ("unawaited_coroutine", 1),
        ("unclosed_client_session", 1),
        ("unretrieved_task_exception", 1),
    ]


@pytest.mark.parametrize("name", ["none", "console"])
def test_the_probe_adds_nothing_to_what_is_printed_anyway(name):
    assert "lbs.probe" not in direct(program(SET_UPS[name]), probe=True).stderr


def test_the_program_logs_the_same_with_and_without_it():
    layout = "%(name)s %(filename)s:%(lineno)d %(funcName)s %(message).60s"
    command = program(
        f"logging.basicConfig(stream=sys.stdout, format='{layout}'); logging.captureWarnings(True)"
    )
    plain, probed = (
        [line.partition(" 0x")[0] for line in direct(command, probe).stdout.splitlines() if line[:1] != " "]
        for probe in (False, True)
    )
    assert plain == probed
    assert any(line.startswith("asyncio base_events.py") for line in plain)


def test_a_sitecustomize_that_was_there_still_runs():
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("print('own'); mine = True")
    code = "import sys, sitecustomize; print(sitecustomize.mine, sys.path, 'logging' in sys.modules)"
    plain, probed = (direct([PYTHON, "-c", code], probe, PYTHONPATH="own") for probe in (False, True))
    assert plain.stdout.startswith("own\nTrue")
    assert (probed.stdout, probed.stderr) == (plain.stdout, "")


def test_it_works_in_a_venv_without_lbs():
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", "bare"], check=True)
    code = "import warnings; warnings.simplefilter('ignore')\nasync def save(): pass\nsave()"
    assert "coroutine 'save' was never awaited" in direct(["bare/bin/python", "-c", code], True).stderr
    ast.parse((ROOT / "qa/probe/sitecustomize.py").read_text(), feature_version=(3, 9))


def test_it_never_writes_into_a_file_that_took_the_place_of_stderr():
    direct(program("os.close(2); data = open('data', 'w'); sys.stderr = None; logging.disable()"), True)
    assert Path("data").read_text() == ""
