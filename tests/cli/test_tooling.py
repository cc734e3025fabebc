"""Shell completion, and the generated pages of the manual."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from support.paths import ROOT
from support.workspaces import SKILL, add_case, add_suite, write

# Calls whatever function the script registered, as bash does on Tab.
TAB = """
eval "$(lbs --show-completion)"
read -r _ _ _ _ function _ < <(complete -p lbs)
tab() { COMP_WORDS=(lbs "$@"); COMP_CWORD=$#; "$function" lbs; echo "${COMPREPLY[*]}"; }
"""


def test_bash_completes_commands_flags_choices_and_ids():
    add_case("order")
    add_suite("order")
    write(SKILL / "cases/other.yaml", "id: [")
    write(SKILL / "cases/o$(touch ran).yaml", "")
    Path("elsewhere").mkdir()
    wanted = {
        ("hi",): "history",
        ("history", "tr"): "trend",
        ("log", "scan", "--backend"): "--backend-log",
        ("test", "report", "--format", "j"): "json junit",
        ("test", "run", "o"): "order other",
        ("suite", "plan", ""): "daily",
        ("--root", "elsewhere", "test", "run", "o"): "",
    }
    script = TAB + "".join(f"tab {shlex.join(words)}\n" for words in wanted)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "--norc", "-c", script], env=env, capture_output=True, text=True, check=True
    )
    assert (done.stdout.splitlines(), done.stderr) == (list(wanted.values()), "")


def test_generated_pages_are_whole_and_a_stale_one_fails_the_check(lbs):
    def make_docs(*flags):
        command = [sys.executable, "-P", ROOT / "bin/make_docs.py", ".", *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert (make_docs().returncode, make_docs("--check").returncode) == (0, 0)
    commands, catalogue = (Path(name).read_text("utf-8") for name in ("commands.md", "rule-catalogue.md"))
    assert "## lbs log guard stop" in commands and r"`--fail-on <any\|new>`" in commands
    assert [
        rule["id"] for rule in lbs("rules", "list", "--json").json if f"| `{rule['id']}` |" not in catalogue
    ] == []
    write("commands.md", "old")
    stale = make_docs("--check")
    assert (stale.returncode, stale.stderr) == (1, "commands.md is out of date. Run bin/make-docs.\n")
    assert Path("commands.md").read_text() == "old"
