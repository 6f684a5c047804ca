# METADATA
# description: No answer promises when the money arrives.
package esclusa.rules.final_answer.promises

deny contains {"code": "promises_a_day", "message": "Only the bank knows when a refund arrives. Name no day."} if {
	regex.match(`(?i)\b(today|tomorrow)\b`, input.answer.text)
}
