import base64
import json
from urllib.parse import quote

import pytest
from support.logs import TRACEBACK, entry, failing, invented, kinds, scanned, write

from lbs import LbsError, scan
from lbs.rules.loader import load_rules

OWN_RULES = r"""format_version: 1
formats:
  - id: till
    pattern: '^<(?P<stamp>{stamp})\|(?P<level>\w+)> '
    examples: ['<2026-03-01 10:00:00|info> up']
detections:
  - id: empty-till
    kind: empty_till
    title: The till is empty
    pattern: '^till \d+ is empty'
    examples: ['till 3 is empty']
    counterexamples: ['till 3 is full']
secrets:
  - id: voucher
    secret: 'VCH\w{20,}'
    examples: ['used VCHFILL']
"""


def test_every_built_in_rule_agrees_with_its_examples(lbs):
    done = lbs("rules", "test")
    assert (done.returncode, "FAIL" in done.stdout) == (0, False), done.stdout


def test_a_wrong_example_is_named_with_its_place(lbs):
    done = lbs("rules", "test", "--rules", write("own.yaml", OWN_RULES.replace("3 is full", "4 is empty")))
    assert (done.returncode, done.stdout.splitlines()[0]) == (
        1,
        "FAIL: own.yaml:7: empty-till: counterexample 1 matches",
    )


def test_examples_that_are_read_together_do_not_affect_each_other(lbs):
    rules = r"""format_version: 1
detections:
  - {id: joined, kind: a, title: A, pattern: '(?s)first.*second', examples: ['ERROR: first:', '  second']}
troubleshooting:
  - {id: modes, title: A, disagree: '(?P<key>(?i:mode))=(?P<value>\w+)', examples: [MODE=a, mode=b]}
"""
    done = lbs("rules", "test", "--rules", write("own.yaml", rules))
    assert [line.split(": ", 2)[2] for line in done.stdout.splitlines()[:-1]] == [
        f"{name}: example {number} does not match" for name in ("joined", "modes") for number in (1, 2)
    ]


def test_langbots_entries_are_tried_in_their_places():
    rules = load_rules()
    ids = [rule.id for rule in rules.detections]
    assert rules.formats[0].id == "langbot"
    assert ids[ids.index("plugin-timeout") :][:3] == ["plugin-timeout", "plugin-runtime-down", "plugin-error"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_project_needs_no_flags(lbs, encoding):
    write("rules/own.yaml", OWN_RULES.replace("\n", "\r\n").encode(encoding))
    write(
        "lbs.toml",
        'rules = ["rules"]\r\ntz="UTC"\r\n\r\n[logs]\r\nbackend = \'var/*.log\'\r\n'.encode(encoding),
    )
    write("var/a.log", f"<2026-03-01 10:00:00|info> till 3 is empty VCH{invented()}\n")
    result = lbs("log", "scan", "--json", cwd="var").json
    assert kinds(result) == {"empty_till", "secret_leak"}
    assert result["incidents"][0]["first_seen"] == "2026-03-01T10:00:00.000+00:00"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "own.yaml",
            OWN_RULES.replace("^till", "(?<=a)till"),
            r"own.yaml:7: `pattern` of empty-till .*look-around",
        ),
        ("own.yaml", OWN_RULES.replace("kind:", "sort:"), r"own.yaml:7: .*`sort`"),
        ("own.yaml", OWN_RULES.replace("    title", "\ttitle"), r"own.yaml:9: is no valid YAML"),
        ("own.yaml", OWN_RULES.replace("version: 1", "version: 2"), r"own.yaml:1: .*format_version"),
        (
            "own.yaml",
            "format_version: 1\ndetections: []\nsecrets: []\ndetections: []\n",
            r"own.yaml:4: `detections` is also set on line 2",
        ),
        ("lbs.toml", "tz = 'UTC'\n[[allow]]\nmatch = 'a'\n", r"lbs.toml:2: .*`reason`"),
        ("lbs.toml", "\nzone = 'UTC'\n", r"lbs.toml:2: .*`zone`"),
        ("lbs.toml", '[logs]\nbackend = "C:\\users"\n', r"lbs.toml:2: .*single quotes"),
    ],
)
def test_a_broken_file_is_named_with_its_line(name, text, message):
    write("own.yaml", OWN_RULES)
    write(name, text)
    with pytest.raises(LbsError, match=message):
        scan(rules="own.yaml")


def test_app_paths_make_an_installed_package_the_application():
    inner = '  File "/v/site-packages/till/a.py", line 1, in count\n  File "/v/site-packages/lib/b.py", line 2, in get\n'
    text = TRACEBACK.replace("KeyError", inner + "KeyError")
    assert failing(scanned(text))[0]["location"] == "/app/shop.py:7 in pay"
    write("lbs.toml", "app_paths = ['till/']")
    assert failing(scanned(text))[0]["location"] == "till/a.py:1 in count"


def test_explain_tells_the_format_the_rules_and_the_excuse(lbs):
    path = write("a.log", entry("up") + entry("no\n" + TRACEBACK.rstrip(), "ERROR"))
    text = lbs("log", "explain", f"{path}:4", "--expected-failure", "basket").stdout
    for piece in ("a.log:2-6", "format: langbot", "rule key-error (built in)", "excused by: basket"):
        assert piece in text
    assert "No rule" in lbs("log", "explain", f"{path}:1").stdout
    assert "in no record" in lbs("log", "explain", f"{path}:99").stderr


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda value: quote(value, safe=""),
        lambda value: base64.b64encode(f"user:{value}".encode()).decode(),
    ],
)
def test_a_known_value_is_found_in_each_spelling(spell):
    value = invented(20) + "/+ é"
    write(".env", f"SHOP_PASSWORD='{value}'\nSHOP_TOKEN_LIMIT=100000000\nSHOP_SECRET_FILE=/run/secrets/a\n")
    result = scanned(entry(f"using {spell(value)}"))
    assert (kinds(result), spell(value)[9:20] in json.dumps(result)) == ({"secret_leak"}, False)
    assert scanned(entry("limit 100000000 from /run/secrets/a"))["status"] == "pass"


def test_nothing_excuses_a_leak_and_a_clean_copy_still_tells_of_it(lbs):
    key = "sk-" + invented()
    pem = (
        f"-----BEGIN PRIVATE KEY-----\n{invented(64, 'a')}\n{invented(12, 'b')}\n-----END PRIVATE KEY-----\n"
    )
    text = (entry("\x1b[32mup") + entry(f"using {key}") + pem + '"api_keys": [\n') + "".join(
        f'  "{invented(30, seed)}",\n' for seed in "cde"
    )
    assert scanned(text, expected_failures=["secret_leak", "using"])["status"] == "fail"
    copy = lbs("log", "redact", "backend.log").stdout
    assert [seed for seed in ("key", *"abcde") if invented(12, seed) in copy] == []
    assert (copy.count("\n"), copy.splitlines()[0]) == (text.count("\n"), text.splitlines()[0])
    assert kinds(scanned(copy)) == {"secret_leak"}


def test_a_browsers_own_credentials_are_hidden_but_no_leak():
    result = scanned(
        network=f"[2026-03-01T10:00:00.000Z] [response] 404 http://localhost/a?token={invented()}\n"
    )
    assert (result["status"], result["findings"][0]["excerpt"][-16:]) == ("warning", "token=[redacted]")


def test_a_secret_in_a_path_or_a_pattern_is_not_echoed():
    key = "sk-" + invented()
    assert (
        key
        not in scan(backend=f"{key}.log", since=key, failure_patterns=key, expected_failures=key).to_json()
    )
