"""Vendors' keys that need no name in front of them."""

import base64
import random
import re
import uuid
from pathlib import Path

import pytest

from lbs.rules.loader import built_in
from lbs.scanning.rule_examples import expand_example, shows_part_of

KEYS = built_in("keys").secrets
ONE_LINE = [(key, example) for key in KEYS for example in key.examples if "\n" not in example]


@pytest.fixture
def redact(lbs):
    def run(lines):
        Path("app.log").write_text("".join(f"INFO {line}\n" for line in lines), encoding="utf-8")
        done = lbs("log", "redact", "app.log", "--output", "clean.log")
        assert done.returncode == 0, done.stderr
        return [line.removeprefix("INFO ") for line in Path("clean.log").read_text("utf-8").splitlines()]

    return run


def test_each_key_is_hidden_whole_under_its_own_marker(redact):
    places = ["{}", "using {}.", "got ['{}', 1]", "使用{}失败", r'"a\n{}\n"', "x={}&y=1"]
    cases = [
        (key, place, *expand_example(example, seed))
        for key, example in ONE_LINE
        for seed, place in enumerate(places)
    ]
    cleaned = redact(place.format(text) for _, place, text, _ in cases)
    for (key, place, text, values), clean in zip(cases, cleaned, strict=True):
        before, after = place.split("{}")
        assert not any(shows_part_of(clean, value) for value in values), clean
        if text.startswith("sk.eyJ") and after == ".":
            continue  # With the full stop, this Mapbox key reads as a JWT without a signature.
        assert f"[lbs-redacted:{key.shape or key.id}]" in clean, text
        assert clean.startswith(before)
        assert clean.endswith(after)


def test_python_finds_exactly_the_value():
    for key, example in ONE_LINE:
        text, values = expand_example(example)
        pattern = f"(?:{key.before})(?P<secret>{key.secret})(?:{key.after})"
        found = re.search(pattern, f"sent ({text}).", re.ASCII)["secret"]
        assert all(value in found for value in values), example
        assert found in text
        assert not re.fullmatch(key.harmless or "", found, re.ASCII), example


def test_near_misses_and_ordinary_text_stay(redact):
    generator = random.Random(1)
    lines = [expand_example(example)[0] for key in KEYS for example in key.counterexamples]
    lines = [line for line in lines if "PRIVATE KEY" not in line]  # Long words after it count as the key.
    for _ in range(200):
        digest = generator.randbytes(32).hex()
        pixels = bytes(generator.choices([0, 0, 0, 1, 4, 16, 64, 255, generator.randrange(256)], k=1500))
        lines += [
            f"commit {digest[:40]} image sha256:{digest} etag {digest[:32]} file {digest[:32]}.json",
            f"request req_{digest[:32]} api-{uuid.UUID(digest[:32])} pod app-{digest[:10]}-x2k4p",
            f"data:image/png;base64,{base64.b64encode(generator.randbytes(1500)).decode()}",
            f"data:image/bmp;base64,Qk0{base64.b64encode(pixels).decode()}",
        ]
    for prefix in ("re", "sk", "hf", "pat", "secret", "npm", "rnd", "fw", "napi", "ops", "jina", "glc"):
        lines += [
            f"{prefix}_load_default_settings_for_every_workspace_v2",
            f"{prefix}-worker-7d9f8b6c5d-x2k4p",
        ]
    assert redact(lines) == lines


def test_placeholders_are_filled_from_their_alphabets():
    example = "a <12:hex> <30:[x-z_-]> <uuid> <password>"
    text, values = expand_example(example)
    assert re.fullmatch(r"a [0-9a-f]{12} [xyz_-]{30} [0-9a-f-]{36} <password>", text)
    assert values == text.split()[1:4]
    assert expand_example(example) == (text, values) != expand_example(example, seed=1)


def test_an_example_whose_tail_stays_visible_fails(lbs):
    Path("shop.yaml").write_text(
        "format_version: 1\nsecrets:\n  - id: shop\n    secret: 'shop_\\w{20}'\n"
        "    examples: ['shop_<20:hex>', 'shop_<28:hex>']\n"
    )
    done = lbs("rules", "test", "--rules", "shop.yaml")
    assert done.returncode == 1
    assert "example 2 leaves a part of its secret visible" in done.stdout
    assert "example 1 " not in done.stdout
