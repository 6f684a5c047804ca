import json

import pytest

from tests.support.api import Api, call, unique
from trace_store import run_text

TOKEN = "ghp_" + "x7Kq2Lm9" * 4 + "Zt4B"


def found(api, q, **filters):
    return [run["runId"] for run in api.items("/runs", q=q, **filters)]


def test_every_kind_of_text_is_found_at_once(api):
    run, other = api.run(goal="Refund the kettle", userOrEvent="user:zed"), api.run()
    other.call("get_order", order_id="B-2")
    run.step(messages=[{"role": "user", "content": "It arrived dented"}])
    check = run.call("get_order", order_id="A-17")
    run.report(check, output=json.dumps({"city": "Málaga", "total": 80.5}))
    run.answer("Sorry about that.")
    run.step(goal="Apologise")

    asked = ["kettle", "DENTED", "a-17", "malaga", "80.5", "sorry", "apologise", "user:zed", run.id]
    assert {q: found(api, q) for q in asked} == {q: [run.id] for q in asked}
    assert found(api, "kettle dented sorry") == [run.id]
    assert found(api, "kettle B-2") == found(api, "city") == []
    assert found(api, "kettle", tool="send_email") == []
    assert api.get("/runs", q="kettle", total=True, tenantId=api.tenant)["total"]["runs"] == 1


@pytest.mark.parametrize("q", ['"', "*", "%", "a OR b", "NEAR(x y)", "x:* & !y", "\0", "'; --"])
def test_a_query_is_only_ever_words(api, run, q):
    run.step(messages=[{"role": "user", "content": "Hello"}])
    assert found(api, q) == []


def test_a_blank_query_filters_nothing(api, run):
    run.step(messages=[{"role": "user", "content": "Hello"}])
    assert found(api, " ") == [run.id]


@pytest.mark.parametrize("few", [run_text._FEW, 2])
def test_rare_and_common_words_page_newest_first(api, few, monkeypatch):
    monkeypatch.setattr(run_text, "_FEW", few)
    runs = [api.run(goal="parcel" if n % 2 else "letter") for n in range(7)]
    for run in runs:
        run.step(messages=[{"role": "user", "content": "lost"}])
    first = api.get("/runs", q="lost parcel", limit=2)
    rest = found(api, "lost parcel", cursor=first["nextCursor"])
    assert [each["runId"] for each in first["items"]] + rest == [run.id for run in runs[5::-2]]


def test_a_key_finds_only_within_its_pins(gateway, api):
    word = unique("word")
    own, by_another_agent = api.run(goal=word), api.run(goal=word, agent="researcher")
    for run in (own, by_another_agent, Api(gateway.http).run(goal=word)):
        run.step(messages=[{"role": "user", "content": "Hello"}])
    assert set(found(api.with_key("auditor"), word)) == {own.id, by_another_agent.id}
    assert found(api.with_key("agent", agent="support"), word) == [own.id]


def test_what_was_masked_is_not_found(api, run):
    run.step(
        messages=[{"role": "user", "content": f"Use {TOKEN}"}],
        toolCalls=[call("search_web", password="hunter2hunter2")],
    )
    assert found(api, "use") == [run.id]
    assert found(api, TOKEN) == found(api, "hunter2hunter2") == []


@pytest.mark.parametrize("was_indexed", [True, False])
def test_what_was_erased_is_not_found(api, was_indexed):
    run = api.run(goal="divorce")
    run.call("get_order", order_id="A-99")
    if was_indexed:
        assert found(api, "divorce A-99") == [run.id]
    api.ok("DELETE", run.path, reason="Asked.")
    assert found(api, "divorce") == found(api, "A-99") == []
    assert api.items("/runs", argument="A-99") == []
    assert found(api, "", tool="get_order") == [run.id]
