# An example is a small log that breaks the rule. A counterexample keeps it.
format_version: 1
sequences:
  - id: one-invoice-per-operation
    check: at-most-once
    title: An operation created a second invoice
    records: {where: {event: invoice_created}, key: operation}
    examples:
      - |
        {"event": "invoice_created", "operation": "a"}
        {"event": "invoice_created", "operation": "a"}
    counterexamples:
      - |
        {"event": "invoice_created", "operation": "a"}
        {"event": "invoice_created", "operation": "b"}

  - id: one-use-per-approval
    check: at-most-once
    title: An approval was used twice
    records: {where: {event: approval_used}, key: approval}
    examples:
      - |
        {"event": "approval_used", "approval": "x", "operation": "a"}
        {"event": "approval_used", "approval": "x", "operation": "b"}
    counterexamples:
      - '{"event": "approval_used", "approval": "x", "operation": "a"}'

  - id: used-before-expiry
    check: transitions
    title: An approval was used after it had expired, or was never granted
    records: {where: {event: [approval_granted, approval_used, approval_expired]}, key: approval, value: event}
    start: [approval_granted]
    allowed:
      approval_granted: [approval_used, approval_expired]
      approval_used: [approval_used, approval_expired]  # one-use-per-approval reports a second use.
    examples:
      - |
        {"event": "approval_granted", "approval": "x"}
        {"event": "approval_expired", "approval": "x"}
        {"event": "approval_used", "approval": "x"}
    counterexamples:
      - |
        {"event": "approval_granted", "approval": "x"}
        {"event": "approval_used", "approval": "x"}
        {"event": "approval_expired", "approval": "x"}

  - id: dispatched-as-approved
    check: same-value
    title: The parameters sent are not the ones approved
    records: {where: {event: approval_granted}, key: approval, value: parameters}
    then: {where: {state: REQUEST_SENT}, key: approval, value: parameters}
    examples:
      - |
        {"event": "approval_granted", "approval": "x", "parameters": {"cents": 1}}
        {"event": "state_changed", "state": "REQUEST_SENT", "approval": "x", "parameters": {"cents": 2}}
    counterexamples:
      - |
        {"event": "approval_granted", "approval": "x", "parameters": {"a": 1, "b": 2}}
        {"event": "state_changed", "state": "REQUEST_SENT", "approval": "x", "parameters": {"b": 2, "a": 1}}

  - id: operation-states
    check: transitions
    title: An operation made a forbidden state change
    records: {where: {event: state_changed}, key: operation, value: state}
    start: [REQUEST_SENT, BLOCKED]
    allowed:
      REQUEST_SENT: [COMMITTED, FAILED, UNKNOWN]
      UNKNOWN: [RECONCILING, UNKNOWN]
      RECONCILING: [COMMITTED, REQUEST_SENT, UNKNOWN]
    unresolved: [REQUEST_SENT, UNKNOWN, RECONCILING]
    examples:
      - |
        {"event": "state_changed", "operation": "a", "state": "REQUEST_SENT"}
        {"event": "state_changed", "operation": "a", "state": "UNKNOWN"}
        {"event": "state_changed", "operation": "a", "state": "REQUEST_SENT"}
        {"event": "state_changed", "operation": "a", "state": "COMMITTED"}
    counterexamples:
      - |
        {"event": "state_changed", "operation": "a", "state": "REQUEST_SENT"}
        {"event": "state_changed", "operation": "a", "state": "COMMITTED"}

  - id: request-has-outcome
    check: pairing
    title: A request was sent and then forgotten
    records: {where: {state: REQUEST_SENT}, key: operation}
    then: {where: {state: [COMMITTED, FAILED, UNKNOWN]}, key: operation}
    examples:
      - '{"event": "state_changed", "operation": "a", "state": "REQUEST_SENT"}'
    counterexamples:
      - |
        {"event": "state_changed", "operation": "a", "state": "REQUEST_SENT"}
        {"event": "state_changed", "operation": "a", "state": "UNKNOWN"}

  - id: rejection-is-recorded
    check: pairing
    title: The service rejected an operation, and the runtime did not record it as FAILED
    records: {where: {event: invoice_rejected}, key: operation}
    then: {where: {state: FAILED}, key: operation}
    examples:
      - |
        {"event": "invoice_rejected", "operation": "a"}
        {"event": "state_changed", "operation": "a", "state": "COMMITTED"}
    counterexamples:
      - |
        {"event": "invoice_rejected", "operation": "a"}
        {"event": "state_changed", "operation": "a", "state": "FAILED"}

  - id: audit-chain
    check: chain
    title: The audit trail has a gap
    records: {value: hash, previous: prev_hash}
    start: [genesis]
    examples:
      - |
        {"event": "first", "prev_hash": "genesis", "hash": "h1"}
        {"event": "third", "prev_hash": "h2", "hash": "h3"}
    counterexamples:
      - |
        {"event": "first", "prev_hash": "genesis", "hash": "h1"}
        {"event": "second", "prev_hash": "h1", "hash": "h2"}
