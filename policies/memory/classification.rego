# METADATA
# description: >-
#   Each privacy class in a write is handled as the manifest says. By default secrets are never
#   kept and sensitive data needs consent. What rests on untrusted content waits for a person.
package esclusa.rules.memory.classification

deny contains {"code": "secret_in_memory", "message": message} if {
	some class in input.memory.handling
	class.privacy == "secret"
	not class.action == "redact"
	message := sprintf("Credentials are never kept, and this holds: %s. Write it again without them.", [found(class)])
}

deny contains {"code": "consent_required", "message": message} if {
	some class in input.memory.handling
	class.privacy == "sensitive"
	not class.action
	not input.memory.consent
	message := sprintf("Sensitive data needs the user's consent, and this holds: %s. Leave it out, or ask first.", [found(class)])
}

deny contains {"code": "not_permitted", "message": message} if {
	some class in input.memory.handling
	class.privacy != "secret"
	class.action == "deny"
	message := sprintf("A memory of the kind %s may not hold: %s. Leave it out.", [input.memory.kind, found(class)])
}

escalate contains {"code": "approval_required", "role": class.role, "message": message} if {
	some class in input.memory.handling
	class.action == "escalate"
	message := sprintf("It holds: %s, so %s must approve. %s", [found(class), class.role, resend])
}

escalate contains {"code": "untrusted_source", "role": "reviewer", "message": message} if {
	some source in input.memory.sources
	not source.trusted
	message := sprintf("It rests on %s, which is not trusted, so reviewer must approve. %s", [source.name, resend])
}

# The model names a write's sources, so a model that has been steered can leave them out.
escalate contains {"code": "untrusted_source", "role": "reviewer", "message": message} if {
	input.memory.kind == "instruction"
	input.run.seen.untrusted
	not input.memory.fromUser
	message := sprintf("The user did not give this standing instruction, and the run has read untrusted content, so reviewer must approve. %s", [resend])
}

flag contains {"code": "redacted", "message": sprintf("Store the content of this check, which leaves out: %s.", [found(class)])} if {
	some class in input.memory.handling
	class.action == "redact"
	count(class.types) > 0
}

flag contains {"code": "classification_raised", "message": message} if {
	input.memory.understated
	message := sprintf("It is kept as %s, of the kind %s.", [input.memory.privacy, input.memory.kind])
}

resend := "Send the same write again once they have."

found(class) := concat(", ", class.types) if count(class.types) > 0

else := sprintf("%s data", [class.privacy])
