# Every period is 100 years, so that the stores mean the same on whatever day they are opened.
agents:
  support:
    tools: ["*"]
    sources: ["kb/*"]
tools:
  get_order: {authority: read, inputSchema: {type: object}, output: trusted}
  read_inbox: {authority: read, inputSchema: {type: object}}
  cancel_order:
    authority: write
    inputSchema: {type: object, properties: {order_id: {type: string}}}
  issue_refund:
    authority: write
    inputSchema: {type: object, properties: {order_id: {type: string}, amount: {type: number}}}
    approval: {above: {amount: 100}, role: finance, expiresIn: 36500d}
    rollback: Void the refund.
  grant_credit:
    authority: write
    inputSchema: {type: object, properties: {amount: {type: number}}}
    spends: {credit: amount}
  send_money:
    authority: write
    inputSchema: {type: object, properties: {account: {type: string}}}
    trustedArguments: [account]
  send_email: {authority: write, inputSchema: {type: object}}
  charge_card: {authority: write, inputSchema: {type: object}}
sources:
  "kb/*": {shared: true}
budgets:
  - {counter: credit, limit: 100, per: tenant, window: 36500d}
  - {counter: credit, limit: 60, per: user}
memory:
  rules:
    - {kind: "*", retention: 36500d}
tripwires:
  billing-down: {when: toolFails, match: charge_card, count: 2, within: 36500d}
