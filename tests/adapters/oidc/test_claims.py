import pytest

from control_plane.adapters.oidc.claims import Claims, Rule, granted

VERIFIED = {"email": "Ana@Acme.test", "email_verified": True}


def grant(rules, **claims):
    found = granted([Rule.model_validate(rule) for rule in rules], Claims({"sub": "u1"} | claims))
    return found and (found.role, found.tenant_id, found.approver_roles)


@pytest.mark.parametrize(
    ("when", "claims", "fits"),
    [
        ({"groups": "finance"}, {"groups": ["sales", "finance"]}, True),
        ({"groups": "finance"}, {"groups": "finance"}, True),
        ({"groups": "finance"}, {"groups": "former finance"}, False),
        ({"groups": "finance"}, {"groups": [["finance"], {"finance": 1}, None]}, False),
        ({"groups": "finance"}, {}, False),
        ({"groups": ["a", "b"]}, {"groups": ["b"]}, True),
        ({"groups": "a", "hd": "acme.test"}, {"groups": ["a"]}, False),
        ({"realm_access.roles": "a"}, {"realm_access": {"roles": ["a"]}}, True),
        ({"access.app.v2.roles": "a"}, {"access": {"app.v2": {"roles": ["a"]}}}, True),
        ({"https://acme.test/roles": "a"}, {"https://acme.test/roles": ["a"]}, True),
        ({"scope": "audit"}, {"scope": "openid audit"}, True),
        ({"staff": True, "level": 3}, {"staff": True, "level": "3"}, True),
        ({"email": "ANA@acme.test"}, VERIFIED, True),
        ({"email": "ana@acme.test"}, VERIFIED | {"email_verified": "false"}, False),
        ({"email": "ana@acme.test"}, {"email": "ana@acme.test"}, False),
    ],
)
def test_a_rule_fits_when_each_claim_holds_one_of_its_values(when, claims, fits):
    assert bool(grant([{"when": when, "role": "auditor"}], **claims)) is fits


def test_the_first_rule_gives_the_role_and_no_narrower_one_adds_approver_roles():
    rules = [
        {"when": {"groups": "ops"}, "role": "admin"},
        {"when": {"groups": "f"}, "role": "approver", "tenantId": "acme", "approverRoles": ["f"]},
        {"when": {"groups": "g"}, "role": "approver", "tenantId": "beta", "approverRoles": ["g"]},
        {"when": {"groups": "legal"}, "role": "approver", "approverRoles": ["legal"]},
    ]
    assert grant(rules, groups=["legal", "f", "ops"]) == ("admin", None, ["legal"])
    assert grant(rules, groups=["legal", "g", "f"]) == ("approver", "acme", ["f", "legal"])


@pytest.mark.parametrize("org", [None, "", [], ["acme", "beta"], {"id": "acme"}])
def test_a_claim_that_names_no_single_tenant_never_means_every_tenant(org):
    rules = [{"when": {"sub": "u1"}, "role": "auditor", "tenantClaim": "org"}]
    assert grant(rules, org="acme") == ("auditor", "acme", [])
    assert grant(rules, org=org) is None


def test_an_unverified_address_is_an_alias_but_never_the_name():
    known = {"sub": "u1", "preferred_username": "ana"} | VERIFIED
    assert Claims(known).name == "ana@acme.test"
    unverified = Claims(known | {"email_verified": False})
    assert (unverified.name, unverified.aliases) == ("ana", ["u1", "Ana@Acme.test", "ana"])
    assert Claims({"sub": "u1"}).name == "u1"
