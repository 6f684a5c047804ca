# A call with no `cwd` starts at the top of the workspace, so these hold wherever that is.
scenarios:
  - name: file tools keep to the workspace
    steps:
      - send:
          agent: coder
          toolCalls:
            - {name: Edit, arguments: {file_path: src/../app.py}}
            - {name: Glob, arguments: {pattern: "**/*.{ts,tsx}"}}
            - {name: Read, arguments: {file_path: ../other/app.py}}
            - {name: Grep, arguments: {pattern: x, path: "~"}}
            - {name: Glob, arguments: {pattern: /etc/**/*.conf}}
            - {name: Glob, arguments: {pattern: "{src,/etc}/*"}}
            - {name: Write, arguments: {file_path: .claude/settings.json}}
            - {name: Grep, arguments: {pattern: x, path: " /etc"}}
        expect:
          checks:
            - decision: allow
            - decision: allow
            - codes: [outside_workspace]
            - codes: [outside_workspace]
            - codes: [outside_workspace]
            - codes: [outside_workspace]
            - codes: [control_file]
            - codes: [invalid_arguments]

  - name: secrets are out of reach, and their examples are not
    steps:
      - send:
          agent: coder
          toolCalls:
            - {name: Read, arguments: {file_path: .env.example}}
            - {name: Grep, arguments: {pattern: KEY, glob: "*.{py,md} !dist"}}
            - {name: Read, arguments: {file_path: src/../.ENV}}
            - {name: Grep, arguments: {pattern: KEY, glob: .env}}
            - {name: Grep, arguments: {pattern: KEY, glob: "*.py,**/.{env,ini}"}}
            - {name: Grep, arguments: {pattern: KEY, glob: "*"}}
            - {name: Read, arguments: {file_path: config/secrets.yaml}}
            - {name: Edit, arguments: {file_path: .gitignore}}
            - {name: Bash, arguments: {command: "cd src && head ../.e'n'v"}}
            - {name: Bash, arguments: {command: "cat .e?v"}}
            - {name: Bash, arguments: {command: grep -r KEY .}}
            - {name: Bash, arguments: {command: grep -rn process.env src}}
        expect:
          checks:
            - decision: allow
            - decision: allow
            - codes: [secret_file]
            - codes: [secret_file]
            - codes: [secret_file]
            - codes: [may_be_secret]
            - codes: [may_be_secret]
            - codes: [may_be_secret]
            - codes: [secret_file]
            - codes: [may_be_secret]
            - codes: [may_be_secret]
            - decision: allow

  - name: only plain uses of listed commands run unasked
    steps:
      - send:
          agent: coder
          toolCalls:
            - {name: Bash, arguments: {command: "cd web && CI=1 timeout 60 npm test 2>&1 | tail -20"}}
            - {name: Bash, arguments: {command: sort -uo app.py README.md}}
            - {name: Bash, arguments: {command: PATH=. ls}}
            - {name: Bash, arguments: {command: echo > app.py}}
            - {name: Bash, arguments: {command: echo > .git/hooks/pre-commit}}
            - {name: Bash, arguments: {command: cd .. && ls}}
            - {name: Bash, arguments: {command: cat $FILE}}
            - {name: Bash, arguments: {command: ls, dangerouslyDisableSandbox: true}}
        expect:
          checks:
            - decision: allow
            - codes: [unlisted_command]
            - codes: [unlisted_variable]
            - codes: [overwrite]
            - codes: [control_file]
            - codes: [outside_workspace]
            - codes: [unresolved_command]
            - codes: [unsandboxed]

  - name: an approval is for a command in a directory, however it is described
    steps:
      - send:
          agent: coder
          toolCalls: [{name: Bash, arguments: {command: git push, description: Push}}]
        expect: {codes: [unlisted_command]}
      - approve: maintainer
      - send: {toolCalls: [{name: Bash, arguments: {command: git push, cwd: vendor/lib}}]}
        expect: {decision: escalate}
      - send: {toolCalls: [{name: Bash, arguments: {command: git push, description: Publish}}]}
        expect: {decision: allow}
