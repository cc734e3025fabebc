"""Everything that is particular to LangBot: its variables, its folders, and the fields that its scripts read."""

REPO = "LANGBOT_REPO"
BACKEND_URL = "LANGBOT_BACKEND_URL"
FRONTEND_URL = "LANGBOT_FRONTEND_URL"
# From the folder that REPO names.
LOG_GLOB = "data/logs/langbot-*.log"
DEFAULT_SKILL = "langbot-testing"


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
JSON_FIELDS = (
    "metrics_thresholds_json",
    "load_profile_json",
    "fault_model_json",
    "automation_filesystem_checks_json",
)
