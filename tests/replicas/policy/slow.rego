# METADATA
# description: Takes some milliseconds and denies nothing, so that racing steps really overlap.
package esclusa.rules.tool.slow

deny contains {"code": "never", "message": "No number here is negative."} if {
	# It reads what differs at every step, so no earlier answer can stand in for it.
	some n in numbers.range(count(input.run.id) + input.run.step, 4000)
	n < 0
}
