"""Loads the built-in YAML rules."""

from functools import cache
from importlib.resources import files

import yaml


@cache
def load(name: str) -> list[dict[str, str]]:
    text = files("lbs.rules").joinpath(f"{name}.yaml").read_text("utf-8")
    rules: list[dict[str, str]] = yaml.load(text, yaml.BaseLoader)
    return rules
