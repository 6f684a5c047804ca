# METADATA
# description: A source must be granted to the agent, open to the run's roles, and the tenant's own.
package esclusa.rules.retrieval.access

import data.esclusa.lib.roles

deny contains {"code": "not_permitted", "message": message} if {
	not input.source.granted
	message := sprintf("The agent %s may not read %s. Use another source.", [input.run.agent, input.source.name])
}

deny contains {"code": "not_permitted", "message": message} if {
	not roles.satisfied(input.source.roles, input.run.roles)
	message := roles.shortfall(input.source.name, input.source.roles, input.run.roles)
}

deny contains {"code": "tenant_mismatch", "message": message} if {
	not within_tenant
	message := sprintf(
		"%s does not carry this run's tenantId, %s. Leave it out, and use only this tenant's sources.",
		[input.source.name, input.run.tenantId],
	)
}

within_tenant if input.source.shared

within_tenant if input.source.tenantId == input.run.tenantId
