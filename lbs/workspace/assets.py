"""The files that people write: cases, suites, troubleshooting entries, fixtures and skills."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar

import msgspec
import yaml
from msgspec import Struct

from lbs.errors import FileError, unknown_key
from lbs.files import read_text, stays_inside
from lbs.results import VerdictStatus
from lbs.workspace import langbot
from lbs.yaml_files import YamlFile, check_cut_patterns, check_repeated_keys, load_yaml


class Asset(Struct, kw_only=True):
    """One YAML file of a skill. Loading checks the fields' types; `validate` checks their values."""

    folder: ClassVar[str]
    noun: ClassVar[str]
    # Known keys that are read from `raw`.
    other_keys: ClassVar[tuple[str, ...]] = ()

    id: str = ""
    title: str = ""
    skill: str = ""
    path: Path = Path()
    # Every key of the file, the unknown ones too.
    raw: dict[str, Any] = {}
    lines: dict[str, int] = {}

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def line_of(self, key: str, index: int | None = None) -> int:
        return self.lines.get(f"{key}[{index}]") or self.lines.get(key, 1)

    def unknown_keys(self) -> list[tuple[int, str]]:
        """The line of each, and what to do about it. A key that starts with `x-` is the project's own."""
        known = [name for name in (*self.__struct_fields__, *self.other_keys) if name not in _SET_BY_LOADER]
        hint = "Correct it, or start it with `x-` if it is your own."
        return [
            (self.line_of(key), f"{unknown_key(key, known)} {hint}")
            for key in self.raw
            if key not in known and not key.startswith("x-")
        ]


class Criterion(Struct, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"\S")]
    present: str = ""
    absent: str = ""
    log: str = ""
    holds: str = ""
    file: str = ""
    json: str = ""
    at: str = ""
    equals: str | None = None
    left_running: Literal["none"] | None = None

    def __post_init__(self) -> None:
        checks = ("present", "absent", "holds", "file", "json", "left_running")
        given = [text for name in checks if (text := getattr(self, name))]
        if not given or not all(map(str.strip, given)):
            raise ValueError(f"a criterion needs one or more of {', '.join(checks)}, and none may be blank")
        if self.log and not (self.present or self.absent):
            raise ValueError("`log` goes with `present` or `absent`")
        if bool(self.json) != (self.equals is not None) or (self.at and not self.json):
            raise ValueError("`json` needs `equals`, and `at` and `equals` need `json`")
        for name in filter(None, (self.file, self.json)):
            if not stays_inside(name):
                raise ValueError("a criterion's file must be inside the run folder")
            if any("**" in part and part != "**" for part in name.split("/")):
                raise ValueError("`**` must stand alone between slashes")


class Case(Asset, kw_only=True):
    folder: ClassVar[str] = "cases"
    noun: ClassVar[str] = "case"
    other_keys: ClassVar[tuple[str, ...]] = (*langbot.VARIABLES, *langbot.JSON_FIELDS)

    mode: str = ""
    area: str = ""
    type: str = ""
    priority: str = ""
    risk: str = ""
    ci_eligible: bool = False
    tags: list[str] = []
    skills: list[str] = []
    covers: list[str] = []
    env: list[str] = []
    env_any: list[str] = []
    preconditions: list[str] = []
    setup: list[str] = []
    cleanup: list[str] = []
    steps: list[str] = []
    checks: list[str] = []
    diagnostics: list[str] = []
    evidence_required: list[str] = []
    success_patterns: list[str] = []
    failure_patterns: list[str] = []
    expected_failures: list[str] = []
    sequences: list[str] = []
    criteria: list[Criterion] = []
    expect_verdict: VerdictStatus | None = None
    must_fail_with: list[str] = []
    troubleshooting: list[str] = []
    automation: str = ""
    automation_env: list[str] = []
    automation_env_any: list[str] = []
    automation_pipeline_url_env: str = ""
    automation_pipeline_name_env: str = ""
    automation_timeout_seconds: Annotated[float, msgspec.Meta(gt=0)] | None = None
    setup_automation: list[str] = []
    setup_provides_env: list[str] = []

    def summary(self) -> dict[str, Any]:
        return self.pick(
            "skill", "id", "title", "mode", "area", "type", "priority", "risk", "ci_eligible", "tags"
        )


class Suite(Asset, kw_only=True):
    folder: ClassVar[str] = "suites"
    noun: ClassVar[str] = "suite"

    description: str = ""
    type: str = ""
    priority: str = ""
    tags: list[str] = []
    cases: list[str] = []

    def summary(self) -> dict[str, Any]:
        return self.pick("skill", "id", "title", "description", "type", "priority", "tags", "cases")


