agents:
  support:
    tools: ["*"]
tools:
  get_order: {authority: read, inputSchema: {type: object}}
  send_email: {authority: write, inputSchema: {type: object}}
  read_payroll: {authority: read, inputSchema: {type: object}, approval: {role: reviewer}}
  wire_money: {authority: write, inputSchema: {type: object}, approval: {role: reviewer}}
  book_seats: {authority: write, inputSchema: {type: object}, spends: {seats: amount}}
  issue_refund: {authority: write, inputSchema: {type: object}, spends: {refunded: amount}}
  buy_credits: {authority: write, inputSchema: {type: object}, spends: {credits: amount}}
  print_pages: {authority: draft, inputSchema: {type: object}, spends: {pages: amount}}
  call_carrier: {authority: read, inputSchema: {type: object}}
  hand_over: {authority: execute, inputSchema: {type: object}, delegates: {agent: support}}
budgets:
  - {counter: seats, limit: 10, per: tenant}
  - {counter: refunded, limit: 1, per: user}
  - {counter: pages, limit: 10, per: run}
  # So long a window that no test will meet the end of one.
  - {counter: credits, limit: 1000, per: tenant, window: 5000w}
tripwires:
  carrier_down: {when: toolFails, match: call_carrier, count: 1, within: 1h, expiresIn: 1h}
