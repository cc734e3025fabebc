id: pipeline-debug-chat-invalid-key
title: "Debug Chat says so when the provider refuses the key"
mode: agent-browser
area: pipeline
type: provider
priority: p1
risk: medium
ci_eligible: false
tags:
  - pipeline
skills:
  - langbot-testing
env:
  - LANGBOT_FRONTEND_URL
  - LANGBOT_BACKEND_URL
steps:
  - "Sign in at LANGBOT_FRONTEND_URL."
  - "Open a pipeline whose provider has an invalid key, then its Debug Chat."
  - "Send: Reply with PONG"
checks:
  - "The bot answers that the request failed, and shows no detail of the error."
evidence_required:
  - ui
  - console
  - backend_log
success_patterns:
  - "Processing request from person_websocket"
expected_failures:
  - invalid_provider_key
automation: scripts/debug_chat.py
automation_prompt: "Reply with PONG"
automation_expected_text: "Request failed."
automation_fake_provider_fault_status: "401"
troubleshooting:
  - plugin-runtime-timeout
  - proxy-env-mismatch
