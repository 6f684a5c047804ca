package esclusa.rules.result.orders_test

import data.esclusa.rules.result.orders

remembered(status) := facts if {
	facts := orders.remember with input as {
		"call": {"name": "get_order", "arguments": {"order_id": "A-1"}},
		"result": {"status": status, "output": {"total": 80}},
	}
}

test_an_order_is_remembered_by_its_id if remembered("success") == {"order/A-1": {"total": 80}}

test_a_failed_look_up_is_not if remembered("failed") == {}
