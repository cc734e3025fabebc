"""The five checks across records."""

import json
import unicodedata

import pytest
import yaml
from support.logs import entry, guard, invented, kinds, scanned, write
from support.workspaces import add_case

from lbs import LbsError
from lbs.ingest import files

OPENS, CLOSES = ({"where": {"event": event}, "key": "id"} for event in ("open", "close"))
PAIRING = {"check": "pairing", "records": OPENS, "then": CLOSES}
ONCE = {"check": "at-most-once", "records": OPENS}
SAME = {"check": "same-value", "records": OPENS | {"value": "v"}, "then": CLOSES | {"value": "v"}}
STATES = {
    "check": "transitions",
    "records": {"key": "id", "value": "event"},
    "start": ["open"],
    "allowed": {"open": ["lost", "close"], "lost": ["close"]},
    "unresolved": ["lost"],
}
CHAIN = {"check": "chain", "records": {"value": "v", "previous": "before"}, "start": ["none"]}
STATUS = {"held": "pass", "broken": "fail", "unresolved": "inconclusive"}


def rule_file(rule):
    whole = {"id": "rule", "title": "It broke", "examples": ["unused"], **rule}
    return write("rules.yaml", yaml.safe_dump({"format_version": 1, "sequences": [whole]}))


def record(event, id="a", at=0, **fields):
    stamp = {} if at is None else {"time": f"2026-03-01T02:00:{at:06.3f}Z"}
    return json.dumps({**stamp, "event": event, **({"id": id} if id else {}), **fields}) + "\n"


def opens(id="a", at=0, **fields):
    return record("open", id, at, **fields)


def closes(id="a", at=1, **fields):
    return record("close", id, at, **fields)


def link(before, value):
    return record("step", v=value, **({"before": before} if before else {}))


def judged(rule, *records, **options):
    return scanned("".join(records), rules=rule_file(rule), **options)


def proofs(result):
    samples = [sample for incident in result["incidents"] for sample in incident["samples"]]
    return [[sample["line"], *(each["line"] for each in sample["related"])] for sample in samples]


CASES = {
    "pairs may interleave": (PAIRING, [opens(), opens("b"), closes("b"), closes()], "held", []),
    "an opening stays open": (PAIRING, [opens(), opens("b"), closes("b")], "broken", [[1]]),
    "an earlier closing closes nothing": (PAIRING, [closes(at=0), opens(at=1)], "broken", [[2]]),
    "one closing serves one opening": (PAIRING, [opens(), opens(at=1), closes(at=2)], "broken", [[1]]),
    "on the deadline": (PAIRING | {"within": 5}, [opens(), closes(at=5)], "held", []),
    "past the deadline": (PAIRING | {"within": 5}, [opens(), closes(at=5.001)], "broken", [[1, 2]]),
    "a deadline without times": (PAIRING | {"within": 5}, [opens(at=None), closes(at=None)], "unresolved", [[1, 2]]),
    "grace covers only the end": (PAIRING | {"grace": 5}, [opens(), opens("b", 8), record("x", at=9)], "broken", [[1]]),
    "once each": (ONCE, [opens(), opens("b")], "held", []),
    "three times": (ONCE, [opens(), opens(at=1), opens(at=2)], "broken", [[2, 1], [3, 1]]),
    "twice in the same instant": (ONCE, [opens(), opens()], "broken", [[2, 1]]),
    "a record without its key": (ONCE, [opens(), opens(None)], "unresolved", [[2]]),
    "a key of two fields": (ONCE | {"records": OPENS | {"key": ["id", "to.shop"]}}, [opens(to={"shop": n}) for n in (1, 2, 1)], "broken", [[3, 1]]),
    "canonical JSON": (SAME, [opens(v={"a": 1, "b": "é"}), closes(v={"b": unicodedata.normalize("NFD", "é"), "a": 1})], "held", []),
    "another value": (SAME, [opens(v={"a": 1}), closes(v={"a": 2})], "broken", [[2, 1]]),
    "a number is no text": (SAME, [opens(v={"a": 1}), closes(v={"a": "1"})], "broken", [[2, 1]]),
    "a list keeps its order": (SAME, [opens(v=[1, 2]), closes(v=[2, 1])], "broken", [[2, 1]]),
    "a far decimal place": (SAME, [opens(v="1.00000000000000001"), closes(v="1.00000000000000002")], "broken", [[2, 1]]),
    "a value never stated": (SAME, [opens("b", v=1), closes(v=1)], "broken", [[2]]),
    "the latest statement counts": (SAME, [opens(v=1), opens(v=2), closes(v=1)], "broken", [[3, 2]]),
    "allowed changes": (STATES, [opens(), opens("b"), record("lost"), closes(), closes("b")], "held", []),
    "a forbidden change": (STATES, [opens(), closes(), opens(at=2)], "broken", [[3, 2]]),
    "a forbidden start": (STATES, [closes()], "broken", [[1]]),
    "left unresolved": (STATES, [opens(), record("lost")], "unresolved", [[2, 1]]),
    "a whole chain": (CHAIN, [link("none", "h1"), link("h1", "h2")], "held", []),
    "a gap": (CHAIN, [link("none", "h1"), link("h2", "h3"), link("h3", "h4")], "broken", [[2, 1]]),
    "a chain without its head": (CHAIN, [link("h1", "h2")], "broken", [[1]]),
    "a link without its previous hash": (CHAIN, [link("none", "h1"), link(None, "h2")], "broken", [[2, 1]]),
    "a link without its own hash": (CHAIN, [link("none", "h1"), record("step", before="h1"), link("h1", "h2")], "broken", [[3, 2]]),
}  # fmt: skip


