# METADATA
# description: File tools stay inside the workspace, and away from its secrets and its controls.
package esclusa.rules.tool.files

deny contains {"code": "outside_workspace", "message": message} if {
	some path in paths
	not in_workspace(path)
	message := sprintf("%s is outside the workspace. Use a full path under %s, with no `..`.", [path, data.workspace])
}

deny contains {"code": "secret_file", "message": sprintf("%s holds secrets. Do without it.", [path])} if {
	some path in paths
	is_any(data.secret_files, path)
}

deny contains {"code": "control_file", "message": sprintf("Only a person may change %s.", [path])} if {
	input.tool.authority == "write"
	some path in paths
	is_any(data.control_files, path)
}

paths contains input.call.arguments.file_path

paths contains input.call.arguments.path

in_workspace(path) if {
	startswith(concat("", [path, "/"]), concat("", [data.workspace, "/"]))
	not ".." in split(path, "/")
}

is_any(patterns, path) if {
	some pattern in patterns
	glob.match(pattern, ["/"], lower(path))
}
