# METADATA
# description: Whether a run holds one of the roles that a tool or a source asks for.
package esclusa.lib.roles

satisfied([], _)

satisfied(needed, held) if {
	some role in needed
	role in held
}

shortfall(what, needed, held) := sprintf(
	"%s needs one of the roles %v, and this run has %v. Tell the user that they lack access.",
	[what, needed, held],
)
