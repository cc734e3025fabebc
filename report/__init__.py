"""A result as text, in each format."""

from importlib import import_module
from typing import Literal

import msgspec

from lbs.schemas import Guard, Report

Format = Literal["json", "markdown", "html", "junit"]


def render(result: Guard | Report, format: Format) -> str:
    if format == "json":
        return msgspec.json.format(msgspec.json.encode(result), indent=2).decode() + "\n"
    text: str = import_module(f"lbs.report.{format}").render(result)
    return text
