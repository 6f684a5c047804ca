# METADATA
# description: >-
#   Only listed commands run unasked, and only on the workspace's own files. No list of dangerous
#   ones could be complete, since a shell has too many ways to spell them.
package esclusa.rules.tool.shell

import data.arguments
import data.places
import data.programs

deny contains {"code": "secret_file", "message": message} if {
	some file in files
	some path in file.paths
	places.is_secret(path)
	message := sprintf("%s holds secrets. Do without it.", [file.text])
}

deny contains {"code": "control_file", "message": message} if {
	some file in ((overwritten | outputs) | taken_as("new"))
	some path in file.paths
	places.is_control(path)
	message := sprintf("Only a person may change %s.", [file.text])
}

escalate contains {"code": code, "role": "maintainer", "message": message} if some [code, message] in holds

holds contains ["unresolved_command", sprintf("This cannot be checked, since %s.", [why])] if {
	some why in input.shell.unresolved
}

holds contains ["unlisted_command", sprintf("This use of %s is not listed.", [command.program])] if {
	some command in input.shell.commands
	not programs.runs_unasked(command)
}

holds contains ["unlisted_command", sprintf("This script of %s is not plain.", [command.program])] if {
	some command in input.shell.commands
	arguments.has_unclear_script(command)
}

holds contains ["unlisted_variable", sprintf("This value of %s may change what a program does.", [name])] if {
	some command in input.shell.commands
	some name, value in command.environment
	not may_set(name, value)
}

holds contains ["unsandboxed", "This would run outside the sandbox."] if {
	input.call.arguments.dangerouslyDisableSandbox
}

holds contains ["outside_workspace", sprintf("%s would run outside the workspace.", [command.program])] if {
	some command in input.shell.commands
	command.program != "cd" # it may lead back in
	not places.in_workspace(command.cwd)
}

holds contains ["outside_workspace", "cd would leave the workspace."] if {
	some command in input.shell.commands
	[command.program, command.arguments] == ["cd", []]
}

holds contains ["outside_workspace", sprintf("%s is outside the workspace.", [file.text])] if {
	some file in files
	some path in file.paths
	not places.in_workspace(path)
}

holds contains ["overwrite", sprintf("This would write to %s. Use Edit or Write.", [file.text])] if {
	some file in overwritten
	not places.is_scratch(file.text)
}

holds contains ["overwrite", sprintf("This would write to %s. Put it in build/.", [file.text])] if {
	some file in outputs
	not places.is_scratch(file.text)
	not places.is_built(file.text)
}

holds contains ["may_be_secret", sprintf("%s may hold secrets.", [file.text])] if {
	some file in files
	some path in file.paths
	places.is_suspect(path)
}

holds contains ["may_be_secret", sprintf("%s could match a secret. End it in an extension.", [pattern])] if {
	some pattern in opened_globs
	places.may_match_a_secret(pattern)
}

holds contains ["may_be_secret", "grep -r would read .env too. Use rg, or add --include=."] if {
	some command in input.shell.commands
	arguments.greps_everything(command)
}

may_set(name, value) if {
	places.is_any(data.variables, name)
	every part in split(value, ":") {
		not leads_outside(part)
	}
}

leads_outside(value) if ".." in split(value, "/")

leads_outside(value) if {
	strings.any_prefix_match(value, ["/", "~"])
	not places.in_workspace(value)
}

redirections contains each if {
	some command in input.shell.commands
	some each in command.redirections
	not is_a_stream(each.target)
}

files contains file if {
	some command in input.shell.commands
	some file in arguments.files(command)
	not is_a_stream(file)
}

files contains each.target if some each in redirections

is_a_stream(file) if file.text in {"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}

taken_as(kind) := {file |
	some command in input.shell.commands
	use := programs.listed(command)
	use.entry.takes == kind
	some file in use.arguments
	not is_a_stream(file)
	file.text != "-a"
}

overwritten := taken_as("scratch") | {each.target | some each in redirections; each.writes}

outputs contains file if {
	some command in input.shell.commands
	some file in arguments.outputs(command)
	not is_a_stream(file)
}

opened_globs contains each.target.text if {
	some each in redirections
	each.target.glob
}

opened_globs contains file.text if {
	some command in input.shell.commands
	not opens_nothing(command)
	some file in arguments.files(command)
	file.glob
}

# These expand a quoted glob themselves.
opened_globs contains pattern if {
	some command in input.shell.commands
	programs.listed(command).name in {"grep", "rg"}
	some file in arguments.files(command)
	some pattern in places.search_globs(regex.replace(file.text, `^(--[\w-]+=|-\w*?g)`, ""))
}

opens_nothing(command) if programs.listed(command).entry.takes in {"names", "text"}
