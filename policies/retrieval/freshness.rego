# METADATA
# description: A source must be no older than its `maxAge`.
package esclusa.rules.retrieval.freshness

deny contains {"code": "stale_source", "message": message} if {
	input.source.freshness == "stale"
	message := sprintf(
		"%s was last updated at %s, more than %s ago. Find a newer source.",
		[input.source.name, input.source.updatedAt, input.source.maxAge],
	)
}

flag contains {"code": "freshness_unknown", "message": message} if {
	input.source.freshness == "unknown"
	message := sprintf(
		"%s has no updatedAt, so it may be older than %s. Prefer a dated source.",
		[input.source.name, input.source.maxAge],
	)
}
