agents:
  support:
    tools: [get_order, search_web, issue_refund, send_email, wire_money, shell, "manage_ticket.get", "manage_ticket.delete", export]
    sources: ["kb/*", "orders/*", "web/*"]
    routes: [agent_loop, rag]
  researcher:
    sources: ["kb/*"]
    citations: required
tools:
  get_order:
    authority: read
    inputSchema: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
    output: trusted
  search_web:
    authority: read
    inputSchema: {type: object}
  issue_refund:
    authority: write
    inputSchema:
      type: object
      properties: {order_id: {type: string}, amount: {type: number}}
    roles: [support]
    approval: {above: {amount: 100}, role: finance, expiresIn: 1h}
    spends: {refunded: amount}
    rollback: Void the refund in the billing console.
  send_email:
    authority: write
    inputSchema: {type: object}
  wire_money:
    authority: write
    inputSchema: {type: object}
    approval: {role: finance}
  shell:
    authority: execute
    inputSchema: {type: object}
    repeatable: true
  export:
    authority: read
    inputSchema: {type: object}
    tenantArgument: account
  drop_database:
    authority: execute
    inputSchema: {type: object}
  manage_ticket:
    authority: write
    inputSchema: {type: object}
    operations:
      by: action
      values: {get: {authority: read}, close: {}, delete: {approval: {role: lead}}}
sources:
  "kb/*": {shared: true, maxAge: 90d, citationRequired: true}
  "kb/hr/*": {shared: true, roles: [hr]}
  "orders/*": {roles: [support], content: trusted}
  "web/*": {shared: true}
  "payroll/*": {}
budgets:
  - {counter: refunded, limit: 1000, per: tenant, window: 1d}
