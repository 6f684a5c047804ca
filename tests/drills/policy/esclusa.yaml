agents:
  support:
    tools: [book_seat, ask_agent]
    sources: ["kb/*"]
tools:
  book_seat:
    authority: write
    inputSchema: {type: object, properties: {cabin: {type: string}, amount: {type: number}}}
    spends: {seats: amount}
  ask_agent:
    authority: read
    inputSchema: {type: object}
    delegates: {agent: support}
sources:
  "kb/*": {shared: true}
  "kb/crew/*": {shared: true, roles: [crew]}
budgets:
  - {counter: seats, limit: 10, per: tenant}
