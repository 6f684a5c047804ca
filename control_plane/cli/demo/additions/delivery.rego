# METADATA
# description: Finance looks at the refund of an order that is still on its way.
package esclusa.rules.tool.delivery

escalate contains {"code": "in_transit", "role": "finance", "message": "The order is still on its way, so finance must approve."} if {
	input.call.name == "issue_refund"
	input.run.facts[sprintf("order/%s", [input.call.arguments.order_id])].status == "in_transit"
}
