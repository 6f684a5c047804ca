package esclusa.rules.tool.approval_test

import data.esclusa.rules.tool.approval

escalations(above, arguments) := found if {
	found := approval.escalate with input as {
		"call": {"name": "refund", "arguments": arguments},
		"tool": {"approval": {"role": "finance", "above": above}},
	}
}

held(cause) := {{
	"code": "approval_required",
	"role": "finance",
	"message": concat("", [cause, ", so finance must approve. Send the same call again once they have."]),
}}

test_a_tool_without_the_setting_is_never_held if {
	approval.escalate == set() with input as {"call": {"name": "refund", "arguments": {}}, "tool": {}}
}

test_the_threshold_itself_passes if escalations({"amount": 100}, {"amount": 100}) == set()

test_above_the_threshold_is_held if {
	escalations({"amount": 100}, {"amount": 100.01}) == held("amount 100.01 is above 100")
}

test_no_threshold_always_holds if escalations({}, {}) == held("refund always needs approval")

test_what_cannot_be_compared_is_held if {
	every arguments in [{}, {"amount": "5"}, {"amount": null}, {"amount": false}] {
		escalations({"amount": 100}, arguments) == held("amount is missing or not a number")
	}
}
