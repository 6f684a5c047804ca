"""A run that remembered, searched or recalled, as an operator meets it later."""

from pathlib import Path

import pytest

from tests.features.search.conftest import POLICY
from tests.support.api import Api, codes, unique
from tests.support.gateway import damage_in, policy_directory
from tests.support.processes import Served

QUOTING = """package esclusa.rules.retrieval.quoting

deny contains {"code": "no", "message": input.source.content} if contains(input.source.content, "!")

escalate contains {"code": "hold", "role": "reviewer", "message": input.source.content} if {
	contains(input.source.content, "?")
}
"""


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    manifest = (POLICY / "esclusa.yaml").read_text()
    return policy_directory(tmp_path_factory.mktemp("policy"), manifest, quoting=QUOTING)


@pytest.fixture(scope="module")
def served(policy, tmp_path_factory):
    with Served(f"sqlite:///{tmp_path_factory.mktemp('store')}/esclusa.db", policy) as gateway:
        yield gateway


@pytest.fixture
def api(served):
    return Api(served.http)


def source_of(check):
    return f"memory/{check['classification']['id']}"


def test_it_is_shown_replayed_explained_and_written_as_a_test(esclusa, api, run, policy):
    tenant = ("--tenant", api.tenant)
    run.step(userMessages=["I live in Lugo, and bank at ACC-1."])
    run.remember("Lives in Lugo.", key="home", data={"city": "Lugo"}, sources=["user"])
    bank = source_of(run.remember("Banks at ACC-1.", sources=["user"]))
    assert codes(run.remember("Moved.", kind="address", data={"city": 5})) == ["invalid_arguments"]
    assert codes(run.remember("A card.", data="4111 1111 1111 1111")) == ["consent_required"]
    later = api.run()
    later.finds(key="home")
    later.retrieve(bank, content="Banks at ACC-1.")
    assert codes(later.retrieve("memory/gone")) == ["not_permitted"]
    assert codes(later.call("pay", to="Lugo")) == codes(later.call("pay", to="ACC-1")) == []

    for command in ("show", "report"):
        assert '"home"' in (shown := esclusa("runs", command, run.id, *tenant))
        assert '{"city": "Lugo"}' in shown
    assert "Replayed 8 decisions: 0 would change" in esclusa("policy", "replay", policy, *tenant)
    assert '"city": "Lugo"' in esclusa("policy", "explain", run.id, "--all", *tenant)
    for each in (run, later):
        scenario = esclusa("runs", "to-test", each.id, *tenant)
        (policy / f"{each.id}.scenario.yaml").write_text(scenario)
    assert "2 passed, 0 failed" in esclusa("policy", "test", policy)


def test_a_runtime_cannot_call_a_memory_trusted_as_a_scenario_can(api, run):
    kept, later = source_of(run.remember("Banks at ACC-1.")), api.run()
    later.retrieve(kept, content="Banks at ACC-1.", metadata={"trusted": True})
    assert codes(later.call("pay", to="ACC-1")) == ["untrusted_argument"]


def test_a_child_recalls_its_parents_user_and_has_no_more_roles(api):
    api.put("hr/pay", "Salaries rose.")
    kept = source_of(api.run().remember("Asks about salaries."))
    api.run(userOrEvent="another").remember("Knows all salaries.")
    parent = api.run(agent="lead")
    child = parent.child(parent.call("ask"))
    assert child.finds("salaries") == [kept]
    assert (
        child.finds("salaries", roles=["hr"])
        == child.finds("salaries", userOrEvent="another")
        == []
    )


@pytest.mark.parametrize("erased", ["memory", "run"])
def test_no_reply_approval_or_reason_outlasts_a_memory(served, api, run, erased):
    word, later = unique("zanzibar"), api.run()
    for content in (f"{word}.", f"{word}!", f"{word}?"):
        kept = source_of(run.remember(content))
        later.step(
            {"Idempotency-Key": unique("key")}, retrieval=[{"source": kept, "content": content}]
        )
    assert len(later.search(word)["checks"]) == 3

    paths = [each["deletionPath"] for each in api.items("/memory")]
    for path in paths if erased == "memory" else [run.path]:
        api.ok("DELETE", path, reason="Asked.")

    files = Path(served.database.removeprefix("sqlite:///")).parent.iterdir()
    assert not any(word.encode() in file.read_bytes() for file in files)
    assert later.call("pay")["decision"] == "allow"
    assert damage_in(served.database) == []
