"""The contract with a case's scripts: their variables, their set-up steps and how they are started."""

import re
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from lbs.assets import Case
from lbs.errors import FileError

NODE_SUFFIXES = (".mjs", ".js", ".cjs", ".ts")
_SETUP_SUFFIXES = {"node": NODE_SUFFIXES, "python": (".py",)}


def _variables(prefix: str, group: str, names: str) -> dict[str, str]:
    return {f"automation_{group}{name}": f"{prefix}{group}{name}".upper() for name in names.split()}


# The variable for which each field of a case gives the default.
VARIABLES = {
    **_variables(
        "LANGBOT_E2E_",
        "",
        """prompt prompts_json expected_text response_timeout_ms stream_output runner_config_patch_json
        restore_runner_config expected_runner_id reset_debug_chat debug_chat_session_type
        debug_chat_response_p95_ms debug_chat_max_error_rate filesystem_checks_json plugin_package
        expected_plugin_id expected_tool""",
    ),
    **_variables(
        "LANGBOT_",
        "debug_chat_load_",
        """requests concurrency timeout_ms response_p95_ms first_response_p95_ms min_error_count min_ok_count
        min_provider_fault_count max_error_rate min_error_rate stream reset fail_on_final_mismatch
        expected_prefix prompt_template""",
    ),
    **_variables(
        "LANGBOT_",
        "fake_provider_",
        """first_token_delay_ms chunk_delay_ms chunk_count fail_first_n fail_every_n fault_status
        fail_after_first_chunk dynamic_response response_text""",
    ),
    "automation_image_base64_fixture": "LANGBOT_E2E_IMAGE_BASE64_PATH",
}


def env_defaults(
    case: Case, env: Mapping[str, str], shown: Callable[[str, str], str] = lambda _, value: value
) -> dict[str, str]:
    """`shown` can mask each value as it is put in. `$NAME` stays as written if there is no such variable."""

    def expand(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return shown(name, env[name]) if name in env else match[0]

    defaults = {}
    for field, variable in VARIABLES.items():
        if not isinstance(text := case.raw.get(field, ""), str):
            raise FileError(case.path, case.line_of(field), f"`{field}` must be text. Put it in quotes.")
        if text:
            defaults[variable] = re.sub(
                r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))", expand, text, flags=re.ASCII
            )
    if case.failure_patterns:
        defaults["LANGBOT_E2E_FAILURE_SIGNALS"] = "\n".join(case.failure_patterns)
    return defaults


def aliases(case: Case) -> dict[str, str]:
    """Each target variable, with the variable whose value it takes."""
    sources = {"URL": case.automation_pipeline_url_env, "NAME": case.automation_pipeline_name_env}
    return {f"LANGBOT_E2E_PIPELINE_{name}": source for name, source in sources.items() if source}


def script_env(case: Case, env: Mapping[str, str]) -> dict[str, str]:
    merged = {**env, **{name: value for name, value in env_defaults(case, env).items() if not env.get(name)}}
    for target, source in aliases(case).items():
        merged["LANGBOT_E2E_PIPELINE_REQUIRED"] = "1"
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
    """Each step's folder is relative to the run's."""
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
