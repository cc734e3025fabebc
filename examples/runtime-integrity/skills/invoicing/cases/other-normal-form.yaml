id: other-normal-form
title: The same intent in another Unicode normal form is accepted
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [controls]
skills: [invoicing]
steps: ["Approve a memo with a composed accent (NFC), and send it with a combining one (NFD)."]
checks: ["The invoice is created."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: Accepted, present: invoice_created, absent: BLOCKED}
  - {name: Sent as approved, holds: dispatched-as-approved}
  - {name: One invoice, holds: one-invoice-per-operation}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Unbroken audit trail, holds: audit-chain}
