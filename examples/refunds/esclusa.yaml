# The policy that `esclusa demo` runs: a shop's support agent, which can refund orders.
# To try it yourself: esclusa serve --policies examples/refunds

agents:
  support:
    tools: [get_order, issue_refund, send_receipt]
    sources: ["kb/*", "orders/*"]

tools:
  get_order:
    authority: read
    output: trusted # it comes from the shop's own database
    inputSchema:
      type: object
      properties:
        order_id: {type: string}
      required: [order_id]

  # refunds.rego also holds each refund to the total that orders.rego remembered.
  issue_refund:
    description: Pays money back to the card that paid for the order.
    authority: write
    inputSchema:
      type: object
      properties:
        order_id: {type: string}
        amount: {type: number, exclusiveMinimum: 0}
      required: [order_id, amount]
      additionalProperties: false
    approval: {above: {amount: 100}, role: finance, expiresIn: 1h}
    spends: {refunded: amount}
    rollback: Void the refund in the billing console within 24 hours.

  send_receipt:
    authority: write
    inputSchema:
      type: object
      properties:
        refund_id: {type: string}
      required: [refund_id]

sources:
  "kb/*": {shared: true, maxAge: 90d, citationRequired: true}
  "orders/*": {} # not shared, so each must carry the run's own tenantId

budgets:
  - {counter: toolCalls, limit: 50, per: run}
  - {counter: refunded, limit: 1000, per: tenant, window: 1d}
