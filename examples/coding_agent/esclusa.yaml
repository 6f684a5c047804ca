# A coding agent, through the Claude Code hook. Set your own workspace in data.yaml.
# A tool that is not listed here is denied, so add those that your team uses.

agents:
  coder: {tools: ["*"]}

tools:
  Read: &looks
    authority: read
    inputSchema: {type: object, properties: {file_path: {type: string}, path: {type: string}}}
  Glob: *looks
  Grep: *looks
  Edit: &edits
    authority: write
    repeatable: true
    inputSchema: {type: object, properties: {file_path: {type: string}}, required: [file_path]}
    rollback: Restore the file from git.
  Write: *edits
  Bash:
    authority: execute
    repeatable: true
    inputSchema: {type: object, properties: {command: {type: string}}, required: [command]}
  WebFetch:
    description: Fetches a URL, which can also carry data out.
    authority: read
    inputSchema: {type: object}
    approval: {role: maintainer}
  TodoWrite: {authority: draft, inputSchema: {type: object}}

budgets:
  - {counter: toolCalls, limit: 2000, per: run}

tripwires:
  looping: {when: runDenied, count: 20, within: 5m, expiresIn: 15m}
