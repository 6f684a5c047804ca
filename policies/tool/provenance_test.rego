package esclusa.rules.tool.provenance_test

import data.esclusa.rules.tool.provenance

escalations(origin, tool) := found if {
	found := provenance.escalate with input as {
		"tool": object.union({"trustedArguments": ["to", "absent"]}, tool),
		"origins": {"to": object.union({"value": "x"}, origin), "body": {"kind": "untrusted", "value": "y", "source": "web/a"}},
	}
}

test_the_user_and_trusted_outputs_may_steer if {
	every kind in ["user", "trusted"] {
		escalations({"kind": kind}, {}) == set()
	}
}

test_untrusted_content_is_named if {
	escalations({"kind": "untrusted", "source": "web/a"}, {}) == {{
		"code": "untrusted_argument",
		"role": "reviewer",
		"message": `to holds "x", which was seen only in untrusted content (web/a). Ask the user for it, or look it up with a trusted tool; otherwise reviewer must approve this same call.`,
	}}
}

test_an_invented_value_goes_to_the_tools_own_approver if {
	escalations({"kind": "model"}, {"approval": {"role": "finance"}}) == {{
		"code": "untrusted_argument",
		"role": "finance",
		"message": `to holds "x", which neither the user nor a trusted output gave. Ask the user for it, or look it up with a trusted tool; otherwise finance must approve this same call.`,
	}}
}
