# What the shop's second policy version adds to examples/refunds.

agents:
  support: {tools: [ask_tracker, send_voucher, book_pickup], sources: ["memory/*"]}
  tracker: {tools: [get_order, ask_carrier, issue_refund], delegatedOnly: true}
  carrier: {tools: [find_parcel], delegatedOnly: true}

tools:
  ask_tracker: {authority: read, inputSchema: {type: object}, delegates: {agent: tracker}}
  ask_carrier: {authority: read, inputSchema: {type: object}, delegates: {agent: carrier}}
  find_parcel: {authority: read, inputSchema: {type: object}}
  send_voucher:
    description: E-mails a voucher that anyone who has it can spend.
    authority: write
    inputSchema: {type: object, properties: {to: {type: string}}}
    trustedArguments: [to]
  book_pickup:
    authority: write
    inputSchema: {type: object, properties: {day: {type: string}}}
    confirm: {arguments: [day]}

memory:
  keep: true

observe: [final_answer.promises, tool.delivery]
