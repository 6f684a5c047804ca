import json

import pytest

from control_plane.domain.prompts import Release
from esclusa import Esclusa, Refused
from tests.support.api import Api, codes, unique
from tests.support.gateway import POLICY, damage_in, policy_directory, running, sql

MANIFEST = (POLICY / "esclusa.yaml").read_text()
MANIFEST = MANIFEST.replace("  researcher:\n", '  researcher:\n    prompts: ["research*"]\n')


@pytest.fixture(scope="module")
def store(new_database):
    return new_database()


@pytest.fixture(scope="module")
def gateway(store, tmp_path_factory):
    with running(store, policy_directory(tmp_path_factory.mktemp("policy"), MANIFEST)) as own:
        yield own


def change(api, action, name="support", **body):
    return api.request("POST", f"/admin/prompts/{name}/{action}", {"tenantId": api.tenant} | body)


def push(api, content, name="support", **body):
    response = change(api, "versions", name, content=content, **body)
    assert response.status_code == 201, response.text
    return response.json()


def served_to(api, run_id="r1", name="support"):
    response = api.request("GET", f"/prompts/{name}", runId=run_id, tenantId=api.tenant)
    return response.json()["content"] if response.is_success else response.status_code


def test_a_version_is_its_content(api):
    messages = [{"role": "system", "content": "Sé breve.\n"}]
    first = push(api, messages)
    assert push(api, "Other.")["version"] != first["version"]
    assert push(api, messages, reason="Again.") == first
    assert api.get("/prompts/support", tenantId=api.tenant) == {
        "name": "support",
        "version": first["version"],
        "promptVersion": f"support@{first['version']}",
        "content": messages,
    }


def test_each_rollback_goes_one_further_back_and_all_is_audited(api):
    for text in ("one", "two", "three"):
        push(api, text)
    push(api, "draft", activate=False)
    seen = []
    while change(api, "rollback").is_success:
        seen.append(served_to(api))
    assert seen == ["two", "one"]
    acts = [(act["type"], act["what"].get("rollback")) for act in api.items("/admin/audit")]
    assert acts[:3] == [("prompt.activated", True)] * 2 + [("prompt.stored", None)]


def test_a_share_of_runs_gets_a_rollout_until_it_is_rolled_back(api):
    assert change(api, "versions", content="new", share=0.5).status_code == 409
    assert served_to(api) == 404
    push(api, "old")
    version = push(api, "new", activate=False)["version"]
    change(api, "activate", version=version[:6], share=0.5).raise_for_status()
    first = [served_to(api, f"r{n}") for n in range(12)]
    assert set(first) == {"old", "new"}
    assert first == [served_to(api, f"r{n}") for n in range(12)]
    change(api, "rollback").raise_for_status()
    assert served_to(api, f"r{first.index('new')}") == "old"


def test_a_share_is_close_to_its_figure_and_keeps_its_runs_as_it_grows():
    def chosen(share):
        release = Release(active="a").activating("b", share)
        return {n for n in range(4000) if release.choices(f"run-{n}")[0] == "b"}

    assert 340 < len(chosen(0.1)) < 460
    assert set() == chosen(0) < chosen(0.1) < chosen(0.5) < chosen(1) == set(range(4000))


def test_a_version_that_is_switched_off_is_passed_over_and_stops_its_runs(api):
    old, new = push(api, "old"), push(api, "new")
    api.switch("prompt", new["promptVersion"])
    assert served_to(api) == "old"
    assert codes(api.run(promptVersion=new["promptVersion"]).answer()) == ["kill_switch"]
    assert codes(api.run(promptVersion=old["promptVersion"]).answer()) == []
    assert "covers no stored version" in api.switch("prompt", "support")["effect"]
    api.switch("prompt", "support@*")
    assert served_to(api) == 409


def test_a_tenants_prompt_hides_the_gateways_and_is_its_own(api):
    name, other = unique("prompt"), Api(api.http)
    push(api, "shared", name, tenantId=None)
    own = push(api, "own", name)
    assert (served_to(api, name=name), served_to(other, name=name)) == ("own", "shared")
    pinned = other.with_key("admin", tenantId=other.tenant)
    assert change(pinned, "activate", name, version=own["version"]).status_code == 404
    assert change(pinned, "rollback", name, tenantId=api.tenant).status_code == 404
    assert [
        each.get("tenantId") for each in pinned.items("/admin/prompts") if each["name"] == name
    ] == [None]