class Trouble(Asset, kw_only=True):
    folder: ClassVar[str] = "troubleshooting"
    noun: ClassVar[str] = "troubleshooting entry"

    category: str = "product"
    date: str = ""
    symptoms: list[str] = []
    patterns: list[str] = []
    likely_causes: list[str] = []
    fix_steps: list[str] = []
    verification: str = ""
    related_cases: list[str] = []


class Fixture(Struct):
    id: str
    title: str
    path: str
    kind: str = "file"
    related_cases: list[str] = []
    checks: list[str] = []


class Skill(Struct):
    path: Path
    name: str
    description: str


AnyAsset = TypeVar("AnyAsset", bound=Asset)
_SET_BY_LOADER = ("skill", "path", "raw", "lines")
_PATTERN_KEYS = (
    *("success_patterns", "failure_patterns", "expected_failures", "must_fail_with", "patterns"),
    *("present", "absent", "equals", *langbot.PATTERN_FIELDS),
)
_SHAPES = {str: "one piece of text", bool: "true or false", list[str]: "a list of texts, each after a dash"}
_QUOTE_HINT = "Put quotes around text that holds `: ` or starts with a sign."


def load_asset(kind: type[AnyAsset], path: Path) -> AnyAsset:
    file = _load_mapping(path, read_text(path))
    asset = kind(skill=path.parents[1].name, path=path, raw=file.content, lines=file.lines)
    for field in msgspec.structs.fields(kind):
        value = asset.raw.get(field.name, "")
        if value == "" or field.name in _SET_BY_LOADER:
            continue
        try:
            setattr(asset, field.name, msgspec.convert(value, field.type, strict=False))
        except msgspec.ValidationError as error:
            item = re.search(r"\$\[(\d+)\]", str(error))
            line = asset.line_of(field.name, int(item[1]) if item else None)
            if unknown := re.search(r"unknown field `(.*?)`", str(error)):
                raise FileError(path, line, unknown_key(unknown[1], Criterion.__struct_fields__)) from error
            problem = f"must be {_SHAPES[field.type]}" if field.type in _SHAPES else f"is wrong: {error}"
            raise FileError(path, line, f"`{field.name}` {problem}. {_QUOTE_HINT}") from error
        # A blank pattern would match, or excuse, every line.
        for index, each in enumerate(value if isinstance(value, list) else ()):
            if isinstance(each, str) and not each.strip():
                line = asset.line_of(field.name, index)
                raise FileError(path, line, f"`{field.name}` has a blank item. Fill it in or remove it.")
    names = [each.name for each in getattr(asset, "criteria", ())]
    for index, name in enumerate(names):
        if name in names[:index]:
            raise FileError(
                path, asset.line_of("criteria", index), f"two criteria are named {name!r}. Rename one."
            )
    asset.id = asset.id or path.stem
    return asset


def load_skill(folder: Path) -> Skill:
    path = folder / "SKILL.md"
    front = re.match(r"(\s*---[ \t]*\n.*?)^---[ \t]*$", read_text(path), re.DOTALL | re.MULTILINE)
    try:
        values = _load_mapping(path, front[1]).content if front else {}
    except FileError:
        # Descriptions are prose, and often hold an unquoted colon.
        values = dict(re.findall(r"^(\w+):[ \t]*(.*)", front[1] if front else "", re.MULTILINE))
    name, description = (" ".join(str(values.get(key, "")).split()) for key in ("name", "description"))
    return Skill(folder, name, description)


def load_fixtures(manifest: Path) -> list[Fixture]:
    if not manifest.exists():
        return []
    text = read_text(manifest)
    try:
        return msgspec.json.decode(text, type=list[Fixture])
    except (msgspec.DecodeError, RecursionError) as error:
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line = text.encode().count(b"\n", 0, int(byte[1])) + 1 if byte else None
        raise FileError(manifest, line, f"is no list of fixtures: {error}. Correct the JSON.") from error


def _load_mapping(path: Path, text: str) -> YamlFile:
    try:
        file = load_yaml(path, text)
    except yaml.MarkedYAMLError as error:
        unclosed = "quoted scalar" in (error.context or "") or "simple key" in (error.context or "")
        mark = error.context_mark if unclosed else error.problem_mark
        line = mark.line + 1 if mark else None
        raise FileError(path, line, f"is not valid YAML: {error.problem}. {_QUOTE_HINT}") from error
    except yaml.YAMLError as error:
        raise FileError(path, None, "holds a control character. Save it as plain UTF-8 text.") from error
    if not isinstance(file.content, dict):
        raise FileError(path, 1, "holds no `key: value` lines. Start with `id: ...`.")
    check_repeated_keys(file)
    check_cut_patterns(file, _PATTERN_KEYS)
    return file
