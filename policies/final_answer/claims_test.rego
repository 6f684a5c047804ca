package esclusa.rules.final_answer.claims_test

import data.esclusa.rules.final_answer.claims

verdict(setting) := found if {
	found := [claims.deny, claims.flag] with input as {
		"evidence": {"claims": setting},
		"answer": {"claims": [
			{"text": "It is free.", "sources": ["kb/a"], "supported": true, "unsupported": []},
			{"text": "It takes 60 days.", "sources": ["kb/a"], "supported": false, "unsupported": ["60"]},
		]},
	}
}

finding := {
	"code": "claim_unsupported",
	"message": `kb/a does not support "60" in the claim "It takes 60 days.". Say only what it says, or cite a source that does.`,
}

test_strict_denies if verdict("strict") == [{finding}, set()]

test_the_default_only_flags if verdict("flag") == [set(), {finding}]

test_off_says_nothing if verdict("off") == [set(), set()]
