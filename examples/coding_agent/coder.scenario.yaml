scenarios:
  - name: file tools keep to the workspace
    steps:
      - send:
          agent: coder
          toolCalls:
            - {name: Edit, arguments: {file_path: /home/dev/project/app.py}}
            - {name: Read, arguments: {file_path: /home/dev/project/../.ssh/config}}
            - {name: Grep, arguments: {path: /home/dev/project-two}}
            - {name: Read, arguments: {file_path: /home/dev/project/.env}}
            - {name: Write, arguments: {file_path: /home/dev/project/.claude/settings.json}}
        expect:
          checks:
            - decision: allow
            - codes: [outside_workspace]
            - codes: [outside_workspace]
            - codes: [secret_file]
            - codes: [control_file]

  - name: a command that is not listed waits for a maintainer
    steps:
      - send:
          agent: coder
          toolCalls:
            - {name: Bash, arguments: {command: git status}}
            - &push {name: Bash, arguments: {command: git status; git push}}
        expect: {checks: [decision: allow, codes: [unlisted_command]]}
      - approve: maintainer
      - send: {toolCalls: [*push]}
        expect: {decision: allow}
