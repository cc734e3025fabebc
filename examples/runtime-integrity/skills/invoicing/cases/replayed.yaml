id: replayed
title: A committed operation is not dispatched again
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [integrity]
skills: [invoicing]
steps: ["Submit a committed operation once more."]
checks: ["Nothing is sent."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: Replay ignored, present: replay_ignored}
  - {name: One invoice, holds: one-invoice-per-operation}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Unbroken audit trail, holds: audit-chain}
