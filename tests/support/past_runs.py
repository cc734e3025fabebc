"""Builds small runs for the tests of reports and of the history."""

import json
from pathlib import Path

CASE = """\
id: {id}
title: A case
mode: agent-browser
"""


def fault(name, at="10:00:05", day=1, message="it broke"):
    return (
        f"2026-03-{day:02} {at},000 - app - ERROR - Request failed\n"
        "Traceback (most recent call last):\n"
        f'  File "/srv/app/{name}.py", line 12, in handle_{name}\n'
        "    work()\n"
        f"{name.title()}Error: {message}\n"
    )


def write_log(path, *faults, day=1, extra=""):
    """A backend log with one traceback for each name in `faults`."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    middle = "".join(fault(name, f"10:{n + 1:02}:00", day) for n, name in enumerate(faults))
    start, end = (f"2026-03-{day:02} {at},000 - app - INFO - Working\n" for at in ("10:00:00", "10:50:00"))
    path.write_text(start + middle + end + extra, "utf-8")
    return path


def write_run(folder, *faults, day=1, case="chat", status="pass"):
    """An evidence folder, and its case in the workspace of the current folder."""
    skill = Path("skills/demo")
    (skill / "cases").mkdir(parents=True, exist_ok=True)
    (skill / "SKILL.md").write_text("---\nname: demo\ndescription: Demo\n---\n")
    (skill / f"cases/{case}.yaml").write_text(CASE.format(id=case))
    folder = write_log(Path(folder, "backend.log"), *faults, day=day).parent
    result = {"case_id": case, "run_id": folder.name, "status": status, "reason": "Seen in the browser."}
    times = {
        "started_at": f"2026-03-{day:02}T10:00:00+08:00",
        "finished_at": f"2026-03-{day:02}T11:00:00+08:00",
    }
    (folder / "result.json").write_text(json.dumps(result | times))
    return folder


def scan(lbs, log, *flags):
    return lbs("log", "scan", "--backend-log", log, *flags)


def by_type(guard):
    return {incident["exception_type"]: incident for incident in guard["incidents"]}
