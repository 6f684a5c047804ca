package esclusa.rules.tool.cancellations

deny contains {"code": "order_unseen", "message": "Look the order up first."} if {
	input.call.name == "cancel_order"
	not input.run.facts[input.call.arguments.order_id]
}
