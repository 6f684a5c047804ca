# METADATA
# description: Money moves only through the user's own payment methods.
package esclusa.rules.tool.payments

import data.esclusa.lib.facts

chosen := input.call.arguments.payment_method_id

order := facts.get("order", input.call.arguments.order_id)

method := input.run.facts.payment_methods[chosen]

deny contains {"code": "payment_not_in_profile", "message": "Look the user's details up, and use one of their payment methods."} if {
	chosen
	not method
	not paid_this_order
}

deny contains {"code": "refund_method", "message": "Refund to the original payment method, or to one of the user's gift cards."} if {
	input.call.name == "return_delivered_order_items"
	order
	not paid_this_order
	not method.source == "gift_card"
}

deny contains {"code": "same_payment", "message": "Choose another payment method than the one that paid."} if {
	input.call.name == "modify_pending_order_payment"
	order.payment_history[0].payment_method_id == chosen
}

# A gift card's balance is left to the shop: it changes with writes whose results do not show it.
paid_this_order if {
	some payment in order.payment_history
	payment.payment_method_id == chosen
}
