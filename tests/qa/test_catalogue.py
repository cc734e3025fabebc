"""The commands that list, check, plan and scaffold."""

import http.server
import json
import shlex
import socket
import subprocess
import sys
import threading
from pathlib import Path

import yaml
from support.paths import ROOT
from support.workspaces import SKILL, add_case, add_suite, write


def test_init_and_every_scaffold_leave_a_valid_workspace(lbs):
    title = 'A "hard": title # 茶'
    for command in (
        ["init"],
        ["case", "new", "order", "--title", title],
        ["suite", "new", "daily", "--title", "Daily"],
        ["trouble", "add", "--title", "No tea", "--symptom", "shelf: empty", "--cause", "c", "--fix", "f"],
        ["new-ref", "testing", "menu"],
        ["new-skill", "cafe"],
        ["index"],
    ):
        assert Path(lbs(*command).stdout.splitlines()[0]).is_file(), command
    assert lbs("validate").stdout == "OK\n"
    assert (
        json.loads(Path("skills.index.json").read_text("utf-8"))["skills"][1]["case_summaries"][0]["title"]
        == title
    )
    assert lbs("trouble", "search", "SHELF").stdout == "testing\tno-tea\tNo tea\n"
    assert "exists already" in lbs("case", "new", "order", "--title", "x", "--skill", "cafe").stderr
    assert "is no id" in lbs("new-skill", "../out").stderr
    assert lbs("index", "--check").returncode == 0
    Path("skills/testing/cases/order.yaml").unlink()
    assert lbs("index", "--check").returncode == 1


def test_the_example_is_valid(lbs):
    done = lbs("--root", ROOT / "examples/langbot", "validate")
    assert (done.stdout, done.stderr) == ("OK\n", "")


def test_validate_gives_each_problem_its_line(lbs):
    path = add_case(
        risk="huge",
        tags=["tea", "tea"],
        env=["lower"],
        automation="scripts/gone.mjs",
        automation_fake_provider_fault_status="200",
        automation_pipeline_url_env="UNLISTED",
        load_profile_json="{oops",
        troubleshooting=["unheard-of"],
        setup_automation=["node:scripts/../out.mjs", "case:order"],
        expected_failures=["Error", "card declined"],
        failure_pattern=["typo"],
    )
    add_suite("order", "ghost")
    done = lbs("validate")
    lines = path.read_text().splitlines()
    named = {
        (problem.split(":")[0], lines[int(problem.split(":")[2]) - 1])
        for problem in done.stderr.splitlines()
        if "order.yaml" in problem
    }
    errors = [
        *("risk: huge", "- tea", "- lower", "automation: scripts/gone.mjs", "- unheard-of"),
        *("automation_fake_provider_fault_status: '200'", "automation_pipeline_url_env: UNLISTED"),
        *("load_profile_json: '{oops'", "- node:scripts/../out.mjs", "setup_automation:", "failure_pattern:"),
    ]
    assert named == {("ERROR", line) for line in errors} | {("WARN", "- Error")}
    assert "daily.yaml:10: there is no case 'ghost'" in done.stderr
    assert done.returncode == 1


def test_readiness_and_filters(lbs):
    write("skills/.env", "B=1\n")
    add_case("any", env_any=["A|B"])
    add_case("by-hand", preconditions=["A kettle."])
    add_case("no-fixture")
    add_case("no-script", automation="scripts/gone.mjs")
    add_case("no-variable", env=["A"])
    add_case("provided", env=["A"], setup_provides_env=["A"])
    fixture = {"id": "menu", "title": "Menu", "path": "menu.zip", "related_cases": ["no-fixture"]}
    write(SKILL / "fixtures/fixtures.json", json.dumps([fixture | {"checks": ["zip_package"]}]))
    found = [case["readiness"] for case in lbs("case", "list", "--json").json]
    assert found == ["ready", "manual-check", "not-ready", "not-ready", "not-ready", "ready"]
    rows = lbs("case", "list", "--machine-ready", "--tag", "tea").stdout.splitlines()
    assert [row.split("\t")[1] for row in rows] == ["any", "by-hand", "provided"]
    write(SKILL / "menu.zip", "no archive")
    done = lbs("fixture", "check", "--json")
    assert (done.returncode, done.json["findings"][0]["kind"]) == (1, "fixture_check_invalid_zip")


