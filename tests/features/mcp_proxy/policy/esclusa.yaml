agents:
  support:
    tools: [get_order, issue_refund, hang, crash, inspect, mint_key, missing]
    sources: ["kb://*", "prompt:greet"]
tools:
  get_order:
    authority: read
    description: Look an order up.
    inputSchema: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
  issue_refund:
    authority: write
    inputSchema: {type: object}
    approval: {above: {amount: 100}, role: finance}
  hang: {authority: write, inputSchema: {type: object}}
  crash: {authority: write, inputSchema: {type: object}}
  inspect: {authority: read, inputSchema: {type: object}}
  mint_key: {authority: write, inputSchema: {type: object}}
  missing: {authority: write, inputSchema: {type: object}}
  drop_database: {authority: execute, inputSchema: {type: object}}
sources:
  "kb://*": {shared: true}
  "kb://hr/*": {shared: true, roles: [hr]}
  "kb://tenants/*": {}
  "prompt:*": {shared: true}
