package esclusa.rules.memory.classification_test

import data.esclusa.rules.memory.classification

objections(memory) := found if {
	write := object.union({"privacy": "internal", "consent": false, "findings": [], "sources": []}, memory)
	found := classification.deny | classification.escalate with input.memory as write
}

card := {"privacy": "sensitive", "findings": [{"type": "card"}]}

test_personal_data_is_kept if objections({"privacy": "personal", "findings": [{"type": "email"}]}) == set()

test_no_consent_lets_a_secret_in if {
	objections({"privacy": "secret", "consent": true, "findings": [{"type": "api_key"}]}) == {{
		"code": "secret_in_memory",
		"message": "Credentials are never kept, and this holds: api_key. Write it again without them.",
	}}
}

test_sensitive_data_needs_consent if {
	objections(card) == {{
		"code": "consent_required",
		"message": "Sensitive data needs the user's consent, and this holds: card. Leave it out, or ask first.",
	}}
	objections(object.union(card, {"consent": true})) == set()
}

test_an_untrusted_source_waits_for_a_reviewer if {
	objections({"sources": [{"name": "user", "trusted": true}, {"name": "web/a", "trusted": false}]}) == {{
		"code": "untrusted_source",
		"role": "reviewer",
		"message": "It rests on web/a, which is not trusted, so reviewer must approve. Send the same write again once they have.",
	}}
}
