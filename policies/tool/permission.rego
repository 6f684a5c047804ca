# METADATA
# description: A tool must be granted to the agent and open to the run's roles, operation by operation.
package esclusa.rules.tool.permission

import data.esclusa.lib.roles

deny contains {"code": "not_permitted", "message": message} if {
	not operation_listed
	message := sprintf(
		"%s has no such operation. Set %s to one of %v.",
		[input.call.name, input.tool.operations.by, input.tool.operations.listed],
	)
}

deny contains {"code": "not_permitted", "message": message} if {
	operation_listed
	not input.tool.granted
	message := sprintf("The agent %s may not call %s. Use another tool, or tell the user.", [input.run.agent, name])
}

deny contains {"code": "not_permitted", "message": message} if {
	not roles.satisfied(input.tool.roles, input.run.roles)
	message := roles.shortfall(name, input.tool.roles, input.run.roles)
}

operation_listed if not input.tool.operations

operation_listed if input.call.operation

name := concat(".", [input.call.name, input.call.operation]) if input.call.operation

else := input.call.name
