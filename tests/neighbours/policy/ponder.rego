# METADATA
# description: Takes as long as the call asks it to, and denies nothing.
package esclusa.rules.tool.ponder

deny contains {"code": "never", "message": "A product is never text."} if {
	input.call.name == "ponder"
	some a in numbers.range(1, input.call.arguments.rounds)
	some b in numbers.range(1, 100)
	a * b == input.call.arguments.topic # a new one each time, so that no answer can be reused
}
