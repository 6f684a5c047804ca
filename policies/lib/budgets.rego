# METADATA
# description: Words for a budget that has no room. The gateway does the sums, exactly.
package esclusa.lib.budgets

exceeded(overrun) := {
	"code": "budget_exceeded",
	"message": sprintf(
		"The %s budget of %v per %s has %v left%s. %s",
		[overrun.counter, overrun.limit, overrun.per, overrun.left, _need(overrun), _advice(overrun)],
	),
}

_need(overrun) := sprintf(", and this needs %v", [overrun.requested]) if overrun.requested > 0

else := ""

_advice(overrun) := sprintf("It resets at %s; until then stay within it.", [overrun.resetsAt]) if overrun.resetsAt

else := "It does not reset; stay within it, or finish with what you have."
