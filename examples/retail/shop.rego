# METADATA
# description: What the shop has told this run. A write returns the order, so it stays up to date.
package esclusa.rules.result.shop

import data.esclusa.lib.facts

output := input.result.output if input.result.status == "success"

# The first user to be identified is the conversation's user for good.
remember["user"] := output if {
	startswith(input.call.name, "find_user_id_")
	not input.run.facts.user
}

remember["payment_methods"] := output.payment_methods if output.user_id == input.run.facts.user

remember[facts.key("order", output.order_id)] := object.filter(output, ["user_id", "status", "items", "payment_history"])

remember[facts.key("product", output.product_id)] := {id: variant.price |
	some id, variant in output.variants
	variant.available
}
