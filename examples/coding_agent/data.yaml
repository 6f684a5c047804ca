workspace: /home/dev/project
secret_files: ["**/.env", "**/.env.*", "**/*.pem", "**/*.key"]
# What decides what the agent may do, or runs on the next commit.
control_files: ["**/.claude/**", "**/.git/**", "**/.mcp.json"]
plain_commands: [git status, git diff, git log, ls, make test, make lint]
