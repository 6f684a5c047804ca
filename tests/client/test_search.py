import asyncio
from datetime import date

import pytest

from esclusa import AsyncEsclusa, Denied, Esclusa, Refused
from tests.support.gateway import policy_directory
from tests.support.processes import Served

MANIFEST = """
agents: {support: {sources: ["docs/*", "memory/*"]}}
sources: {"docs/*": {}}
memory: {keep: true}
budgets: [{counter: retrievals, limit: 4}]
"""
DRAFTS = """package esclusa.rules.retrieval.drafts

deny contains {"code": "draft", "message": "It is a draft."} if input.source.metadata.draft
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    policy = policy_directory(folder / "policy", MANIFEST, drafts=DRAFTS)
    with Served(f"sqlite:///{folder}/esclusa.db", policy) as gateway:
        yield gateway


@pytest.fixture
def client(served, key):
    with Esclusa(served.url, key) as connected:
        yield connected


@pytest.fixture
def run(client):
    return client.run(user="user:42")


def test_what_a_search_finds_can_be_quoted(api, run):
    api.put("docs/returns", "Returns are free for 30 days.", metadata={"page": 2})
    api.put("docs/boxes", "Returns need a box.")
    [found] = run.search("free returns", limit=1)
    assert (found.source, found.metadata) == ("docs/returns", {"page": 2})
    run.check_answer("They are free.", [{"source": found.source, "quote": found.content}])
    assert [each.source for each in run.search("returns", sources=["docs/b*"])] == ["docs/boxes"]


def test_a_memory_is_recalled_by_words_kind_and_key_in_a_later_run(served, key, run):
    run.check_memory("Drinks tea.", key="drink")
    run.check_memory("Drinks coffee.", kind="taste", key="drink", data={"on": date(2027, 1, 2)})

    async def recalled():
        async with AsyncEsclusa(served.url, key) as client:
            later, other = client.run(user="user:42"), client.run(user="user:7")
            assert await other.recall("drinks") == await other.search("drinks") == []
            ways = [{"query": "drinks"}, {"kind": "taste"}, {"key": "drink"}]
            return [await later.recall(**way) for way in ways]

    for [memory] in asyncio.run(recalled()):
        assert (memory.content, memory.kind, memory.key) == ("Drinks coffee.", "taste", "drink")
        assert (memory.data, memory.source) == ({"on": "2027-01-02"}, f"memory/{memory.id}")


def test_recall_finds_no_documents_and_needs_something_to_look_for(api, run):
    api.put("docs/tea", "Tea is hot.")
    assert run.recall("tea") == []
    with pytest.raises(Refused, match="give a query"):
        run.recall()


def test_a_run_that_may_read_no_more_is_told_so_and_one_that_a_rule_filters_is_not(api, run):
    api.put("docs/tea", "Tea is hot.")
    api.put("docs/plan", "Cocoa is planned.", metadata={"draft": True})
    assert run.search("cocoa") == []
    assert all(run.search("tea") for _ in range(4))
    with pytest.raises(Denied) as spent:
        run.search("tea")
    assert spent.value.check.has("budget_exceeded")
    api.switch("agent", "support")
    with pytest.raises(Denied) as stopped:
        run.search("tea")
    assert stopped.value.check.has("kill_switch")


def test_a_source_may_carry_roles_and_metadata(api, run):
    sources = [{}, {"roles": ["hr"]}, {"metadata": {"draft": True}}]
    own = {"source": "docs/a", "tenant_id": api.tenant}
    assert run.filter(sources, lambda more: own | more) == [{}]
