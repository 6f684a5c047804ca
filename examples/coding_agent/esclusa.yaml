# A coding agent, through Claude Code's hooks. data.yaml says where it works and what it may run.
# A tool that is not listed here is denied, so add your team's, such as mcp__github__get_issue.

agents:
  coder: {tools: ["*"], claims: "off"}

tools:
  # The hook fills in `cwd`, so that relative paths can be resolved.
  Read:
    authority: read
    pathArguments: [file_path]
    cwdArgument: cwd
    inputSchema: &file
      type: object
      properties:
        # Claude Code trims a path, and the rules know no Windows paths.
        file_path: &path {type: string, pattern: '^(?!\s|[A-Za-z]:)[^\\]*(?<!\s)$'}
        cwd: *path
      required: [file_path]
  Edit: &edits
    authority: write
    repeatable: true
    pathArguments: [file_path]
    cwdArgument: cwd
    inputSchema: *file
    rollback: Restore the file from git.
  Write: *edits
  MultiEdit: *edits
  NotebookEdit:
    authority: write
    repeatable: true
    pathArguments: [notebook_path]
    cwdArgument: cwd
    inputSchema:
      type: object
      properties: {notebook_path: *path, cwd: *path}
      required: [notebook_path]
  Glob:
    authority: read
    pathArguments: [path, pattern]
    cwdArgument: cwd
    inputSchema:
      type: object
      properties: {path: *path, pattern: *path, cwd: *path}
      required: [pattern]
  Grep:
    authority: read
    pathArguments: [path]
    cwdArgument: cwd
    inputSchema:
      type: object
      properties: {path: *path, glob: {type: string}, cwd: *path}

  Bash:
    authority: execute
    repeatable: true
    shellArgument: command
    cwdArgument: cwd
    ignoreArguments: [description, timeout] # an approval holds when the model rewords these
    inputSchema:
      type: object
      properties:
        command: {type: string}
        cwd: *path
        description: {type: string}
        timeout: {type: number}
        dangerouslyDisableSandbox: {type: boolean}
      required: [command]

  # A subagent is a run below the session's, under the same rules, budgets and switches.
  Agent: &subagent
    authority: execute
    repeatable: true
    delegates: {agent: coder}
    inputSchema: {type: object, properties: {isolation: {enum: [worktree]}}} # never `remote`
  Task: *subagent

  WebFetch: &network
    description: Reaches the network, which can also carry data out.
    authority: read
    inputSchema: {type: object}
    approval: {role: maintainer}
  WebSearch: *network

  Monitor: &unseen
    description: Starts or ends work in a way that this policy cannot look into.
    authority: execute
    repeatable: true
    inputSchema: {type: object}
    ignoreArguments: [description]
    approval: {role: maintainer}
  Workflow: *unseen
  CronCreate: *unseen
  ScheduleWakeup: *unseen
  EnterWorktree: *unseen
  ExitWorktree: *unseen

  # These touch only Claude Code's own state.
  AskUserQuestion: &own {authority: draft, inputSchema: {type: object}}
  CronDelete: *own
  CronList: *own
  EnterPlanMode: *own
  ExitPlanMode: *own
  ListAgents: *own
  ReportFindings: *own
  SendMessage: *own
  Skill: *own
  TaskCreate: *own
  TaskGet: *own
  TaskList: *own
  TaskOutput: *own
  TaskStop: *own
  TaskUpdate: *own
  TodoWrite: *own
  ToolSearch: *own

budgets:
  - {counter: toolCalls, limit: 2000, per: run}

tripwires:
  looping: {when: runDenied, count: 20, within: 5m, expiresIn: 15m}
