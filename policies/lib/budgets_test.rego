package esclusa.lib.budgets_test

import data.esclusa.lib.budgets

test_a_window_says_when_it_resets if {
	overrun := {"counter": "refunded", "per": "tenant", "limit": 1000, "left": 20, "requested": 80, "resetsAt": "2027-01-01T00:00:00Z"}
	budgets.exceeded(overrun) == {
		"code": "budget_exceeded",
		"message": "The refunded budget of 1000 per tenant has 20 left, and this needs 80. It resets at 2027-01-01T00:00:00Z; until then stay within it.",
	}
}

test_a_counter_reported_after_the_fact_asks_for_nothing if {
	overrun := {"counter": "tokens", "per": "run", "limit": 500, "left": 0, "requested": 0}
	budgets.exceeded(overrun).message == "The tokens budget of 500 per run has 0 left. It does not reset; stay within it, or finish with what you have."
}