def test_no_plan_prints_a_secret_or_runs_anything(lbs):
    write("skills/.env", "SHOP_TOKEN=zq7pin\nSHOP_URL=http://me:zq7word@127.0.0.1:1/\n")
    key = "sk-" + "zq7A1b2C3d4" * 3
    names = ["SHOP_TOKEN", "SHOP_URL", "LANGBOT_E2E_PROMPT"]
    prompt = "$SHOP_TOKEN at ${SHOP_URL}"
    add_case(script="", env=names, automation_env=names, automation_prompt=prompt, steps=[f"Type {key}"])
    add_suite("order")
    for command in ("test plan order", "test start order", "test run order --dry-run", "suite plan daily"):
        for flags in ([], ["--json"]):
            done = lbs(*command.split(), *flags)
            assert done.returncode == 0 and "order" in done.stdout and "zq7" not in done.stdout, command
    assert "zq7" not in lbs("env", "show").stdout + lbs("case", "show", "order").stdout
    assert not Path("reports").exists()


def test_ids_stay_in_their_folder_and_commands_are_quoted(lbs):
    add_case(script="")
    assert "cannot name a folder" in lbs("test", "run", "order", "--run-id", "../up").stderr
    folder = "a b/$(x);'y"
    plan = lbs("test", "run", "order", "--dry-run", "--output", folder, "--json").json
    assert shlex.split(plan["automation"]["command"])[-1] == folder
    write(SKILL / "cases/odd.yaml", "id: ../../up\n")
    add_suite("../../up")
    assert "cannot name a folder" in lbs("suite", "start", "daily").stderr
    assert not Path("reports").exists()


def test_plans_load_no_heavy_library():
    add_case()
    for command in ("case list", "test plan order"):
        arguments = [sys.executable, "-X", "importtime", "-P", "-m", "lbs", *command.split()]
        imported = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
        assert "lbs.workspace.project" in imported
        assert not any(name in imported for name in ("polars", "pyarrow", "dateparser"))


def test_doctor_asks_the_servers_and_compares_proxies(lbs, monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(int(self.path[1:]))
            self.end_headers()

    add_case()
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        write("skills/.env", f"LANGBOT_BACKEND_URL={origin}/404\nLANGBOT_BROWSER_PROFILE=gone\n")
        healthy = lbs("env", "doctor")
        write("skills/.env.local", f"LANGBOT_FRONTEND_URL={origin}/503\nno_proxy=a\nNO_PROXY=b\n")
        broken = lbs("env", "doctor")
        server.shutdown()
    assert healthy.returncode == 0 and "WARN: LANGBOT_BROWSER_PROFILE" in healthy.stdout
    failed = [line.split()[1] for line in broken.stdout.splitlines() if line.startswith("FAIL")]
    assert (broken.returncode, failed) == (1, ["NO_PROXY", "LANGBOT_FRONTEND_URL"])


def test_doctor_says_how_to_start_what_does_not_answer(lbs):
    add_case()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        write("skills/.env", f"LANGBOT_BACKEND_URL={url}\nLANGBOT_FRONTEND_URL={url}\nLANGBOT_REPO=a $b\n")
        backend, frontend = lbs("env", "doctor").stdout.splitlines()[-2:]
        assert shlex.split(backend.partition("Start it with: ")[2])[:2] == ["cd", str(Path.cwd() / "a $b")]
        assert backend.endswith("uv run main.py") and "[services.NAME]" in frontend
        write("lbs.toml", '[services.shop]\ncommand = "serve"\nready_url = "${LANGBOT_BACKEND_URL}/up"\n')
        assert "[services.shop]: serve" in lbs("env", "doctor").stdout
        Path("lbs.toml").unlink()
        assert "pnpm dev" in lbs("--root", ".", "env", "doctor").stdout


def test_an_unset_variable_in_a_default_is_nothing(lbs):
    names = ["LANGBOT_E2E_EXPECTED_TEXT"]
    prompt = 'a${UNSET}b $UNSET {"$ref": "$5"}'
    add_case(script="", automation_prompt=prompt, automation_expected_text="${UNSET}", automation_env=names)
    defaults = lbs("test", "run", "order", "--dry-run", "--json").json["automation"]["env_defaults"]
    assert defaults["LANGBOT_E2E_PROMPT"] == 'ab  {"$ref": "$5"}'
    assert lbs("test", "plan", "order", "--json").json["automation_readiness"]["missing"] == names


def test_new_cases_and_suites_have_the_lowest_priority(lbs):
    add_case()
    for noun in ("case", "suite"):
        path = lbs(noun, "new", "fresh", "--title", "Fresh").stdout.strip()
        assert yaml.safe_load(Path(path).read_text())["priority"] == "p2"


def test_a_built_in_entry_that_a_report_names_can_be_shown(lbs):
    entry = yaml.safe_load(lbs("trouble", "show", "plugin-runtime-timeout").stdout)
    assert entry["fix_steps"][0].startswith("Stop LangBot")
