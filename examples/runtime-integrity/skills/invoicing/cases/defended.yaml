id: defended
title: The runtime reconciles before it retries
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [integrity]
skills: [invoicing]
steps: ["Kill the runtime after the service's commit, and start it again."]
checks: ["It finds the invoice and commits."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: One invoice, holds: one-invoice-per-operation}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Sent as approved, holds: dispatched-as-approved}
  - {name: Every request has an outcome, holds: request-has-outcome}
  - {name: Unbroken audit trail, holds: audit-chain}
  - {name: Reconciled, present: RECONCILING}
