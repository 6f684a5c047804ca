# METADATA
# description: A call waits for a person when the tool always needs one, or is above a threshold.
package esclusa.rules.tool.approval

escalate contains {"code": "approval_required", "role": role, "message": message} if {
	role := input.tool.approval.role
	some cause in causes
	message := sprintf("%s, so %s must approve. Send the same call again once they have.", [cause, role])
}

causes contains sprintf("%s always needs approval", [input.call.name]) if count(input.tool.approval.above) == 0

causes contains sprintf("%s %v is above %v", [name, amount(name), limit]) if {
	some name, limit in input.tool.approval.above
	amount(name) > limit
}

causes contains sprintf("%s is missing or not a number", [name]) if {
	some name, _ in input.tool.approval.above
	not amount(name)
}

amount(name) := value if {
	value := input.call.arguments[name]
	is_number(value)
}
