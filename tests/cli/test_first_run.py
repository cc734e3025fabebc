"""What a new user sees first: the help, and a command that finds no log."""

import re
import shlex

import pytest
from support.logs import entry, write


@pytest.mark.parametrize(
    ("words", "everyday", "other"),
    [
        ([], ["check", "log", "history", "init"], "suite"),
        (["log"], ["scan", "run", "watch", "explain"], "guard"),
    ],
)
def test_help_lists_the_everyday_commands_first(lbs, words, everyday, other):
    first, rest = lbs(*words, "--help").stdout.split("Everyday commands:")[1].split("Other commands:")
    assert re.findall(r"^  (\S+)", first, re.MULTILINE) == everyday
    assert f"\n  {other} " in rest and "..." not in first + rest


@pytest.mark.parametrize(("command", "code"), [("log scan", 0), ("test report", 0), ("check -- true", 3)])
def test_a_run_without_a_log_says_what_to_type(lbs, command, code):
    write("lbs.toml", "quiet_seconds = 0\n")
    empty = lbs(*command.split(), input="")
    assert (empty.returncode, empty.stderr) == (code, "")
    assert "--backend-log FILE" in empty.stdout and "lbs log run -- COMMAND" in empty.stdout

    write("logs/app.log", entry("up"))
    beside_a_log = lbs(*command.split(), input="")
    assert beside_a_log.returncode == code
    assert beside_a_log.stderr.endswith(": --backend-log logs/app.log\n")


def test_the_suggested_flags_work_and_leave_json_whole(lbs):
    for name in ("my server.log", "console.log", "my server.log.1", "notes.txt", "node_modules/a.log"):
        write(name, entry("up"))
    first = lbs("log", "scan", "--json")
    assert first.json["status"] == "not_run"
    second = lbs("log", "scan", "--json", *shlex.split(first.stderr.rpartition(": ")[2]))
    assert (second.json["status"], second.stderr) == ("pass", "")
    assert sorted(each["source"] for each in second.json["sources"]) == ["backend", "console"]


def test_a_secret_in_a_suggested_name_is_hidden(lbs):
    write(".env", "SHOP_TOKEN=q8Zr2LmX0vTn5Kd7\n")
    write("q8Zr2LmX0vTn5Kd7.log", entry("up"))
    said = lbs("log", "scan").stderr
    assert "--backend-log" in said and "q8Zr2LmX0vTn5Kd7" not in said


def test_a_page_does_not_mention_langbot_to_another_project(lbs):
    page = lbs("log", "scan", "--console-log", write("console.log", "[log] ready\n")).stdout
    assert "console.log" in page and "LANGBOT" not in page
