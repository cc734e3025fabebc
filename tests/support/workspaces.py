"""Writes small workspaces into the test's folder."""

import textwrap
from pathlib import Path

import yaml

SKILL = Path("skills/shop")
WRITES_RESULT = """
import json, os, pathlib, sys, time
folder = pathlib.Path(os.environ["LBS_EVIDENCE_DIR"])
def result(status, **more):
    ids = {"case_id": os.environ["LBS_CASE_ID"], "run_id": os.environ["LBS_RUN_ID"]}
    body = {"status": status, "reason": "as seen", "evidence_collected": ["ui"], **ids, **more}
    (folder / "result.json").write_text(json.dumps(body))
def log(level, text):
    import datetime
    stamp = datetime.datetime.now().strftime("%m-%d %H:%M:%S.%f")[:-3]
    with open("backend.log", "a") as file:
        print(f"[{stamp}] shop.py (1) - [{level}] : {text}", file=file)
"""
TRACEBACK = """order failed
Traceback (most recent call last):
  File "/srv/shop/orders.py", line 7, in place
    raise OutOfTea("shelf 42 holds no oolong any more")
shop.OutOfTea: shelf 42 holds no oolong any more"""


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def _asset(folder, fields):
    write("lbs.toml", "format_version = 1\nquiet_seconds = 0.1\n")
    write(SKILL / "SKILL.md", "---\nname: shop\ndescription: A tea shop.\n---\n")
    return write(SKILL / folder / f"{fields['id']}.yaml", yaml.safe_dump(fields, sort_keys=False))


def add_case(id="order", script=None, **fields):
    """`script` is Python, and may call `result` and `log`."""
    if script is not None:
        write(f"scripts/{id}.py", WRITES_RESULT + textwrap.dedent(script))
        fields["automation"] = f"scripts/{id}.py"
    usual = {"id": id, "title": "An order", "mode": "probe", "area": "tea", "type": "smoke", "priority": "p0"}
    usual |= {"risk": "low", "ci_eligible": True, "tags": ["tea"], "skills": ["shop"], "steps": ["Order."]}
    return _asset("cases", usual | {"checks": ["It came."], "evidence_required": ["ui"]} | fields)


def add_suite(*cases):
    usual = {"id": "daily", "title": "Daily", "description": "All.", "type": "smoke", "priority": "p0"}
    return _asset("suites", usual | {"tags": ["tea"], "cases": list(cases)})
