# METADATA
# description: What kind of place a resolved path is. Both the file rules and the shell's use it.
package places

# A call that names no directory starts at the top of the workspace, and its paths with a dot.
root_of(path) := "." if {
	split(path, "/")[0] == "."
	not ".." in split(path, "/")
} else := min({root |
	parts := split(path, "/")
	some last, _ in parts
	root := concat("/", array.slice(parts, 0, last + 1))
	glob.match(trim_right(data.workspace, "/"), ["/"], root)
})

in_workspace(path) if root_of(path) == root_of(input.cwd)

in_workspace(path) if {
	input.cwd == "."
	root_of(path)
}

# The names below the workspace, or below one of Claude Code's worktrees in it.
names(path) := split(lower(regex.replace(below, `^/\.claude/worktrees/[^/]+`, "")), "/") if {
	below := trim_prefix(path, root_of(path))
} else := split(lower(path), "/")

is_any(patterns, name) if {
	some pattern in patterns
	glob.match(pattern, null, name)
}

is_secret(path) if {
	some name in names(path)
	is_any(data.secret_files, replace(name, "*", ""))
	not is_any(data.not_secret, name)
}

is_suspect(path) if {
	some name in names(path)
	is_any(data.suspect_files, name)
}

# A checkout often keeps its token there.
is_suspect(path) if regex.match(`(?i)/\.git/(.+/)?config`, path)

is_control(path) if {
	some name in names(path)
	is_any(data.control_files, name)
}

is_ignore_file(path) if is_any(data.ignore_files, last_name(path))

is_source(path) if {
	some name in names(path)
	is_any(data.source_names, name)
}

is_built(path) if {
	not ".." in split(path, "/")
	some name in names(path)
	is_any(data.built_names, name)
}

is_scratch(path) if is_any(data.scratch_files, last_name(path))

last_name(path) := regex.replace(lower(path), `^.*/`, "")

# Two patterns can match one name only if their fixed beginnings agree, and their fixed ends.
may_match_a_secret(pattern) if {
	not is_any(data.not_secret, last_name(pattern))
	fixed := regex.split(`[*?\[\]{}\\]`, last_name(pattern))
	count(fixed) > 1
	some secret in data.secret_files
	ends_agree(fixed[0], fixed[count(fixed) - 1], split(secret, "*"))
}

ends_agree(start, end, [name]) if {
	startswith(name, start)
	endswith(name, end)
}

ends_agree(start, end, [secret_start, secret_end]) if {
	either_begins_the_other(start, secret_start)
	either_begins_the_other(strings.reverse(end), strings.reverse(secret_end))
	not only_by_its_tail(start, secret_end)
}

# `*.py` could match `.env.py`. To count that would hold every wildcard.
only_by_its_tail("", "")

either_begins_the_other(a, b) if startswith(a, b)

either_begins_the_other(a, b) if startswith(b, a)

# What a search tool makes of "*.{ts,tsx} !dist". Its globs reach ignored and hidden files too.
search_globs(text) := {each |
	some pattern in regex.find_n(`(\{[^}]*\}|[^\s,])+`, text, -1)
	not startswith(pattern, "!")
	some each in alternatives(pattern)
}

alternatives(pattern) := {concat("", [before, choice, after]) | some choice in split(choices, ",")} if {
	[[_, before, choices, after]] := regex.find_all_string_submatch_n(`^([^{\[]*)\{([^{}\[]*)\}([^{\[]*)$`, pattern, 1)
} else := {"*"} if {
	regex.match(`[{\[]`, pattern)
} else := {pattern}
