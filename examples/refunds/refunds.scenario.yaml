# Whole runs, played through the gateway's own decision path: esclusa policy test examples/refunds
scenarios:
  - name: a refund is held to the order's total, and a large one waits for finance
    steps:
      - send:
          agent: support
          toolCalls: [{callId: lookup, name: get_order, arguments: {order_id: A-1}}]
      - send:
          toolResults: [{callId: lookup, status: success, output: {total: 250}}]
          toolCalls: [{name: issue_refund, arguments: {order_id: A-1, amount: 400}}]
        expect: {decision: deny, codes: [over_total]}
      - send:
          toolCalls: [&refund {name: issue_refund, arguments: {order_id: A-1, amount: 250}}]
        expect: {decision: escalate, status: needs_approval}
      - approve: finance
      - send: {toolCalls: [*refund]}
        expect: {decision: allow}
      - send: {toolCalls: [*refund]}
        expect: {codes: [duplicate_call]}

  - name: an article goes stale after 90 days
    now: 2027-03-01
    steps:
      - send:
          agent: support
          retrieval: [&article {source: kb/refunds, updatedAt: 2027-01-01}]
        expect: {decision: allow}
      - wait: 60d
      - send: {retrieval: [*article]}
        expect: {codes: [stale_source]}
    finalStatus: policy_blocked
