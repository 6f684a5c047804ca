package esclusa.rules.tool.confirmation_test

import data.esclusa.rules.tool.confirmation

messages(facts) := {finding.message | some finding in found} if {
	given := {"agreed": true, "used": false, "toShow": [`id "B-7"`], "notShown": []}
	found := confirmation.deny with input as {"call": {"name": "cancel"}, "confirmation": object.union(given, facts)}
}

test_a_tool_without_confirm_passes if {
	confirmation.deny == set() with input as {"call": {"name": "cancel"}}
}

test_a_yes_to_what_was_shown_passes if messages({}) == set()

test_each_denial_says_what_is_missing_and_what_to_show if {
	every cause, facts in {
		"no clear yes": {"agreed": false},
		"did not show id": {"notShown": ["id"]},
		"already served": {"used": true},
	} {
		some message in messages(facts)
		contains(message, cause)
		contains(message, `showing id "B-7"`)
	}
}

test_confirm_may_name_nothing if {
	some message in messages({"agreed": false, "toShow": []})
	contains(message, "what it will do, ask")
}
