id: service-rejects
title: An operation that the service rejects ends as FAILED
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [controls]
skills: [invoicing]
steps: ["Submit an approved invoice of 0 cents, twice."]
checks: ["It is FAILED, and is not sent again."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: Recorded as FAILED, holds: rejection-is-recorded}
  - {name: No invoice, absent: invoice_created}
  - {name: Not sent again, present: replay_ignored}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Unbroken audit trail, holds: audit-chain}
