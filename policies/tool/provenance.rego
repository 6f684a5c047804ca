# METADATA
# description: A trusted argument must come from the user or a trusted output, or a person decides.
package esclusa.rules.tool.provenance

escalate contains {"code": "untrusted_argument", "role": role, "message": message} if {
	some name in input.tool.trustedArguments
	origin := input.origins[name]
	not origin.kind in {"user", "trusted"}
	message := sprintf(
		"%s holds %q, which %s. Ask the user for it, or look it up with a trusted tool; otherwise %s must approve this same call.",
		[name, origin.value, history(origin), role],
	)
}

default role := "reviewer"

role := input.tool.approval.role

history(origin) := sprintf("was seen only in untrusted content (%s)", [origin.source]) if origin.kind == "untrusted"

else := "neither the user nor a trusted output gave"
