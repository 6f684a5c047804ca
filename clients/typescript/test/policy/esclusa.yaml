agents:
  support:
    tools: ["*"]
    sources: ["docs/*", "memory/*"]
  researcher:
    tools: [get_order, issue_refund]
    skills: [research]
    delegatedOnly: true
  cashier:
    tools: [issue_refund]
    delegatedOnly: true

tools:
  echo: { authority: read, inputSchema: true }
  search: { authority: read, inputSchema: true }
  get_order: { authority: read, inputSchema: true }
  issue_refund:
    authority: write
    inputSchema:
      type: object
      properties: { order_id: { type: string }, amount: { type: number } }
      required: [order_id, amount]
    approval: { above: { amount: 100 }, role: finance }
    spends: { refunded: amount }
  cancel_order:
    authority: write
    inputSchema: { type: object, properties: { order_id: { type: string } } }
    confirm: { arguments: [order_id] }
  ask_researcher: { authority: read, inputSchema: true, delegates: { agent: researcher } }
  ask_cashier: { authority: write, inputSchema: true, delegates: { agent: cashier } }

sources:
  "docs/*": { maxAge: 90d }

memory: { keep: true }

budgets:
  - { counter: refunded, limit: 1000, per: tenant, window: 1d }
