"""Unknown keys, patterns that YAML cuts, and an application's own .env file."""

import warnings
from pathlib import Path

import pytest
from support.logs import entry
from support.workspaces import SKILL, add_case, add_suite, write

from lbs import LbsError, scan
from lbs.workspace.project import Workspace

RUN = ("test", "run", "order", "--output", "run", "--json")
REPORT = ("test", "report", "--evidence-dir", "run", "--json")


def test_a_case_or_suite_with_an_unknown_key_is_not_judged(lbs):
    add_case(script="result('pass')", failure_pattern=["charged twice"])
    add_case("own-key", **{"x-owner": "tea team"})
    suite = add_suite("order")
    write("run/result.json", '{"status": "pass", "case_id": "order"}')
    for command in (RUN[:-1], REPORT[:-1], ("suite", "run", "daily"), ("log", "scan", "--case", "order")):
        done = lbs(*command)
        assert done.returncode == 1 and "nearest known key is `failure_patterns`" in done.stderr
    assert Workspace.open().case("own-key").id == "own-key"
    write(suite, suite.read_text() + "case: [own-key]\n")
    with pytest.raises(LbsError, match="nearest known key is `cases`"):
        Workspace.open().suite("daily")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("quiet_second = 1", ":1: .*`quiet_seconds`"),
        ("[logs]\nbacknd = 'a.log'", ":2: .*`backend`"),
        ("[logs]\ntz = 'UTC'", ":2: .*above the first table"),
        ("[[allow]]\nmatch = 'a'\nreason = 'b'\nmax_cont = 1", ":4: .*`max_count`"),
        ("[services.shop]\ncommand = 'a'\nready_uri = 'b'", ":3: .*`ready_url`"),
    ],
)
def test_an_unknown_setting_names_the_nearest(text, message):
    write("lbs.toml", text)
    with pytest.raises(LbsError, match=message):
        scan()


def test_a_pattern_that_yaml_cut_is_not_used_silently(lbs):
    case = add_case()
    whole = case.read_text()
    for cut in ("expected_failures:\n- 订单 #42 failed", "criteria:\n- name: a\n  absent: order # 42 failed"):
        write(case, whole + cut)
        with pytest.raises(LbsError, match="YAML cuts"):
            Workspace.open().case("order")
    write(case, whole + "failure_patterns:\n- a b  # why\n- 'order #42' # why\n")
    with warnings.catch_warnings(action="error"):
        assert Workspace.open().case("order").failure_patterns == ["a b", "order #42"]
    write(case, whole + "failure_patterns:\n- order # of guests\n")
    assert lbs("log", "scan", "--case", "order").stderr.count("YAML cuts") == 1
    rule = "format_version: 1\nsecrets:\n- id: voucher\n  secret: tea #\\d+\n  examples: ['tea #1']\n"
    with pytest.raises(LbsError, match=r"own\.yaml:4: YAML cuts"):
        scan(rules=write("own.yaml", rule))
    write(SKILL / "troubleshooting/late.yaml", "patterns:\n- job #7 failed\n")
    with pytest.raises(LbsError, match=r"late\.yaml:2: YAML cuts"):
        scan()


def test_an_application_s_own_env_file_stops_nothing_and_keeps_its_secrets():
    Path(".env").write_bytes(
        b'source ../x\n# caf\xe9\nDB_PASSWORD: zq7-first-word\nAPI_TOKEN="zq7-second-word\nA=1\n'
    )
    result = scan(backend=write("app.log", entry("got zq7-first-word and zq7-second-word")))
    assert result.status == "fail" and "zq7" not in result.to_json()
    assert Workspace.open().env["A"] == "1"
