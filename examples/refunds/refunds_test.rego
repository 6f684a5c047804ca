package esclusa.rules.tool.refunds_test

import data.esclusa.rules.tool.refunds

messages(amount, facts) := {reason.message | some reason in reasons} if {
	reasons := refunds.deny with input as {
		"call": {"name": "issue_refund", "arguments": {"order_id": "A-1", "amount": amount}},
		"run": {"facts": facts},
	}
}

look_it_up := {"Look the order up with get_order, then refund at most its total."}

test_the_whole_total_passes if messages(80, {"order/A-1": {"total": 80}}) == set()

test_more_than_the_total_is_denied if {
	messages(81, {"order/A-1": {"total": 80}}) == {"amount 81 is above the order's total. Refund at most 80."}
}

test_another_orders_total_is_no_help if messages(1, {"order/B-7": {"total": 80}}) == look_it_up

test_a_total_that_is_no_number_is_no_help if messages(1, {"order/A-1": {"total": "80"}}) == look_it_up
