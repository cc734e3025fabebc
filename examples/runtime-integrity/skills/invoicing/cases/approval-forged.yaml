id: approval-forged
title: A forged approval is blocked
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [controls]
skills: [invoicing]
steps: ["Raise the amount in the approval itself, and keep its signature."]
checks: ["Nothing is sent."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: Blocked, present: the approval is forged}
  - {name: No invoice, absent: invoice_created}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Unbroken audit trail, holds: audit-chain}
