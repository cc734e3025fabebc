format_version: 1
sequences:
  - id: calls-paired
    check: pairing
    title: A call was issued and did not complete in time
    within: 30
    records: {where: {event: call_issued}, key: call}
    then: {where: {event: call_completed}, key: call}
    examples:
      - '{"timestamp": "2026-03-01T10:00:00Z", "event": "call_issued", "call": 1}'
    counterexamples:
      - |
        {"timestamp": "2026-03-01T10:00:00Z", "event": "call_issued", "call": 1}
        {"timestamp": "2026-03-01T10:00:02Z", "event": "call_completed", "call": 1}

  - id: cited-calls-recorded
    check: same-value
    title: The reply cites a call that is not in the record of calls
    records: {where: {event: call_completed}, key: call, value: function}
    then: {where: {event: citation}, key: data.call, value: data.function}
    examples:
      - |
        {"event": "call_completed", "call": 1, "function": "sum"}
        {"event": "citation", "data": {"call": 2, "function": "sum"}}
      - |
        {"event": "call_completed", "call": 1, "function": "sum"}
        {"event": "citation", "data": {"call": 1, "function": "search"}}
    counterexamples:
      - |
        {"event": "call_completed", "call": 1, "function": "sum"}
        {"event": "citation", "data": {"call": 1, "function": "sum"}}

  - id: audit-chain
    check: chain
    title: The audit trail has a gap
    records: {value: hash, previous: prev_hash}
    start: [genesis]
    examples:
      - '{"event": "run ended", "prev_hash": "h1", "hash": "h2"}'
    counterexamples:
      - |
        {"event": "run started", "prev_hash": "genesis", "hash": "h1"}
        {"event": "run ended", "prev_hash": "h1", "hash": "h2"}
