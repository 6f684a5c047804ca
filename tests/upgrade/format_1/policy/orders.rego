package esclusa.rules.result.orders

remember[input.call.arguments.order_id] := true if {
	input.call.name == "get_order"
	input.result.status == "success"
}
