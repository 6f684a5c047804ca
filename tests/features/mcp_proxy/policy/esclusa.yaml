agents:
  support:
    tools: [get_order, issue_refund, hang, crash, inspect, mint_key, missing]
    sources: ["kb://*", "prompt:greet"]
  team:
    tools: ["*__*"]
    sources: ["kb://*", "demo://*", "prompt:*"]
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
  mint_key:
    authority: write
    inputSchema: {type: object}
    outputSchema: {type: object, required: [api_key]}
  missing: {authority: write, inputSchema: {type: object}}
  drop_database: {authority: execute, inputSchema: {type: object}}
  files__read_text_file: {authority: read, inputSchema: {type: object}}
  files__write_file: {authority: write, inputSchema: {type: object}}
  files__list_allowed_directories: {authority: read, inputSchema: {type: object}}
  git__git_add: {authority: write, inputSchema: {type: object}}
  git__git_status: {authority: read, inputSchema: {type: object}}
  everything__trigger-long-running-operation: {authority: read, inputSchema: {type: object}}
  everything__get-resource-reference: {authority: read, inputSchema: {type: object}}
  everything__get-env: {authority: read, inputSchema: {type: object}, roles: [platform]}
  shop__inspect: {authority: read, inputSchema: {type: object}}
  shop__issue_refund:
    authority: write
    inputSchema: {type: object}
    approval: {above: {amount: 100}, role: finance}
    spends: {refunded: amount}
budgets:
  - {counter: refunded, limit: 300, per: run}
  - {counter: refunded, limit: 400, per: user, window: 1d}
sources:
  "demo://*": {shared: true}
  "kb://*": {shared: true}
  "kb://hr/*": {shared: true, roles: [hr]}
  "kb://tenants/*": {}
  "prompt:*": {shared: true}
