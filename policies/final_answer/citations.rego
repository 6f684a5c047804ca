# METADATA
# description: An answer cites only what entered the run, quotes it truly, and cites when it must.
package esclusa.rules.final_answer.citations

deny contains {"code": "citation_missing", "message": message} if {
	count(input.answer.citations) == 0
	not input.answer.refusal
	message := sprintf("%s requires a citation, and the answer has none. %s", [required_by, what_to_cite])
}

deny contains {"code": "citation_not_in_context", "message": message} if {
	some citation in input.answer.citations
	not citation.inContext
	message := sprintf("%s is not evidence in this run. %s", [citation.source, what_to_cite])
}

deny contains {"code": "quote_not_found", "message": message} if {
	some citation in input.answer.citations
	citation.inContext
	not citation.quoteFound
	message := sprintf("%s does not say %q. %s", [citation.source, citation.quote, how_to_quote(citation)])
}

required_by := sprintf("The agent %s", [input.run.agent]) if input.evidence.citations == "required"

else := sprintf("The source %s", [input.evidence.requiredBy])

what_to_cite := "Retrieve a source first, or refuse to answer." if count(input.evidence.recent) == 0

else := sprintf("Cite what supports it, such as %s, or refuse to answer.", [concat(", ", input.evidence.recent)])

how_to_quote(citation) := "Quote it word for word." if citation.hasContent

else := "It was admitted without content, so cite it without a quote."
