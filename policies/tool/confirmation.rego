# METADATA
# description: A tool with `confirm` needs the user's yes to a message that showed its arguments.
package esclusa.rules.tool.confirmation

deny contains {"code": "confirmation_required", "message": message} if {
	is_delegated
	input.confirmation
	message := sprintf("%s needs the user's agreement, which a delegated run cannot get. Report back instead.", [input.call.name])
}

deny contains {"code": "confirmation_required", "message": message} if {
	not is_delegated
	message := sprintf(
		"%s needs the user's agreement, and %s. Tell the user what it will do%s, ask whether to go ahead, and call it again after a clear yes.",
		[input.call.name, cause, to_show],
	)
}

is_delegated if count(input.run.delegators) > 0

cause := "their last message is no clear yes to a question of yours" if {
	input.confirmation.agreed == false
} else := sprintf("the message that they agreed to did not show %s", [concat(", ", names)]) if {
	names := input.confirmation.notShown
	count(names) > 0
} else := "their last yes has already served this call" if {
	input.confirmation.used
}

default to_show := ""

to_show := sprintf(", showing %s", [concat(", ", input.confirmation.toShow)]) if {
	count(input.confirmation.toShow) > 0
}
