# METADATA
# description: No single refund is above the order's total, as the shop reported it in this run.
package esclusa.rules.tool.refunds

deny contains {"code": "over_total", "message": message} if {
	input.call.name == "issue_refund"
	not within_total
}

within_total if input.call.arguments.amount <= total

total := order.total if {
	order := input.run.facts[sprintf("order/%s", [input.call.arguments.order_id])]
	is_number(order.total) # in Rego every number is less than any string
}

default message := "Look the order up with get_order, then refund at most its total."

message := sprintf("amount %v is above the order's total. Refund at most %v.", [input.call.arguments.amount, total])
