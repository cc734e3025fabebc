"""Turns the error that an agent run left in its `result.json` into a log of one record."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from lbs.errors import FileError
from lbs.files import read_text
from lbs.ingest.discovery import describe
from lbs.ingest.files import LogFile
from lbs.workspace.run_folder import FINAL, SET_ASIDE, STOP_KEYS

_MESSAGE_KEYS = ("errorMessage", "error_message", "exception", "error")


def error_log(folder: Path | None, scratch: Path) -> tuple[list[LogFile], list[str]]:
    """Returns the log, if there is an error, and what could not be read."""
    if folder is None or not (path := folder / FINAL).exists():
        return [], []
    try:
        text = read_text(path)
        found = _error(msgspec.json.decode(text, type=dict[str, Any]))
    except FileError as error:
        return [], [str(error)]
    except (msgspec.DecodeError, RecursionError):
        return [], [f"{path} is no JSON object, so an error in it was not read."]
    if found is None:
        return [], []
    key, value = found
    record = msgspec.json.encode({"level": "error", "message": f"[result] error: {value}"})
    # Blank lines put the record on the line of its key. The BOM holds against --encoding.
    blanks = text.partition(f'"{key}"')[0].count("\n")
    (copy := scratch / FINAL).write_text("\n" * blanks + record.decode() + "\n", "utf-8-sig")
    name = os.path.abspath(path)
    return [replace(describe("backend", copy), name=name, family=name, own=True)], []


def _error(result: dict[str, Any]) -> tuple[str, str] | None:
    """Returns the error's key and text. A script's own `reason`, or its `error` for a block, does not count."""
    for key in _MESSAGE_KEYS[:2] if result.get("status") in SET_ASIDE else _MESSAGE_KEYS:
        if (value := result.get(key)) and (text := _text(value).strip()):
            return key, text
    for key in STOP_KEYS:
        if isinstance(value := result.get(key), str) and re.search("(?i)error|exception|crash|fail", value):
            return key, value
    return _error(result["result"]) if isinstance(result.get("result"), dict) else None


def _text(error: object) -> str:
    if isinstance(error, dict) and isinstance(error.get("message"), str):
        return ": ".join(map(str, filter(None, (error.get("type") or error.get("name"), error["message"]))))
    return error if isinstance(error, str) else msgspec.json.encode(error).decode()
