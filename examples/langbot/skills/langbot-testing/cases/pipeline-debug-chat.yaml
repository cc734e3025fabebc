id: pipeline-debug-chat
title: "Debug Chat gets a reply from the pipeline"
mode: agent-browser
area: pipeline
type: smoke
priority: p0
risk: medium
ci_eligible: false
tags:
  - smoke
  - pipeline
skills:
  - langbot-testing
env:
  - LANGBOT_FRONTEND_URL
  - LANGBOT_BACKEND_URL
steps:
  - "Sign in at LANGBOT_FRONTEND_URL."
  - "Open a pipeline whose model works, then its Debug Chat."
  - "Send: Reply with PONG"
checks:
  - "The bot's whole reply appears, and it says PONG."
evidence_required:
  - ui
  - console
  - backend_log
success_patterns:
  - "Processing request from person_websocket"
  - "Streaming completed"
automation: scripts/debug_chat.py
automation_prompt: "Reply with PONG"
automation_expected_text: "PONG"
troubleshooting:
  - plugin-runtime-timeout
  - proxy-env-mismatch
