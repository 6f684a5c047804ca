package esclusa.rules.final_answer.wording

deny contains {"code": "voucher", "message": sprintf("Leave the code out of %q.", [input.answer.text])} if {
	contains(input.answer.text, "VOUCHER")
}

escalate contains {"code": "promise", "message": "A promise needs review.", "role": "finance"} if {
	contains(input.answer.text, "promise")
}
