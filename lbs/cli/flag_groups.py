"""The scan flags and the history flags. A command takes each group as one value.

They are apart from `options`, so that commands that read no log start without building them.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer
from typer import Option

from lbs.errors import LbsError
from lbs.history.options import DEFAULT_FOLDER, HistoryOptions
from lbs.results import SOURCES
from lbs.scanning.options import ScanOptions
from lbs.workspace.log_names import name_and_path

if TYPE_CHECKING:
    from lbs.workspace.project import Workspace


def with_case(workspace: "Workspace", scan_options: ScanOptions, case_id: str | None) -> ScanOptions:
    """Adds the case that `--case` names, if the flag was given."""
    return replace(scan_options, case=workspace.case(case_id) if case_id else None)


Command = Callable[..., None]


def _flag_group(
    parameter: str, flags: dict[str, Any], build: Callable[[dict[str, Any]], object]
) -> Callable[[Command], Command]:
    """Shows typer these flags in place of the command's `parameter`, which `build` makes from their values."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**values: Any) -> None:
            built = build({name: values.pop(name) for name in flags})
            command(**{parameter: built}, **values)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = inspect.signature(command).parameters.values()
        parameters = [each.replace(kind=keyword) for each in own if each.name != parameter] + [
            inspect.Parameter(
                name, keyword, default=False if get_args(kind)[0] is bool else None, annotation=kind
            )
            for name, kind in flags.items()
        ]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {each.name: each.annotation for each in parameters}
        return call

    return decorate


def _flag(kind: Any, text: str, metavar: str) -> Any:
    return Annotated[kind | None, Option(help=text, metavar=metavar)]


NAMED_LOGS = {
    "log": _flag(
        list[str], "A server's log file. NAME= names the service, and is optional. May repeat.", "NAME=PATH"
    ),
    "backend_log": _flag(list[str], "The backend's log: a file, a glob, or - for stdin. May repeat.", "FILE"),
    "frontend_log": _flag(list[str], "The dev server's output. May repeat.", "FILE"),
    "console_log": _flag(list[str], "The browser's console. May repeat.", "FILE"),
    "network_log": _flag(list[str], "The browser's requests, as lines or HAR. May repeat.", "FILE"),
}
_EVIDENCE_DIR = _flag(Path, "A run's folder. Its logs are read, and its result gives the window.", "DIR")
_NO_AUTO_LOG = Annotated[bool, Option("--no-auto-log", help="Read no log that was not named.")]
LOGS_WITHOUT_FOLDER = NAMED_LOGS | {"no_auto_log": _NO_AUTO_LOG}
LOGS = NAMED_LOGS | {"evidence_dir": _EVIDENCE_DIR, "no_auto_log": _NO_AUTO_LOG}
WINDOW = {
    "since": _flag(str, "The window's start: ISO 8601, 10m, yesterday 18:00.", "TIME"),
    "until": _flag(str, "The window's end, inclusive.", "TIME"),
    "tail_lines": _flag(int, "Only the last N lines of each log's window.", "N"),
}
READING = {
    "tz": _flag(str, "The time zone of timestamps without one: Asia/Shanghai, +08:00.", "ZONE"),
    "encoding": _flag(str, "The encoding of logs without a BOM. Default: utf-8.", "NAME"),
    "rules": _flag(list[str], "A file or folder of your own rules. May repeat.", "PATH"),
}
PATTERNS = {
    "success_pattern": _flag(list[str], "Text that should occur. Split at , and |. May repeat.", "TEXT"),
    "failure_pattern": _flag(list[str], "Text that fails the run. Split at , and |. May repeat.", "TEXT"),
    "expected_failure": _flag(
        list[str], "An expected fault: kind, id, fingerprint or text. May repeat.", "TEXT"
    ),
}
RESULTS = {
    "results": _flag(
        list[str], "A test runner's results: Playwright's, CTRF or JUnit XML. May repeat.", "PATH"
    )
}
ALL = LOGS | WINDOW | READING | PATTERNS
RUN_FLAGS = LOGS_WITHOUT_FOLDER | READING  # A run has its own folder and window.


