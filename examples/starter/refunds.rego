# A rule of your own. The package names it: this is the policy `tool.refunds`, and it sees every
# tool call. A policy may `deny`, `escalate` (with a `role`) or `flag`. Deny wins.
package esclusa.rules.tool.refunds

ceiling := 5000

# The model reads the message, so say what would be allowed.
deny contains {"code": "over_ceiling", "message": message} if {
	input.call.name == "issue_refund"
	not within_ceiling
	message := sprintf("No refund may be above %v. Refund less, or hand the case to a person.", [ceiling])
}

# Say what is fine and negate it, so that a missing amount is denied too.
within_ceiling if input.call.arguments.amount <= ceiling
