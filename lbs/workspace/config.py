"""lbs.toml: a project's own settings."""

import re
import tomllib
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from lbs.errors import FileError, LbsError, unknown_key
from lbs.files import find_encoding, read_text
from lbs.results import SOURCES, Source
from lbs.times import parse_zone
from lbs.workspace.log_names import check_name

Text = Annotated[str, Meta(pattern=r"\S")]


class Allow(Struct, forbid_unknown_fields=True):
    match: Text
    reason: Text
    cases: list[str] = []
    service: Text | None = None
    logger: Text | None = None
    expires: date | None = None
    max_count: Annotated[int, Meta(ge=0)] | None = None


class Service(Struct, forbid_unknown_fields=True):
    command: Text | Annotated[list[str], Meta(min_length=1)]
    source: Source = "backend"
    ready_url: Text | None = None
    ready_pattern: Text | None = None
    timeout_seconds: Annotated[float, Meta(gt=0)] = 60
    cwd: str = "."
    env: dict[Annotated[str, Meta(pattern=r"^\w+$")], str] = {}
    probe: bool = True


class Log(Struct, forbid_unknown_fields=True):
    path: Text | list[Text] = []
    tz: Text | None = None

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path


class Config(Struct, forbid_unknown_fields=True):
    format_version: Literal[1] = 1
    tz: str | None = None
    encoding: str | None = None
    backend_url: str | None = None
    quiet_seconds: Annotated[float, Meta(ge=0, le=600)] = 1.5
    rules: list[str] = []
    sequences: list[str] = []
    app_paths: list[Text] = []
    # By source, or by the name of a backend's service.
    logs: dict[str, str | list[str] | Log] = {}
    allow: list[Allow] = []
    # The source paths that each case covers, by its id.
    covers: dict[str, list[Text]] = {}
    # A name becomes part of a file name.
    services: dict[Annotated[str, Meta(pattern=r"^\w[\w-]{0,63}$")], Service] = {}

    @property
    def log_tables(self) -> dict[str, Log]:
        return {name: log if isinstance(log, Log) else Log(log) for name, log in self.logs.items()}

    @property
    def named_logs(self) -> dict[str, Log]:
        return {name: log for name, log in self.log_tables.items() if name not in SOURCES}

    def log_paths(self, source: Source) -> list[str]:
        own = (source, *(self.named_logs if source == "backend" else ()))
        return [path for name, log in self.log_tables.items() if name in own for path in log.paths]


_KEYS_OF_TABLES = {"allow": Allow.__struct_fields__, "services": Service.__struct_fields__}
_UNKNOWN_KEY = re.compile(r"(?:unknown field `|enum value '(?=.*at `key`))(.*?)[`']")


def load_config(root: Path) -> Config:
    path = root / "lbs.toml"
    if not path.exists():
        return Config()
    text = read_text(path)
    try:
        settings = tomllib.loads(text)
        _check_logs(path, text, settings.get("logs"))
        config = msgspec.convert(settings, Config)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"line (\d+)", str(error))
        hint = "Quote text, and put a Windows path in 'single quotes'."
        raise FileError(path, line and int(line[1]), f"is no valid TOML: {error}. {hint}") from error
    except msgspec.ValidationError as error:
        problem = _plain(error)
        message = _unknown_key(problem) or f"{problem}."
        raise FileError(path, _line_of(text, problem), f"{message} See docs/configuration.md.") from error
    for key, check in (("tz", parse_zone), ("encoding", find_encoding)):
        try:
            if value := getattr(config, key):
                check(value)
        except LbsError as error:
            raise FileError(path, _line_of(text, f"`$.{key}`"), str(error)) from error
    return config


def _plain(error: msgspec.ValidationError) -> str:
    return str(error).replace(r"`str` matching regex '\\S'", "text that is not empty")


def _check_logs(path: Path, text: str, logs: object) -> None:
    """Checks each entry by itself, because msgspec does not say under which key of a table it failed."""
    for name, value in logs.items() if isinstance(logs, dict) else ():
        if found := _log_problem(name, value):
            key, problem = found
            line = _line_at(text, [(step, "") for step in ("logs", name, key) if step])
            raise FileError(path, line, f"{problem} See docs/configuration.md.")


def _log_problem(name: str, value: Any) -> tuple[str, str] | None:
    """Returns the key that is wrong, if it is one of the table's own, and what is wrong."""
    if not isinstance(value, dict):
        if name in SOURCES:
            return None
        if name in Config.__struct_fields__:
            return "", f"the key `{name}` is unknown in [logs]. Move it above the first table."
        return "", f"{unknown_key(name, SOURCES)} To name a service, give [logs.{name[:80]}] a `path`."
    table = f"[logs.{name[:80]}]"
    try:
        check_name(name)
    except LbsError as error:
        return "", str(error)
    for key, setting in value.items():
        if key not in Log.__struct_fields__:
            return key, f"in {table}, {unknown_key(key, Log.__struct_fields__)}"
        try:
            if zone := msgspec.convert({key: setting}, Log).tz:
                parse_zone(zone)
        except msgspec.ValidationError as error:
            return key, f"`{key}` of {table} is wrong: {_plain(error).partition(' - at ')[0]}."
        except LbsError as error:
            return key, f"`{key}` of {table} is wrong. {error}"
    return None if any(value.values()) else ("", f'{table} has no `path`. Add one, such as "logs/app.log".')


def _unknown_key(problem: str) -> str | None:
    if not (found := _UNKNOWN_KEY.search(problem)):
        return None
    table = re.search(r"`\$\.(\w+)", problem)
    known = _KEYS_OF_TABLES.get(table[1] if table else "", Config.__struct_fields__)
    if table and found[1] in Config.__struct_fields__:
        return f"the key `{found[1]}` is unknown in [{table[1]}]. Move it above the first table."
    return unknown_key(found[1], known)


def _line_of(text: str, problem: str) -> int | None:
    """Follows the path that a validation error names, such as `$.allow[1].reason`, through the text."""
    place = re.search(r"`\$(.*)`", problem)
    steps = re.findall(r"(\w+)(?:\[(\d+)\])?", place[1]) if place else []
    steps += [(name, "") for name in _UNKNOWN_KEY.findall(problem)]
    return _line_at(text, steps)


def _line_at(text: str, steps: Iterable[tuple[str, str]]) -> int | None:
    """Each step is a key and, in a list of tables, its index."""
    position = None
    for name, index in steps:
        key = re.compile(rf"^[ \t\[\"]*(?:\w+\.\"?)?{re.escape(name)}(?![\w-])", re.MULTILINE)
        if starts := [match.start() for match in key.finditer(text, position or 0)]:
            position = starts[min(int(index or 0), len(starts) - 1)]
    return None if position is None else text.count("\n", 0, position) + 1
