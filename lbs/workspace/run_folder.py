"""What a script or a tester said about a run: `result.json` and `automation-result.json`."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from lbs.errors import FileError
from lbs.files import read_text

FINAL = "result.json"
AUTOMATION = "automation-result.json"
RECORD = "lbs-run.json"
CAPTURE = "lbs-capture.json"
REPORT_JSON = "report.json"
EARLIER = "earlier"
SET_ASIDE = ("blocked", "env_issue", "flaky")
RESULTS = ("pass", "fail", *SET_ASIDE)
STOP_KEYS = ("stopReason", "stop_reason")
_MAX_NESTING = 50


@dataclass(frozen=True)
class RunResult:
    status: Literal["loaded", "missing", "invalid", "not_provided"]
    path: Path | None = None
    # The file's object, not redacted. An invalid result keeps what could be read.
    data: dict[str, Any] = field(default_factory=dict)
    problem: str = ""
    # The required evidence that was absent when lbs ran the case. None if the result's own list decides.
    evidence_absent: list[str] | None = None
    # The case's own script never ran, because a service or a set-up step failed.
    failed_in_setup: bool = False

    def text(self, key: str) -> str:
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    @property
    def result(self) -> str | None:
        return self.text("status") if self.status == "loaded" else None

    def refused(self, problem: str) -> "RunResult":
        return replace(self, status="invalid", problem=problem)


def read_run_result(folder: Path | None, names: tuple[str, ...] = (FINAL, AUTOMATION)) -> RunResult:
    """Reads the first of `names` that exists. A bad file gives an `invalid` result, and never raises."""
    if folder is None:
        return RunResult("not_provided")
    path = next((folder / name for name in names if (folder / name).exists()), None)
    if path is None:
        return RunResult("missing", folder / names[0], problem=f"There is no {names[0]} in {folder}.")
    try:
        data = msgspec.json.decode(read_text(path), type=dict[str, Any])
    except FileError as error:
        return RunResult("invalid", path, problem=str(error))
    except (msgspec.DecodeError, RecursionError) as error:
        return RunResult("invalid", path, problem=f"{path} is no JSON object: {error}.")
    if _too_deep(data):
        return RunResult("invalid", path, problem=f"{path} is nested over {_MAX_NESTING} levels deep.")
    result = RunResult("loaded", path, data)
    if result.result not in RESULTS and any(key in data for key in STOP_KEYS):
        # An agent's own result says how it stopped, and nothing of the test.
        others = names[names.index(path.name) + 1 :]
        if any((folder / name).exists() for name in others):
            return read_run_result(folder, others)
        return RunResult("missing", path, problem=f"{path} is an agent's result, and has no test's `status`.")
    if result.result not in RESULTS:
        return result.refused(f"The `status` in {path} must be one of {', '.join(RESULTS)}.")
    return result


def is_result(path: str) -> bool:
    return Path(path).name == FINAL


def agent_words(folder: Path) -> dict[str, Any]:
    """Reads a `result.json` that an agent wrote about itself. A tester's result is added to it."""
    with suppress(FileError, msgspec.DecodeError, RecursionError):
        data = msgspec.json.decode(read_text(folder / FINAL), type=dict[str, Any])
        if any(key in data for key in (*STOP_KEYS, "errorMessage", "error_message")) and not _too_deep(data):
            return data
    return {}


def _too_deep(value: object, depth: int = 0) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > _MAX_NESTING or any(_too_deep(each, depth + 1) for each in inner)
