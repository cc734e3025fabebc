"""Everything that is particular to LangBot: its variables, its layout, and the fields that its scripts read."""

import re
from collections.abc import Sequence
from pathlib import Path

NAME = "LangBot"
DEFAULT_SKILL = "langbot-testing"

REPO = "LANGBOT_REPO"
# Each variable of this form names a checkout of the product, or of a part of it.
REPO_VARIABLES = r"LANGBOT_(\w+_)?REPO"
WEB_REPO = "LANGBOT_WEB_REPO"
BACKEND_URL = "LANGBOT_BACKEND_URL"
FRONTEND_URL = "LANGBOT_FRONTEND_URL"
URL_VARIABLES = (BACKEND_URL, FRONTEND_URL)
# For the server at each URL: the variable that names its folder, and the command that starts it there.
START_COMMANDS = {BACKEND_URL: (REPO, "uv run main.py"), FRONTEND_URL: (WEB_REPO, "pnpm dev")}
# The variables that name a path, and what `env doctor` says when that path is absent.
PATH_VARIABLES = {
    REPO: "FAIL",
    WEB_REPO: "FAIL",
    "LANGBOT_CHROMIUM_EXECUTABLE": "FAIL",
    "LANGBOT_BROWSER_PROFILE": "WARN",
}

# These two paths start at the folder that REPO names.
LOG_GLOB = "data/logs/langbot-*.log"
PYTHON = ".venv/bin/python"
# The files that mark the root of LangBot's workspace, which has no lbs.toml.
ROOT_FILES = ("skills.index.json", "schemas/case.schema.json")
SCHEMA_FILES = [f"schemas/{name}.schema.json" for name in ("case", "suite", "troubleshooting", "skill-index")]
# A fixture check that lbs does not run, because it needs LangBot's source tree.
SOURCE_TREE_CHECK = "qa_agent_runner_source"


def _variables(prefix: str, group: str, names: str) -> dict[str, str]:
    return {f"automation_{group}{name}": f"{prefix}{group}{name}".upper() for name in names.split()}


IMAGE_FIELD = "automation_image_base64_fixture"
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
    IMAGE_FIELD: "LANGBOT_E2E_IMAGE_BASE64_PATH",
}
FAILURE_SIGNALS = "LANGBOT_E2E_FAILURE_SIGNALS"
# Each of these fields names a variable, whose value a script gets under the alias.
ALIASES = {
    "automation_pipeline_url_env": "LANGBOT_E2E_PIPELINE_URL",
    "automation_pipeline_name_env": "LANGBOT_E2E_PIPELINE_NAME",
}
PIPELINE_REQUIRED = "LANGBOT_E2E_PIPELINE_REQUIRED"
PATTERN_FIELDS = ("automation_expected_text",)
JSON_FIELDS = (
    "metrics_thresholds_json",
    "load_profile_json",
    "fault_model_json",
    "automation_filesystem_checks_json",
)
# A pattern for the field's name, a pattern for its values, and the second pattern in words.
FIELD_FORMS = (
    (
        "automation_(response_timeout_ms|debug_chat_load_(requests|concurrency|timeout_ms|(first_)?response_p95_ms))",
        r"0*[1-9]\d*",
        "a whole number above 0",
    ),
    (
        r"automation_(debug_chat_load_min_\w+_count|fake_provider_(\w+_delay_ms|chunk_count|fail_\w+_n))",
        r"\d+",
        "a whole number from 0",
    ),
    ("automation_debug_chat_load_(max|min)_error_rate", r"0|0?\.\d+|1(\.0+)?", "a number from 0 to 1"),
    ("automation_fake_provider_fault_status", r"[45]\d\d", "a status from 400 to 599"),
    (
        r"automation_\w*(stream_output|load_(stream|reset|fail_on_\w+)|fail_after_\w+|dynamic_response)",
        "0|1|false|true",
        "0, 1, false or true",
    ),
)


def required_variables(root: Path) -> Sequence[str]:
    """The variables that LangBot's layout needs. A project with an lbs.toml needs none of them."""
    if (root / "lbs.toml").exists():
        return ()
    return (*URL_VARIABLES, "LANGBOT_DEV_FRONTEND_URL", *PATH_VARIABLES)


def indent_list_items(yaml_text: str) -> str:
    """Indents top-level list items, because LangBot's own YAML reader accepts no others."""
    return re.sub(r"(?m)^- ", "  - ", yaml_text)
