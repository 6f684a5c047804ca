package esclusa.rules.tool.budget_test

import data.esclusa.lib.budgets
import data.esclusa.rules.tool.budget

test_room_is_no_objection if budget.deny == set() with input.overruns as []

test_an_overrun_is_denied if {
	overrun := {"counter": "tokens", "per": "run", "limit": 5, "left": 0, "requested": 0}
	budget.deny == {budgets.exceeded(overrun)} with input.overruns as [overrun]
}
