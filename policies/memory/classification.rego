# METADATA
# description: >-
#   Secrets are never kept, sensitive data needs consent, and what rests on an untrusted source
#   waits for a person.
package esclusa.rules.memory.classification

deny contains {"code": "secret_in_memory", "message": message} if {
	input.memory.privacy == "secret"
	message := sprintf("Credentials are never kept, and this holds: %s. Write it again without them.", [found])
}

deny contains {"code": "consent_required", "message": message} if {
	input.memory.privacy == "sensitive"
	not input.memory.consent
	message := sprintf("Sensitive data needs the user's consent, and this holds: %s. Leave it out, or ask first.", [found])
}

escalate contains {"code": "untrusted_source", "role": "reviewer", "message": message} if {
	some source in input.memory.sources
	not source.trusted
	message := sprintf(
		"It rests on %s, which is not trusted, so reviewer must approve. Send the same write again once they have.",
		[source.name],
	)
}

found := concat(", ", {finding.type | some finding in input.memory.findings})
