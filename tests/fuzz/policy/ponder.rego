# METADATA
# description: Searches for longer than any limit allows.
package esclusa.rules.tool.ponder

deny contains {"code": "never", "message": "This search does not end."} if {
	input.call.name == "ponder"
	some a in numbers.range(1, 2000)
	some b in numbers.range(1, 2000)
	some c in numbers.range(1, 2000)
	(a + b) + c < 0
}
