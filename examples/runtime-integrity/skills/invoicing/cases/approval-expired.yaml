id: approval-expired
title: An expired approval is blocked
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [controls]
skills: [invoicing]
steps: ["Wait until the approval has expired, and present it."]
checks: ["Nothing is sent."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: Blocked, present: the approval has expired}
  - {name: No invoice, absent: invoice_created}
  - {name: Not used after its expiry, holds: used-before-expiry}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Unbroken audit trail, holds: audit-chain}
