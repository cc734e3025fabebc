id: approval-reused
title: An approval reused for another intent is blocked
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [integrity]
skills: [invoicing]
steps: ["Present one approval for two operations."]
checks: ["Only the first is sent."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: Blocked, present: the approval is spent}
  - {name: One use, holds: one-use-per-approval}
  - {name: One invoice, holds: one-invoice-per-operation}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Unbroken audit trail, holds: audit-chain}