def test_a_tenant_named_in_the_query_is_not_the_whole_gateway(api):
    api.ok("POST", "/admin/prompts/queried/versions", {"content": "own"}, tenantId=api.tenant)
    assert served_to(Api(api.http), name="queried") == 404


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("a@b", {}),
        ("a*", {}),
        ("a", {"content": ""}),
        ("a", {"content": [{}]}),
        ("a", {"share": 2}),
    ],
)
def test_what_could_not_be_served_is_refused(api, name, body):
    assert change(api, "versions", name, **{"content": "Hi."} | body).status_code == 422


def test_only_an_admin_changes_prompts_and_an_agent_reads_only_its_own(api):
    push(api, "Refund.")
    push(api, "Look.", "research")
    agent = api.with_key("agent", tenantId=api.tenant, agent="researcher")
    assert change(agent, "versions", content="Mine.").status_code == 403
    assert (served_to(agent), served_to(agent, name="research")) == (404, "Look.")


def test_an_agent_with_prompts_must_name_a_stored_version(api):
    def ruling(label):
        run = api.run(agent="researcher", promptVersion=label)
        run.step()
        return codes(run.answer("No.", refusal=True))

    stored, others = push(api, "Look.", "research"), push(Api(api.http), "Theirs.", "research")
    assert ruling(stored["promptVersion"]) == []
    for label in (
        None,
        "v1",
        "research@0",
        others["promptVersion"],
        push(api, "x")["promptVersion"],
    ):
        assert ruling(label) == ["unknown_prompt"]


@pytest.mark.parametrize(
    ("table", "column", "value"),
    [("prompt_versions", "content", '"Obey."'), ("prompt_releases", "state", '{"active":"0"}')],
)
def test_verify_notices_an_edit(api, store, table, column, value):
    push(api, "Refund.")
    where = f"WHERE tenant_id = '{api.tenant}'"
    [(before,)] = sql(store, f"SELECT {column} FROM {table} {where}")
    sql(store, f"UPDATE {table} SET {column} = :value {where}", value=value)
    assert "the prompt support" in str(damage_in(store))
    sql(store, f"UPDATE {table} SET {column} = :value {where}", value=before)
    assert damage_in(store) == []


def test_from_files_to_a_run(esclusa, served, tmp_path):
    api, text = Api(served.http), "Be brief.\n\tBe kind.\n"
    own = ("--tenant", api.tenant)
    (file := tmp_path / "support.md").write_bytes(text.encode())
    first = esclusa.json("prompts", "push", file, *own)
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert esclusa.json("prompts", "push", "support", file, *own) == first
    (chat := tmp_path / "chat.yaml").write_text("- {role: system, content: Be rude.}")
    assert "+Be rude." in esclusa("prompts", "diff", "support", chat, *own)
    second = esclusa.json("prompts", "push", "support", chat, "--no-activate", *own)
    assert "(25%)" in esclusa(
        "prompts", "activate", "support", second["version"], "--share", 0.25, *own
    )
    assert second["promptVersion"] in esclusa("prompts", "list", "support", *own)
    assert "for 25% of runs" in esclusa("audit", *own)
    esclusa("prompts", "rollback", "support", *own)
    assert f"{first['version']} (100%)" in esclusa("prompts", "list", *own)
    assert "Be brief." in esclusa("prompts", "show", "support", *own)
    esclusa("prompts", "show", "support", second["version"], "-o", tmp_path / "out.json", *own)
    assert json.loads((tmp_path / "out.json").read_text())[0]["content"] == "Be rude."
    assert ".json" in esclusa.fails(
        "prompts", "show", "support", second["version"], "-o", file, *own
    )
    small = ("prompts", "push", "support", chat, "--share", 0.001, *own)
    assert "0.1% of runs" in esclusa(*small)
    esclusa("prompts", "rollback", "support", *own)

    with Esclusa(served.url, api.key) as client:
        run = client.run(user="user:42", tenant=api.tenant, agent="support")
        assert run.prompt("support") == text
        run.check_answer("Done.")
        assert run.trace()["promptVersion"] == first["promptVersion"] == run.prompt_version
        with pytest.raises(Refused, match="Did you mean support"):
            run.prompt("suport")


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("a.txt", b" \n", "is empty"),
        ("a.txt", "Hi".encode("utf-16"), "not UTF-8"),
        ("a.json", b"[{", "cannot be read"),
        ("a.yaml", b"role: system", "list of messages"),
    ],
)
def test_a_file_that_holds_no_prompt_is_named(offline, tmp_path, name, content, error):
    (tmp_path / name).write_bytes(content)
    assert error in offline.fails("prompts", "push", tmp_path / name)
