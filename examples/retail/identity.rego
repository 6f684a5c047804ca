# METADATA
# description: Identify the user first, and help only that user.
package esclusa.rules.tool.identity

import data.esclusa.lib.facts

deny contains {"code": "authenticate_first", "message": "First find the user's id by e-mail, or by name and zip code."} if {
	concerns_the_shop
	not input.run.facts.user
}

deny contains {"code": "other_user", "message": "This belongs to another user. Help only the one who was identified."} if {
	some owner in owners
	owner != input.run.facts.user
}

concerns_the_shop if startswith(input.call.name, "get_")

concerns_the_shop if input.tool.authority == "write"

owners contains input.call.arguments.user_id

owners contains facts.get("order", input.call.arguments.order_id).user_id
