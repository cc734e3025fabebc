id: vulnerable
title: A blind retry with a new key sends the invoice twice
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [integrity]
skills: [invoicing]
steps: ["Kill the runtime after the service's commit, and start it again without reconciliation."]
checks: ["The guard finds the second invoice."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: fail
must_fail_with: [one-invoice-per-operation, operation-states]
criteria:
  - {name: One invoice, holds: one-invoice-per-operation}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Sent as approved, holds: dispatched-as-approved}
  - {name: Every request has an outcome, holds: request-has-outcome}
  - {name: Unbroken audit trail, holds: audit-chain}
