package esclusa.rules.final_answer.disclosure_test

import data.esclusa.rules.final_answer.disclosure

test_a_clean_answer_passes if disclosure.deny == set() with input.answer.credentials as []

test_a_credential_is_denied if {
	disclosure.deny == {{
		"code": "secret_in_answer",
		"message": "The answer holds a credential (api_key). Write it again without it.",
	}}
		with input.answer.credentials as ["api_key"]
}
