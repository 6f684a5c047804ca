# METADATA
# description: An answer names no voucher code, and one that promises something needs a reviewer.
package esclusa.rules.final_answer.wording

deny contains {"code": "voucher", "message": "Leave the code out."} if contains(input.answer.text, "VOUCHER")

escalate contains {"code": "promise", "message": "A promise needs review.", "role": "reviewer"} if {
	contains(input.answer.text, "promise")
}