def takes_scan_options(flags: dict[str, Any] = ALL) -> Callable[[Command], Command]:
    """Shows typer these flags in place of the command's `scan_options` parameter."""
    return _flag_group("scan_options", flags, _scan_options)


def _scan_options(values: dict[str, Any]) -> ScanOptions:
    plain: dict[str, Any] = {name: values.get(name) for name in ("evidence_dir", *WINDOW, "tz", "encoding")}
    plain |= {f"{name}s": _split_patterns(values.get(name) or []) for name in PATTERNS}
    options = ScanOptions(
        logs={source: paths for source in SOURCES if (paths := values.get(f"{source}_log"))},
        auto_log=not values.get("no_auto_log"),
        rules=values.get("rules") or (),
        results=values.get("results") or (),
        **plain,
    )
    try:
        return options.with_logs(map(name_and_path, values.get("log") or ()))
    except LbsError as error:
        raise typer.BadParameter(f"--log takes NAME=PATH. {error}") from error


def _split_patterns(patterns: list[str]) -> list[str]:
    pieces = (piece for pattern in patterns for piece in re.split(r"(?<!\\)[,|]", pattern))
    return [re.sub(r"\\([,|])", r"\1", piece.strip()) for piece in pieces if piece.strip()]


Store = Annotated[
    Path | None,
    Option(
        file_okay=False, metavar="DIR", help=f"The history folder. Default: {DEFAULT_FOLDER} in the root."
    ),
]
_SAVE_FLAGS = {
    "save": Annotated[bool, Option("--save", help="Save this run to the history.")],
    "run_id": Annotated[str | None, Option(metavar="ID", help="The run's name in the history.")],
}
_NO_SAVE_FLAGS = {
    "no_save": Annotated[bool, Option("--no-save", help="Do not save this run to the history.")]
}
_HISTORY_FLAGS = {
    "save_records": Annotated[bool, Option("--save-records", help="Save the run with its log records.")],
    "history": Store,
    "label": Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Saved with the run. May repeat.")],
    "baseline": Annotated[
        str | None, Option(metavar="RUN_OR_REPORT", help="A saved run or a JSON report to compare with.")
    ],
    "fail_on": Annotated[
        Literal["any", "new"] | None,
        Option(help="With `new`, what the baseline has does not fail. Secrets do."),
    ],
}


def takes_history(*, saves: bool) -> Callable[[Command], Command]:
    """Fills the command's `history_options` parameter. `saves` says whether it saves without being asked."""

    def build(values: dict[str, Any]) -> HistoryOptions:
        if values["fail_on"] == "new" and not values["baseline"]:
            raise typer.BadParameter(
                "--fail-on new needs --baseline, with a saved run's id or a JSON report."
            )
        if values.get("no_save") and values["save_records"]:
            raise typer.BadParameter("--no-save contradicts --save-records. Give one of them.")
        return HistoryOptions(
            folder=values["history"],
            save=not values["no_save"] if saves else values["save"] or values["save_records"],
            best_effort=saves,
            records=values["save_records"],
            run_id=values.get("run_id"),
            labels=parse_labels(values["label"]),
            baseline=values["baseline"],
            only_new_fails=values["fail_on"] == "new",
            any_fails=values["fail_on"] == "any",
        )

    return _flag_group("history_options", (_NO_SAVE_FLAGS if saves else _SAVE_FLAGS) | _HISTORY_FLAGS, build)


def parse_labels(labels: list[str] | None) -> dict[str, str]:
    pairs = [label.partition("=") for label in labels or ()]
    if not all(key.strip() and equals for key, equals, _ in pairs):
        raise typer.BadParameter("--label takes KEY=VALUE, such as --label branch=main.")
    return {key.strip(): value.strip() for key, _, value in pairs}
