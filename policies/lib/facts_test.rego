package esclusa.lib.facts_test

import data.esclusa.lib.facts

remembered := {facts.key("order", "A/1"): {"total": 80}, facts.key("order", 2): {"total": 5}, "orders": []}

test_a_fact_is_read_back if facts.get("order", "A/1") == {"total": 80} with input.run.facts as remembered

test_a_missing_fact_is_undefined if not facts.get("order", "B") with input.run.facts as remembered

test_a_kind_is_listed_by_id if {
	facts.of_kind("order") == {"A/1": {"total": 80}, "2": {"total": 5}} with input.run.facts as remembered
}
