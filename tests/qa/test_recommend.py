"""`test recommend` goes by what cases say they cover, and by the history."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
from support.workspaces import add_case, write


def reasons(lbs, *files):
    done = lbs("test", "recommend", "--json", *(word for file in files for word in ("--file", file)))
    return {each["id"]: each["reason"] for each in done.json["recommendations"]}


def git(folder, *arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.test", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def test_the_answer_has_the_documented_keys_and_commands_that_work(lbs):
    add_case(script="", covers=["shop/"])
    add_case("by-hand", priority="p1")
    write("lbs.toml", '[covers]\nby-hand = ["*.py"]\ngone = ["a"]\n')
    answer = lbs("test", "recommend", "--file", "./shop/brew.py", "--file", "README.md", "--json").json
    assert list(answer)[:5] == ["generated_at", "changed_files", "recommendations", "commands", "notes"]
    assert answer["changed_files"] == ["shop/brew.py", "README.md"]
    assert answer["recommendations"] == [
        {"id": "order", "reason": "shop/brew.py matched shop/ in its `covers`."},
        {"id": "by-hand", "reason": "shop/brew.py matched *.py in lbs.toml."},
    ]
    assert [lbs(*shlex.split(each)[1:]).returncode for each in answer["commands"]] == [0] * 4
    assert "'gone'" in answer["notes"][0] and "cover README.md." in answer["notes"][1]
    assert "'gone'" in lbs("validate").stderr + lbs("validate").stdout
    assert "| order |" in lbs("test", "recommend", "--file", "shop/brew.py").stdout


@pytest.mark.parametrize(
    ("pattern", "covered", "other"),
    [
        ("shop/brew.py", "Product/src/shop/brew.py", "workshop/brew.py"),
        ("shop/*.py", "shop\\brew.py", "shop/tea/brew.py"),
        ("./shop/**/*.py", "shop/brew.py", "shop/brew.js"),
        ("web/[id]", "web/[id]/page.tsx", "web/i/page.tsx"),
        ("nothing", "scripts/order.py", "scripts/other.py"),
    ],
)
def test_which_files_a_case_covers(lbs, pattern, covered, other):
    add_case(script="", covers=[pattern])
    assert (list(reasons(lbs, covered)), reasons(lbs, other)) == (["order"], {})


def test_the_history_adds_the_cases_whose_tracebacks_went_through_the_file(lbs):
    add_case()
    frames = [
        "/srv/shop/api/views.py",
        "/venv/site-packages/kettle/utils.py",
        "/usr/lib/python3.11/json/tool.py",
    ]
    stack = "".join(f'  File "{each}", line 3, in go\n    go()\n' for each in (*frames, "/srv/shop/tea.py"))
    header = "2026-03-01 10:00:00,000 ERROR app: failed\nTraceback (most recent call last):\n"
    write("run/backend.log", f"{header}{stack}KeyError: 'oolong'\n")
    script = "[pageerror] TypeError: no cart\n    at pay (http://localhost:3000/src/Cart.tsx?t=17:4:2)\n"
    write("run/console.log", f"[2026-03-01T10:00:01.000+08:00] {script}")
    write("run/result.json", json.dumps({"case_id": "order", "run_id": "monday", "status": "pass"}))
    lbs("test", "report", "--evidence-dir", "run", "--save")

    reason = reasons(lbs, "backend/shop/api/views.py")["order"]
    assert "monday" in reason and "KeyError" in reason
    assert reasons(lbs, "shop/tea.py") and reasons(lbs, "web/src/Cart.tsx")
    assert not reasons(lbs, "billing/views.py", "utils.py", "tool.py")


@pytest.mark.slow
def test_without_files_it_takes_what_is_not_committed(lbs, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd().parent))
    add_case(covers=["Bot/old.py"])
    assert "--file" in lbs("test", "recommend", "--json").json["notes"][0]
    write("skills/.env", "LANGBOT_REPO=Bot\n")
    write(".gitignore", "Bot\n")
    for name in ("Bot/old.py", "Bot/same.py", "edited.py"):
        write(name, name)
    for folder in ("Bot", "."):
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
            git(folder, *arguments)
    git("Bot", "mv", "old.py", "moved.py")
    for name in ("Bot/new/茶 $(x).py", "edited.py", "reports/run.md"):
        write(name, "changed")

    answer = lbs("test", "recommend", "--json").json

    assert answer["changed_files"] == ["Bot/moved.py", "Bot/new/茶 $(x).py", "Bot/old.py", "edited.py"]
    assert [each["id"] for each in answer["recommendations"]] == ["order"]


def test_a_project_without_cases_is_told_what_they_are(lbs):
    write("lbs.toml", "")
    page = lbs("test", "recommend", "--file", "app.py").stdout
    assert "tests described in YAML" in page and "Add the path" not in page
