# Run these with `opa test .` in this directory.
package esclusa.rules.tool.refunds_test

import data.esclusa.rules.tool.refunds

codes(name, arguments) := {reason.code | some reason in reasons} if {
	reasons := refunds.deny with input as {"call": {"name": name, "arguments": arguments}}
}

test_the_ceiling_itself_passes if codes("issue_refund", {"amount": 5000}) == set()

test_above_the_ceiling_is_denied if codes("issue_refund", {"amount": 5001}) == {"over_ceiling"}

test_a_missing_amount_is_denied if codes("issue_refund", {}) == {"over_ceiling"}

test_other_tools_are_left_alone if codes("get_order", {}) == set()
