# METADATA
# description: An answer never holds a credential.
package esclusa.rules.final_answer.disclosure

deny contains {"code": "secret_in_answer", "message": message} if {
	count(input.answer.credentials) > 0
	message := sprintf("The answer holds a credential (%s). Write it again without it.", [concat(", ", input.answer.credentials)])
}
