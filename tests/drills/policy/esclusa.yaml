agents:
  support:
    tools: [book_seat]
tools:
  book_seat:
    authority: write
    inputSchema: {type: object, properties: {cabin: {type: string}, amount: {type: number}}}
    spends: {seats: amount}
budgets:
  - {counter: seats, limit: 10, per: tenant}
