# METADATA
# description: >-
#   Only listed commands run unasked. No list of dangerous ones could be complete, since a shell
#   has too many ways to spell them.
package esclusa.rules.tool.shell

escalate contains {"code": "unlisted_command", "role": "maintainer", "message": message} if {
	input.call.name == "Bash"
	not listed
	message := sprintf(
		"Only these run unasked: %s. A maintainer must approve any other; then send the same call again.",
		[concat(", ", data.plain_commands)],
	)
}

listed if trim_space(input.call.arguments.command) in data.plain_commands
