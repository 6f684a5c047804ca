# METADATA
# description: File tools keep to the workspace, and away from its secrets and its controls.
package esclusa.rules.tool.files

import data.places

deny contains {"code": "secret_file", "message": sprintf("%s holds secrets. Do without it.", [path])} if {
	some path in (paths | globs)
	places.is_secret(path)
}

deny contains {"code": "control_file", "message": sprintf("Only a person may change %s.", [path])} if {
	input.tool.authority == "write"
	some path in paths
	not is_claudes_own(path)
	places.is_control(path)
}

escalate contains {"code": "outside_workspace", "role": "maintainer", "message": message} if {
	some path in outside
	message := sprintf("%s is outside the workspace.", [path])
}

escalate contains {"code": "may_be_secret", "role": "maintainer", "message": message} if {
	some path in paths
	places.is_suspect(path)
	message := sprintf("%s may hold secrets.", [path])
}

escalate contains {"code": "may_be_secret", "role": "maintainer", "message": message} if {
	some pattern in globs
	places.may_match_a_secret(pattern)
	message := sprintf("The glob %s could match a secret. End it in an extension, or leave it out.", [pattern])
}

escalate contains {"code": "may_be_secret", "role": "maintainer", "message": message} if {
	input.tool.authority == "write"
	some path in paths
	places.is_ignore_file(path)
	message := sprintf("%s is what keeps secrets out of searches and commits.", [path])
}

paths contains path if some path in input.paths

# A search with no path is of the directory that it starts in.
paths contains input.cwd if {
	input.call.name in {"Glob", "Grep"}
	not input.paths.path
}

globs contains pattern if some pattern in places.search_globs(input.call.arguments.glob)

outside contains path if {
	some path in paths
	not places.in_workspace(path)
	not is_claudes_own(path)
}

# Glob's pattern is taken from its `path`, and may begin anew within braces.
outside contains input.paths.pattern if regex.match(`\.\.|[{,][/~]`, input.call.arguments.pattern)

is_claudes_own(path) if {
	not places.in_workspace(path)
	some pattern in data.own_files
	glob.match(pattern, ["/"], path)
}
