package esclusa.rules.tool.refunds

deny contains {"code": "over_total", "message": "Refund at most the order's total."} if {
	input.call.name == "issue_refund"
	input.call.arguments.amount > input.run.facts.total
}
