# METADATA
# description: Each claim must be supported by the sources that it cites.
package esclusa.rules.final_answer.claims

deny contains finding if {
	input.evidence.claims == "strict"
	some finding in unsupported
}

flag contains finding if {
	input.evidence.claims == "flag"
	some finding in unsupported
}

unsupported contains {"code": "claim_unsupported", "message": message} if {
	some claim in input.answer.claims
	not claim.supported
	message := sprintf(
		"%s does not support %q in the claim %q. Say only what it says, or cite a source that does.",
		[concat(" with ", claim.sources), concat(", ", claim.unsupported), claim.text],
	)
}
