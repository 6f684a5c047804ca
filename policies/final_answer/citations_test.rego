package esclusa.rules.final_answer.citations_test

import data.esclusa.rules.final_answer.citations

denials(answer, evidence) := found if {
	found := citations.deny with input as {
		"run": {"agent": "support"},
		"answer": object.union({"refusal": false, "citations": []}, answer),
		"evidence": object.union({"citations": "optional", "recent": []}, evidence),
	}
}

citing(citation) := {"citations": [object.union(
	{"source": "kb/a", "inContext": true, "hasContent": true, "quoteFound": true},
	citation,
)]}

test_citations_are_optional_by_default if denials({}, {}) == set()

test_a_true_citation_passes if denials(citing({}), {"citations": "required"}) == set()

test_a_refusal_needs_no_citation if denials({"refusal": true}, {"citations": "required"}) == set()

test_the_agent_may_require_a_citation if {
	denials({}, {"citations": "required"}) == {{
		"code": "citation_missing",
		"message": "The agent support requires a citation, and the answer has none. Retrieve a source first, or refuse to answer.",
	}}
}

test_an_admitted_source_may_require_a_citation if {
	denials({}, {"requiredBy": "kb/a", "recent": ["kb/a"]}) == {{
		"code": "citation_missing",
		"message": "The source kb/a requires a citation, and the answer has none. Cite what supports it, such as kb/a, or refuse to answer.",
	}}
}

test_an_invented_source_is_denied if {
	denials(citing({"inContext": false}), {}) == {{
		"code": "citation_not_in_context",
		"message": "kb/a is not evidence in this run. Retrieve a source first, or refuse to answer.",
	}}
}

test_an_invented_quote_is_denied if {
	denials(citing({"quote": "free", "quoteFound": false}), {}) == {{
		"code": "quote_not_found",
		"message": `kb/a does not say "free". Quote it word for word.`,
	}}
}

test_a_source_without_content_cannot_be_quoted if {
	denials(citing({"quote": "free", "quoteFound": false, "hasContent": false}), {}) == {{
		"code": "quote_not_found",
		"message": `kb/a does not say "free". It was admitted without content, so cite it without a quote.`,
	}}
}
