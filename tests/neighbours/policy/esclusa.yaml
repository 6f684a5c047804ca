agents:
  support:
    tools: [get_order, pay, ponder, send_email, wire_money]
    sources: ["web/*"]
tools:
  get_order: {authority: read, inputSchema: {type: object}, output: trusted}
  pay: {authority: write, inputSchema: {type: object}, trustedArguments: [account]}
  ponder:
    authority: read
    inputSchema: {type: object, properties: {rounds: {type: integer}, topic: {type: string}}}
  send_email: {authority: write, inputSchema: {type: object}}
  wire_money: {authority: write, inputSchema: {type: object}, approval: {role: finance}}
  drop_database: {authority: execute, inputSchema: {type: object}}
sources:
  "web/*": {shared: true}
