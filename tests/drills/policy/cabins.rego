# METADATA
# description: Denials that only the engine can make, so that failing open would show.
package esclusa.rules.tool.cabins

deny contains {"code": "crew_only", "message": "Book another cabin."} if {
	input.call.arguments.cabin == "cockpit"
}

deny contains {"code": "never", "message": "This search does not end."} if {
	input.call.arguments.cabin == "runaway"
	some a in numbers.range(1, 2000)
	some b in numbers.range(1, 2000)
	some c in numbers.range(1, 2000)
	(a + b) + c < 0
}
