agents:
  support: {tools: [pay], sources: ["kb/*", "docs/*", "hr/*", "news/*", "web/*", "memory/*"]}
  lead: {tools: [ask]}
  outsider: {sources: ["docs/*"]}
tools:
  ask: {authority: read, inputSchema: true, delegates: {agent: support}}
  pay: {authority: write, inputSchema: {type: object}, trustedArguments: [to]}
sources:
  "kb/*": {shared: true}
  "docs/*": {}
  "hr/*": {roles: [hr]}
  "news/*": {maxAge: 30d}
  "vault/*": {}
  "web/*": {shared: true}
memory:
  keep: true
  kinds:
    address: {schema: {type: object, required: [city], properties: {city: {type: string}}}}
  rules:
    - {kind: brief, retention: 1h}
    - {kind: anonymous, privacy: personal, action: redact}
