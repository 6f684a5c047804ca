package esclusa.rules.tool.permission_test

import data.esclusa.rules.tool.permission

messages(call, tool) := {reason.message |
	some reason in permission.deny with input as {
		"run": {"agent": "support", "roles": ["support"]},
		"call": object.union({"name": "ticket"}, call),
		"tool": object.union({"granted": true, "roles": []}, tool),
	}
	reason.code == "not_permitted"
}

operations := {"by": "action", "listed": ["get", "delete"]}

test_a_granted_tool_passes if messages({}, {"roles": ["support"]}) == set()

test_a_tool_must_be_granted if {
	messages({}, {"granted": false}) == {"The agent support may not call ticket. Use another tool, or tell the user."}
}

test_an_operation_must_be_granted if {
	messages({"operation": "delete"}, {"granted": false, "operations": operations}) == {"The agent support may not call ticket.delete. Use another tool, or tell the user."}
}

test_an_unlisted_operation_is_denied if {
	messages({}, {"operations": operations}) == {`ticket has no such operation. Set action to one of ["get", "delete"].`}
}

test_a_tool_may_need_a_role if {
	messages({}, {"roles": ["lead"]}) == {`ticket needs one of the roles ["lead"], and this run has ["support"]. Tell the user that they lack access.`}
}
