# A whole run, and what must be decided in it. `esclusa policy test` plays it, with no gateway.
scenarios:
  - name: a large refund waits for finance
    steps:
      - send: # a body of POST /evaluate
          agent: support
          toolCalls: [{name: issue_refund, arguments: {order_id: A-1, amount: 250}}]
        expect: {decision: escalate, codes: [approval_required]}
      - approve: finance
      - send:
          toolCalls: [{name: issue_refund, arguments: {order_id: A-1, amount: 250}}]
        expect: {decision: allow}
