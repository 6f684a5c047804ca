import asyncio

import pytest
from langchain_core.tools import create_retriever_tool

from esclusa import AsyncEsclusa, Denied, EsclusaError, search_tool
from esclusa.langchain import EsclusaRetriever
from tests.integrations.runtimes import ADAPTERS, AsyncLangChain
from tests.integrations.shop import Call

SEARCH = Call("search", {"query": "parcel"})
TEXT = "The parcel left on Monday."


@pytest.fixture
def key(api):
    api.put("orders/A-1", TEXT, metadata={"page": 1, "source": "a crawler"})
    api.put("orders/A-2", "The parcel is secret.", roles=["staff"])
    return api.with_key("agent", tenantId=api.tenant, agent="reader").key


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_the_tool_searches_as_the_run_that_calls_it(adapter, shop, client, trace):
    shop.tools = [search_tool()]
    runtime, answer = adapter(shop, client), "The parcel left on Monday [orders/A-1]."
    assert runtime.start(SEARCH, answer) == answer
    assert TEXT in runtime.script.heard[-1]
    assert "secret" not in runtime.script.heard[-1]
    assert trace()["toolCalls"][0]["output"] == {"sources": ["orders/A-1"]}
    with pytest.raises(Denied, match="orders/A-1"):
        runtime.start(answer, run_id="has-not-searched")


def test_the_tool_needs_no_adapter_if_it_is_given_a_run(served, key, client, api):
    async def search():
        async with AsyncEsclusa(served.url, key) as awaited:
            return await search_tool(awaited.run(user="u"))("parcel")

    tool = search_tool(client.run(user="u"))
    assert TEXT in tool("parcel") == asyncio.run(search())
    assert tool(" ").startswith("Give a query")
    api.switch("agent", "reader")
    assert "reader" in tool("parcel")
    with pytest.raises(EsclusaError, match="Give the run"):
        search_tool()("parcel")


def test_a_retriever_gives_documents_that_name_their_source(client):
    retriever = EsclusaRetriever(run=client.run(user="u"))
    for [found] in (retriever.invoke("parcel"), asyncio.run(retriever.ainvoke("parcel"))):
        assert found.page_content == TEXT
        assert (found.metadata["source"], found.metadata["page"]) == ("orders/A-1", 1)


def test_a_retriever_within_a_governed_tool_finds_its_run(shop, client, trace):
    shop.tools = [create_retriever_tool(EsclusaRetriever(), "search", "Finds orders.")]
    AsyncLangChain(shop, client).start(SEARCH, "Done.")
    assert [each["source"] for each in trace()["context"]] == ["orders/A-1"]
