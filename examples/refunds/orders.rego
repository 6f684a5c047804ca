# METADATA
# description: Each order that the run looks up is remembered, for later rules to read.
package esclusa.rules.result.orders

remember[sprintf("order/%s", [input.call.arguments.order_id])] := input.result.output if {
	input.call.name == "get_order"
	input.result.status == "success"
}
