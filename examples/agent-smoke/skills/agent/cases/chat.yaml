id: chat
title: The agent answers a question, and the old path still works
mode: probe
area: agent
type: smoke
priority: p0
risk: high
ci_eligible: true
tags: [smoke]
skills: [agent]
steps: ["Ask for a sum with the flag on, then with the flag off."]
checks: ["Every request gets HTTP 200."]
evidence_required: [backend_log]
automation: scripts/smoke.py
automation_timeout_seconds: 120
criteria:
  - {name: Health, json: health.json, at: status, equals: ok}
  - {name: Feature flag, json: health.json, at: features.agent, equals: true}
  - {name: Real reply, log: reply.sse, present: "The sum is 42.", absent: "Sorry"}
  - {name: Complete run with paired calls, json: result.json, at: stopReason, equals: completed, file: calls.jsonl, holds: calls-paired}
  - {name: Audit chain, holds: audit-chain}
  - {name: Unchanged with the flag off, log: reply-flag-off.sse, present: "You said: What is 19 plus 23?"}
  - {name: Nothing left running, left_running: none}
  - {name: Port free after the stop, json: after-stop.json, at: busy_ports, equals: "[]"}
  - {name: Real data unchanged, json: after-stop.json, at: changed_data, equals: "[]"}
  - {name: Cited calls are on record, holds: cited-calls-recorded}
