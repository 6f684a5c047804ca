agents:
  lead:
    description: Answers customers, with the help of the others.
    skills: [support]
    tools: [ask_researcher, ask_cashier, get_order, cancel_order]
  researcher:
    description: Looks orders up.
    skills: [research]
    tools: [get_order, issue_refund]
    delegatedOnly: true
  cashier:
    description: Pays money back.
    skills: [refunds]
    tools: [get_order, issue_refund]
    delegatedOnly: true

tools:
  ask_researcher:
    authority: read # so the researcher cannot refund here, whatever its own grants
    delegates: {agent: researcher}
    inputSchema: &task
      type: object
      required: [task]
      properties: {task: {type: string}}
  ask_cashier:
    authority: write
    delegates: {agent: cashier}
    inputSchema: *task
  get_order:
    authority: read
    inputSchema: &order
      type: object
      required: [order_id]
      properties: {order_id: {type: string}}
  cancel_order:
    authority: write
    trustedArguments: [order_id] # so no agent's reply can choose the order
    inputSchema: *order
  issue_refund:
    authority: write
    approval: {above: {amount: 100}, role: finance}
    inputSchema:
      type: object
      required: [order_id, amount]
      properties: {order_id: {type: string}, amount: {type: number}}
