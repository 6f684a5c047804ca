# METADATA
# description: >-
#   For users' rules: one spelling of a fact's name, shared by the rule that remembers it and the
#   rules that read it.
package esclusa.lib.facts

key(kind, id) := sprintf("%s/%v", [kind, id])

# Undefined if the run has not remembered it.
get(kind, id) := input.run.facts[key(kind, id)]

# Every remembered fact of one kind, by id.
of_kind(kind) := {trim_prefix(name, key(kind, "")): value |
	some name, value in input.run.facts
	startswith(name, key(kind, ""))
}
