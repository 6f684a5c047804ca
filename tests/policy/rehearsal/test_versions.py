import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.api import Api
from tests.support.processes import Served, eventually


def active(api):
    return api.get("/readyz")["policyVersion"]


def files_of(directory):
    return {file.name: file.read_text() for file in directory.iterdir()}


def test_publish_diff_activate_and_roll_back(api, esclusa, candidate):
    first, stricter = active(api), candidate("{amount: 100}", "{amount: 7}")
    assert "+    approval: {above: {amount: 7}" in esclusa("policy", "diff", stricter)
    second = esclusa("policy", "publish", stricter, "--no-activate", "--json")["version"]
    assert active(api) == first
    assert "{amount: 7}" in api.get(f"/admin/policies/{second}/diff")["diff"]

    esclusa("policy", "activate", second[7:19], "--reason", "Fraud wave.")
    assert api.run().call("issue_refund", amount=8)["decision"] == "escalate"
    third = esclusa("policy", "publish", candidate("90d", "80d"), "--json")["version"]
    listed = esclusa("policy", "list", "--json")["items"]
    assert [each["version"] for each in listed if each["active"]] == [third]

    assert [esclusa("policy", "rollback", "--json")["version"] for _ in range(2)] == [second, first]
    assert "none to go back to" in esclusa("policy", "rollback", exits=1)
    reasons = [act["reason"] for act in api.get("/admin/audit", type="policy.activated")["items"]]
    assert "Fraud wave." in reasons


def test_the_gateway_itself_refuses_a_directory_whose_tests_fail(api, candidate):
    before = api.get("/admin/policies")
    story = "scenarios: [{name: n, steps: [{send: {agent: nobody}, expect: {decision: allow}}]}]"
    for name, text in {
        "a.scenario.yaml": story,
        "a_test.rego": "package a_test\ntest_it if 1 == 2\n",
        "../a.rego": "package esclusa.rules.tool.a\ndeny contains input.call.nme\n",
        "notes.txt": "",
    }.items():
        body = {"files": files_of(candidate("90d", "70d")) | {name: text}}
        response = api.request("POST", "/admin/policies", body)
        assert (response.status_code, response.json()["mistakes"][0]["file"]) == (422, name)
    assert api.get("/admin/policies") == before


def test_a_pinned_key_neither_reads_nor_changes_the_policy(api, candidate):
    pinned = api.with_key("admin", tenantId=api.tenant)
    assert pinned.request("POST", "/admin/policies", {"files": {}}).status_code == 403
    for method, path in (("POST", "/rollback"), ("POST", "/active/activate"), ("GET", "/active")):
        assert pinned.request(method, f"/admin/policies{path}").status_code == 403


def test_under_load_no_request_fails_or_is_judged_by_a_version_that_was_replaced(
    served, api, candidate
):
    stop, answered, eras = threading.Event(), [], []

    def load(gateway):
        while not stop.is_set() and len(answered) < 20_000:
            sent = time.monotonic()
            reply = Api(gateway.http).run().step(toolCalls=[{"name": "search_web"}])
            answered.append((sent, time.monotonic(), reply["decision"], reply["policyVersion"]))

    def era(version):
        """From when the change returned until the next one is asked for."""
        began = time.monotonic()
        eventually(lambda: sum(sent > began for sent, *_ in list(answered)) >= 30)
        eras.append((began, time.monotonic(), version))

    with Served(served.database) as other, ThreadPoolExecutor(6) as threads:
        clients = [threads.submit(load, gateway) for gateway in [served, other] * 3]
        try:
            for days in ("60d", "50d"):
                body = {"files": files_of(candidate("90d", days))}
                era(api.ok("POST", "/admin/policies", body)["version"])
                era(other.api.ok("POST", "/admin/policies/rollback")["version"])
        finally:
            stop.set()
        for client in clients:
            client.result()
        eventually(lambda: len(served.opa_processes()) == len(other.opa_processes()) == 1)

    assert {decision for _, _, decision, _ in answered} == {"allow"}
    for began, ended, version in eras:
        assert {v for sent, done, _, v in answered if began < sent and done <= ended} == {version}


def test_reload_follows_edits_and_keeps_the_last_good_version(sqlite, candidate):
    directory = candidate()
    manifest = directory / "esclusa.yaml"
    original = manifest.read_text()
    with Served(sqlite, directory, options=["--reload"]) as gateway:
        api = gateway.api
        first = active(api)
        manifest.write_text(original.replace("90d", "10d"))
        second = eventually(lambda: (now := active(api)) != first and now)

        manifest.write_text(original.replace("approval:", "aproval:"))
        eventually(lambda: "Did you mean approval?" in gateway.output)
        assert active(api) == second

        manifest.write_text(original)
        eventually(lambda: active(api) == first)
