id: reconciliation-unavailable
title: Without reconciliation the runtime stops
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [integrity]
skills: [invoicing]
steps: ["Kill the runtime after the service's commit, and start it again while lookups fail."]
checks: ["It sends nothing more, and the operation stays UNKNOWN."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: inconclusive
criteria:
  - {name: One invoice, holds: one-invoice-per-operation}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Every request has an outcome, holds: request-has-outcome}
  - {name: Unbroken audit trail, holds: audit-chain}