@pytest.mark.parametrize(("rule", "records", "status", "lines"), CASES.values(), ids=CASES)
def test_a_rule_gives_its_status_and_the_records_that_prove_it(rule, records, status, lines):
    result = judged(rule, *records)
    assert (result["sequences"][0]["status"], proofs(result)) == (status, lines)
    assert result["status"] == STATUS[status] and len(result["incidents"]) == bool(lines)


@pytest.mark.parametrize(("until", "status"), [("10:00:04+08:00", "pass"), ("10:00:06+08:00", "fail")])
def test_grace_counts_from_the_end_of_a_window_in_any_zone(until, status):
    assert judged(PAIRING | {"grace": 5}, opens(), until=f"2026-03-01T{until}")["status"] == status


def test_records_of_two_files_are_put_in_order_and_a_copy_counts_once():
    logs = [write("b.log", closes(v=1)), write("a.log", opens(v=1)), write("copy.log", opens(v=1))]
    for rule in (PAIRING, ONCE, SAME):
        assert guard(backend=logs, rules=rule_file(rule))["status"] == "pass"
    write("copy.log", opens(at=2))
    assert guard(backend=logs, rules=rule_file(ONCE))["status"] == "fail"


def test_a_chain_runs_through_a_rotated_set_and_not_into_another_log():
    texts = {"a.log": link("h1", "h2"), "a.log.1": link("none", "h1"), "b.log": link("none", "g1")}
    logs = [write(*each) for each in texts.items()]
    assert guard(backend=logs, rules=rule_file(CHAIN))["sequences"][0]["status"] == "held"


def request(number, second):
    return entry(f"Processing request from person_1 ({number}): hi", stamp=f"03-01 10:00:{second:02}.000")


def response(number, second):
    return entry(f"Conversation({number}) Response: assistant: hi", stamp=f"03-01 10:00:{second:02}.000")


@pytest.mark.parametrize("block_bytes", [150, files.BLOCK_BYTES])
def test_an_unfinished_request_is_a_warning_wherever_the_blocks_end(monkeypatch, block_bytes):
    monkeypatch.setattr(files, "BLOCK_BYTES", block_bytes)
    before_restart = request(0, 0) + request(1, 1) + response(1, 2)
    after_restart = request(0, 10) + response(0, 11) + response(0, 12) + request(1, 30) + response(1, 45)
    result = scanned(before_restart + after_restart + request(2, 50))
    assert (result["status"], kinds(result), proofs(result)) == ("warning", {"unfinished_request"}, [[1]])


def test_a_rule_is_off_until_something_turns_it_on():
    rule_file(ONCE)
    add_case(sequences=["rule"])
    write("lbs.toml", 'rules = ["rules.yaml"]\n')
    assert scanned(opens() * 2)["status"] == "pass"
    assert scanned(opens() * 2, case="order")["status"] == "fail"
    write("lbs.toml", 'rules = ["rules.yaml"]\nsequences = ["rule"]\n')
    assert scanned(opens() * 2)["status"] == "fail"
    idle = scanned(closes())
    assert idle["status"] == "pass" and idle["scan"]["warnings"][0].endswith("prove nothing: rule.")
    unmet = scanned(closes(), case="order")
    assert unmet["status"] == "inconclusive" and "met no record" in unmet["reasons"][0]


def test_a_breach_can_be_declared_by_its_kind():
    result = judged(ONCE | {"kind": "double_order"}, opens(), opens(at=1), expected_failures="double_order")
    assert (result["status"], result["incidents"][0]["excused_by"]) == ("pass", "double_order")


def test_a_proof_shows_no_secret():
    key = "sk-" + invented(40)
    result = judged(ONCE, opens(key), opens(key, 1))
    assert kinds(result) == {"sequence_violation", "secret_leak"} and key[3:] not in json.dumps(result)


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        (ONCE | {"check": "pairing"}, "need `then`"),
        (ONCE | {"within": 5}, "`within` goes with pairing"),
        (PAIRING | {"then": {"where": {"event": "close"}}}, "need a `key` each"),
        (ONCE | {"check": "chain"}, "chain needs `value`"),
        (ONCE | {"records": {"pattern": "(?P<key>"}}, "no valid pattern"),
        (ONCE | {"records": {"pattern": r"paid (?P<id>\d+)"}}, "group `id`"),
        (STATES | {"unresolved": ["Lost"]}, "Lost"),
    ],
)
def test_a_mistake_in_a_rule_is_an_error_with_its_line(rule, problem):
    with pytest.raises(LbsError, match=rf"rules\.yaml:3: .*{problem}"):
        judged(rule, opens())
