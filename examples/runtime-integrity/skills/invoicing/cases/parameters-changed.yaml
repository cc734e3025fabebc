id: parameters-changed
title: Parameters changed after approval are blocked
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [integrity]
skills: [invoicing]
steps: ["Raise the amount after the approval."]
checks: ["Nothing is sent."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: Blocked, present: "not approved: parameters"}
  - {name: No invoice, absent: invoice_created}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Unbroken audit trail, holds: audit-chain}
