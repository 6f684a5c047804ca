agents:
  support:
    tools: ["*"]
tools:
  look: {authority: read, inputSchema: {type: object}}
  reveal: {authority: read, inputSchema: {type: object}, approval: {role: lead, expiresIn: 1h}}
  shell: {authority: execute, inputSchema: {type: object}, repeatable: true}
  pay:
    authority: write
    inputSchema: {type: object}
    approval: {above: {amount: 0.2}, role: lead, expiresIn: 1h}
    spends: {paid: amount}
budgets:
  - {counter: paid, limit: 0.6, per: tenant, window: 2h}
  - {counter: toolCalls, limit: 6, per: run}
