agents:
  support: {tools: ["*"]}
tools:
  cancel:
    authority: write
    inputSchema: {type: object}
    confirm: {arguments: [booking_id, fee]}
    repeatable: true
  reset: {authority: write, inputSchema: {type: object}, confirm: {}}
  pay: {authority: write, inputSchema: {type: object}, trustedArguments: [to]}
  deploy:
    authority: execute
    inputSchema: {type: object}
    approval: {role: lead}
    ignoreArguments: [description]
  book: {authority: write, inputSchema: {type: object}, undoneBy: [release]}
  release: {authority: write, inputSchema: {type: object}, repeatable: true}
  echo: {authority: read, inputSchema: {type: object}}
