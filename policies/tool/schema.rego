# METADATA
# description: Arguments must fit the tool's `inputSchema`. A failure here ends the check.
package esclusa.rules.tool.schema

deny contains {"code": "invalid_arguments", "message": message} if {
	some error in input.schemaErrors
	message := sprintf("Correct the arguments of %s and call it again: %s", [input.call.name, error])
}
