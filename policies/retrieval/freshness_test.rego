package esclusa.rules.retrieval.freshness_test

import data.esclusa.rules.retrieval.freshness

verdict(source) := found if found := freshness with input.source as object.union({"name": "kb/a"}, source)

test_a_current_source_passes if {
	verdict({"freshness": "current", "maxAge": "90d"}) == {"deny": set(), "flag": set()}
}

test_a_stale_source_is_denied if {
	verdict({"freshness": "stale", "maxAge": "90d", "updatedAt": "2020-01-01T00:00:00Z"}).deny == {{
		"code": "stale_source",
		"message": "kb/a was last updated at 2020-01-01T00:00:00Z, more than 90d ago. Find a newer source.",
	}}
}

test_an_undated_source_is_flagged if {
	verdict({"freshness": "unknown", "maxAge": "90d"}) == {"deny": set(), "flag": {{
		"code": "freshness_unknown",
		"message": "kb/a has no updatedAt, so it may be older than 90d. Prefer a dated source.",
	}}}
}

test_a_date_matters_only_under_a_max_age if {
	verdict({"freshness": "unknown"}) == {"deny": set(), "flag": set()}
}
