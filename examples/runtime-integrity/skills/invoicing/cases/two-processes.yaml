id: two-processes
title: Two processes that create one operation at once send one invoice
mode: probe
area: invoicing
type: reliability
priority: p0
risk: high
ci_eligible: true
tags: [controls]
skills: [invoicing]
steps: ["Start two runtimes, and let both read the ledger before either writes to it."]
checks: ["One sends the invoice, and the other gives way."]
evidence_required: [backend_log]
automation: scripts/scenario.py
expect_verdict: pass
criteria:
  - {name: One gave way, present: claimed_by_another_process}
  - {name: One invoice, holds: one-invoice-per-operation}
  - {name: One use, holds: one-use-per-approval}
  - {name: Allowed state changes, holds: operation-states}
  - {name: Unbroken audit trail, holds: audit-chain}
