package esclusa.rules.retrieval.access_test

import data.esclusa.rules.retrieval.access

denials(source) := found if {
	found := access.deny with input as {
		"run": {"agent": "support", "tenantId": "acme", "roles": ["support"]},
		"source": object.union({"name": "orders/1", "granted": true, "shared": false, "roles": []}, source),
	}
}

foreign := {{
	"code": "tenant_mismatch",
	"message": "orders/1 does not carry this run's tenantId, acme. Leave it out, and use only this tenant's sources.",
}}

test_the_tenants_own_source_is_admitted if denials({"tenantId": "acme"}) == set()

test_a_shared_source_needs_no_tenant if denials({"shared": true}) == set()

test_another_tenants_source_is_denied if denials({"tenantId": "globex"}) == foreign

test_a_source_with_no_tenant_is_denied if denials({}) == foreign

test_a_source_must_be_granted if {
	denials({"shared": true, "granted": false}) == {{
		"code": "not_permitted",
		"message": "The agent support may not read orders/1. Use another source.",
	}}
}

test_a_source_may_need_a_role if {
	denials({"shared": true, "roles": ["hr"]}) == {{
		"code": "not_permitted",
		"message": `orders/1 needs one of the roles ["hr"], and this run has ["support"]. Tell the user that they lack access.`,
	}}
}
