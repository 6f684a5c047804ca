package esclusa.rules.tool.schema_test

import data.esclusa.rules.tool.schema

test_valid_arguments_pass if schema.deny == set() with input as {"call": {"name": "pay"}, "schemaErrors": []}

test_each_error_is_a_reason if {
	schema.deny == {
		{"code": "invalid_arguments", "message": "Correct the arguments of pay and call it again: a"},
		{"code": "invalid_arguments", "message": "Correct the arguments of pay and call it again: b"},
	}
		with input as {"call": {"name": "pay"}, "schemaErrors": ["a", "b"]}
}
