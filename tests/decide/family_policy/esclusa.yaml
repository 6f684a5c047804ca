agents:
  support: {tools: ["*"], sources: ["*"]}
  helper: {tools: ["*"], sources: ["*"], delegatedOnly: true}
tools:
  hand_over: {authority: write, inputSchema: {type: object}, delegates: {agent: helper}, repeatable: true}
  ask: {authority: read, inputSchema: {type: object}, delegates: {agent: helper}}
  ask_to_print:
    authority: draft
    inputSchema: {type: object}
    delegates: {agent: helper, tools: ["print*", ask]}
  route: {authority: read, inputSchema: {type: object}, delegates: {agentArgument: to}}
  ask_with_leave:
    {authority: read, inputSchema: {type: object}, delegates: {agent: helper}, approval: {role: lead}}
  look: {authority: read, inputSchema: {type: object}, output: trusted}
  browse: {authority: read, inputSchema: {type: object}}
  print_pages: {authority: draft, inputSchema: {type: object}, spends: {pages: amount}}
  mail: {authority: write, inputSchema: {type: object}, trustedArguments: [to], rollback: Recall it.}
  wire: {authority: write, inputSchema: {type: object}, approval: {role: finance}}
  reset: {authority: write, inputSchema: {type: object}, confirm: {}}
  echo: {authority: read, inputSchema: {type: object}}
sources:
  "web/*": {shared: true}
budgets:
  - {counter: pages, limit: 10}
  - {counter: costUsd, limit: 1}
  - {counter: seconds, limit: 86400}
tripwires:
  stubborn: {when: runDenied, match: support, count: 5, within: 1h}
