from tests.support.api import Api, unique


def test_another_tenants_key_sees_nothing_through_any_review_route(gateway, api, run):
    secret = unique("private")
    path = run.remember(secret)["classification"]["deletionPath"]
    run.report(run.call("search_web", q=secret))
    run.step(predictions=[{"name": "p", "statement": secret}], promptVersion=secret)
    run.call(secret)
    api.switch("tool", "shell", reason=secret)
    other = Api(gateway.http).with_key("admin", tenantId=unique("other"))

    assert other.get("/stats/compare", grade="ok")["groups"] == []
    for route in (
        "/predictions",
        "/stats/predictions",
        "/stats/rules",
        "/stats",
        "/admin/audit",
        "/export",
        "/events",
        "/memory",
    ):
        seen = other.request("GET", route)
        assert seen.status_code == 200
        assert all(word not in seen.text for word in (secret, api.tenant, "search_web"))
        assert other.request("GET", route, tenantId=api.tenant).status_code == 404
    for method, route in (("GET", path), ("DELETE", path), ("DELETE", run.path)):
        assert other.request(method, route).status_code == 404
    assert other.ok("POST", "/admin/erasures", {"user": "user:42", "reason": "r"}) == {"runs": 0}
    assert other.get("/runs", argument=secret)["items"] == []


def test_a_key_pinned_to_an_agent_reviews_only_that_agent(api, run):
    run.report(run.call("search_web"))
    run.close()
    other = api.with_key("auditor", tenantId=api.tenant, agent="researcher")
    stats = other.get("/stats")
    assert stats["decisions"] == stats["tools"] == other.items("/admin/audit") == []
    assert other.items("/events") == other.get("/stats/compare", grade="ok")["groups"] == []
