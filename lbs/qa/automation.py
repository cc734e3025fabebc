"""The contract with a case's scripts: their variables, their set-up steps and how they are started."""

import re
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from lbs.errors import FileError
from lbs.workspace import langbot
from lbs.workspace.assets import Case

NODE_SUFFIXES = (".mjs", ".js", ".cjs", ".ts")
_SETUP_SUFFIXES = {"node": NODE_SUFFIXES, "python": (".py",)}


def env_defaults(
    case: Case, env: Mapping[str, str], shown: Callable[[str, str], str] = lambda _, value: value
) -> dict[str, str]:
    """The variables for which the case's fields give a default, with each `$NAME` expanded.

    `shown` can mask each value as it is put in.
    """

    def expand(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name in env:
            return shown(name, env[name])
        # Variables' names are in capitals, so the `$ref` of some JSON is text.
        return "" if match[1] or name.isupper() else match[0]

    defaults = {}
    for field, variable in langbot.VARIABLES.items():
        if not isinstance(text := case.raw.get(field, ""), str):
            raise FileError(case.path, case.line_of(field), f"`{field}` must be text. Put it in quotes.")
        if text:
            defaults[variable] = re.sub(
                r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))", expand, text, flags=re.ASCII
            )
    if case.failure_patterns:
        defaults[langbot.FAILURE_SIGNALS] = "\n".join(case.failure_patterns)
    return defaults


def aliases(case: Case) -> dict[str, str]:
    """Maps each alias to the variable whose value it takes."""
    return {alias: source for field, alias in langbot.ALIASES.items() if (source := case.raw.get(field))}


def script_env(case: Case, env: Mapping[str, str]) -> dict[str, str]:
    merged = {**env, **{name: value for name, value in env_defaults(case, env).items() if not env.get(name)}}
    for target, source in aliases(case).items():
        merged[langbot.PIPELINE_REQUIRED] = "1"
        if env.get(source):
            merged[target] = env[source]
    return merged


def script_command(script: Path, env: Mapping[str, str]) -> list[str]:
    if script.suffix == ".py":
        return [env.get("LBS_PYTHON") or sys.executable, str(script)]
    return ["node", str(script)] if script.suffix in NODE_SUFFIXES else [str(script)]


@dataclass(frozen=True)
class SetupStep:
    entry: str
    kind: str
    target: str
    args: list[str]
    folder: Path


def setup_steps(case: Case) -> list[SetupStep]:
    """Parses the case's set-up entries. Each step's folder is relative to the run's."""
    return [setup_step(case, index) for index in range(len(case.setup_automation))]


def setup_step(case: Case, index: int) -> SetupStep:
    entry = case.setup_automation[index]
    kind, _, rest = entry.partition(":")
    try:
        target, *args = shlex.split(rest)
    except ValueError:
        target, args = "", []
    path = PurePosixPath(target.replace("\\", "/"))
    is_case = kind == "case" and not args and re.fullmatch(r"\w[\w.-]*", target)
    inside = path.parts[:1] == ("scripts",) and ".." not in path.parts
    is_script = inside and path.suffix in _SETUP_SUFFIXES.get(kind, ())
    if not (is_case or (is_script and all(word.startswith("--") for word in args))):
        raise FileError(
            case.path,
            case.line_of("setup_automation", index),
            "a set-up entry must be `case:ID`, `node:scripts/FILE` or `python:scripts/FILE`, "
            "with no `..`, and with arguments of the form --flag or --key=value.",
        )
    name = target if is_case else path.stem
    return SetupStep(entry, kind, target, args, Path("setup", f"{index + 1:02}-{name}"))
