# METADATA
# description: Takes some milliseconds and denies nothing, so that racing steps really overlap.
package esclusa.rules.tool.slow

deny contains {"code": "never", "message": "No number here is negative."} if {
	some n in numbers.range(1, 4000)
	n < 0
}
