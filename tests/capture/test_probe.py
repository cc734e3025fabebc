import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.paths import ROOT
from support.processes import counts

from lbs.capture.probe import captured_env

pytestmark = pytest.mark.slow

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


@pytest.fixture(autouse=True)
def short_quiet_period():
    Path("lbs.toml").write_text("quiet_seconds = 0.1")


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
    done = direct(program(SET_UPS[name]), probe=True)
    assert "lbs.probe" not in done.stderr
    assert (done.stdout + done.stderr).count("Task exception was never retrieved") == 1


DROPPING = [
    "log.addHandler(logging.NullHandler())",
    "log.setLevel(60)",
    "logging.disable()",
    "logging.config.dictConfig({'version': 1})",
    "log.addFilter(lambda record: False)",
    "logging.basicConfig(); logging.root.handlers[0].addFilter(lambda record: False)",
    "logging.basicConfig(); logging.root.handlers[0].setLevel(60)",
    "logging.basicConfig(filename='unread.log')",
    "log.addHandler(logging.handlers.QueueHandler(queue.Queue()))",
    "log.addHandler(Own(lambda record: print('tick')))",
    "log.addHandler(Own(logging.getLogger('other').handle)); logging.getLogger('other').disabled = True",
    "log.setLevel(60); log = logging.LoggerAdapter(log, {})",
]
PRINTING = [
    "logging.basicConfig(); logging.root.handlers[0].addFilter(lambda record: True)",
    "log.addHandler(Own(lambda record: print(record.getMessage())))",
    "log.addHandler(Own(lambda record: sys.stderr.buffer.write(record.getMessage().encode())))",
    (
        "q = queue.Queue(); log.addHandler(logging.handlers.QueueHandler(q))\n"
        "l = logging.handlers.QueueListener(q, logging.StreamHandler()); l.start(); atexit.register(l.stop)"
    ),
]
RECORDS = """
import atexit, logging, logging.config, logging.handlers, queue, sys
class Own(logging.Handler):
    def __init__(self, emit): super().__init__(); self.emit = emit
log = logging.getLogger("shop.pay")
{}
log.isEnabledFor(40)
log.warning("only slow")
log.log(50, "till %(number)d is shut", dict(number=3))
try: 1 / 0
except Exception: log.exception("order %d failed", 7)
assert "write" not in vars(sys.stdout)
"""


@pytest.mark.parametrize("set_up", DROPPING + PRINTING)
def test_an_error_record_is_shown_once(set_up):
    done = direct([PYTHON, "-c", RECORDS.format(set_up)], probe=True)
    shown = done.stdout + done.stderr
    assert (done.returncode, shown.count("order 7 failed"), shown.count("till 3 is shut")) == (0, 1, 1), shown
    if set_up in DROPPING:
        assert done.stderr.startswith(
            "CRITICAL:shop.pay:till 3 is shut\nERROR:shop.pay:order 7 failed\nTrace"
        )
        assert done.stderr.endswith("ZeroDivisionError: division by zero\n")


@pytest.mark.parametrize(
    "layout", ["%(levelname)s:%(name)s:%(message)s", "%(asctime)s - %(name)s - %(levelname)s - %(message)s"]
)
def test_a_record_in_a_file_that_is_read_too_counts_once(lbs, layout):
    Path("app.log").touch()
    code = RECORDS.format(f"logging.basicConfig(filename='app.log', level=40, format={layout!r})")
    done = lbs("log", "run", "--json", "--backend-log", "app.log", "--", PYTHON, "-c", code)
    assert [each["count"] for each in done.json["incidents"]] == [1, 1]


def test_a_handler_sees_the_same_stack_with_and_without_it():
    files = "[sys._getframe(depth).f_code.co_filename for depth in range(1, 7)]"
    code = RECORDS.format(f"log.addHandler(Own(lambda record: print(record.lineno, {files})))")
    plain, probed = (direct([PYTHON, "-c", code], probe) for probe in (False, True))
    assert plain.stdout == probed.stdout and plain.stdout.count("logging") > 10


@pytest.mark.parametrize("debug", [True, False])
def test_a_broken_view_of_a_new_django_site_is_named(lbs, debug):
    subprocess.run([sys.executable, "-m", "django", "startproject", "shop", "."], check=True)
    with Path("shop/settings.py").open("a") as settings:
        settings.write(f"DEBUG = {debug}\nALLOWED_HOSTS = ['testserver']\n")
    visit = (
        "from django.test import Client; print(Client(raise_request_exception=False).get('/').status_code)"
    )

    def run(view):
        imports = "from django.http import HttpResponse\nfrom django.urls import path\n"
        Path("shop/urls.py").write_text(f"{imports}urlpatterns = [path('', lambda request: {view})]")
        return lbs("log", "run", "--json", "--", sys.executable, "manage.py", "shell", "-c", visit)

    broken = run("{}['price']")
    found = [(each["exception_type"], each["count"]) for each in broken.json["incidents"]]
    assert (broken.returncode, found) == (1, [("KeyError", 1)])
    assert run("HttpResponse('tea')").returncode == 0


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
    ast.parse((ROOT / "lbs/capture/probe/sitecustomize.py").read_text(), feature_version=(3, 9))


def test_it_never_writes_into_a_file_that_took_the_place_of_stderr():
    direct(program("os.close(2); data = open('data', 'w'); sys.stderr = None; logging.disable()"), True)
    assert Path("data").read_text() == ""
