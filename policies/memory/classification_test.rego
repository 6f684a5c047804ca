package esclusa.rules.memory.classification_test

import data.esclusa.rules.memory.classification

findings(memory) := found if {
	write := object.union({"kind": "note", "consent": false, "handling": [], "sources": [], "understated": false, "fromUser": false}, memory)
	found := (classification.deny | classification.escalate) | classification.flag with input as {"memory": write, "run": {"seen": {"untrusted": true}}}
}

codes(memory) := {finding.code | some finding in findings(memory)}

holding(privacy, rule) := {"handling": [object.union({"privacy": privacy, "types": ["x"]}, rule)]}

test_personal_data_is_kept if findings(holding("personal", {})) == set()

test_no_consent_lets_a_secret_in if {
	findings(object.union(holding("secret", {}), {"consent": true})) == {{
		"code": "secret_in_memory",
		"message": "Credentials are never kept, and this holds: x. Write it again without them.",
	}}
}

test_sensitive_data_needs_consent if {
	findings(holding("sensitive", {})) == {{
		"code": "consent_required",
		"message": "Sensitive data needs the user's consent, and this holds: x. Leave it out, or ask first.",
	}}
	findings(object.union(holding("sensitive", {}), {"consent": true})) == set()
}

test_the_manifest_overrides_the_default if {
	codes(holding("sensitive", {"action": "allow"})) == set()
	codes(holding("secret", {"action": "redact"})) == {"redacted"}
	codes(holding("personal", {"action": "deny"})) == {"not_permitted"}
	findings(holding("sensitive", {"action": "escalate", "role": "privacy"})) == {{
		"code": "approval_required",
		"role": "privacy",
		"message": "It holds: x, so privacy must approve. Send the same write again once they have.",
	}}
}

test_an_untrusted_source_waits_for_a_reviewer if {
	findings({"sources": [{"name": "user", "trusted": true}, {"name": "web/a", "trusted": false}]}) == {{
		"code": "untrusted_source",
		"role": "reviewer",
		"message": "It rests on web/a, which is not trusted, so reviewer must approve. Send the same write again once they have.",
	}}
}

test_after_untrusted_content_only_the_user_gives_instructions if {
	codes({"kind": "instruction"}) == {"untrusted_source"}
	codes({"kind": "instruction", "fromUser": true}) == set()
}

test_a_raised_class_is_flagged if {
	findings({"understated": true, "privacy": "personal"}) == {{
		"code": "classification_raised",
		"message": "It is kept as personal, of the kind note.",
	}}
}
