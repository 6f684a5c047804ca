import json
import random
from datetime import timedelta

import pytest

from control_plane.features.search import shelf, words
from tests.features.search.conftest import POLICY
from tests.support.api import Api, codes, unique
from tests.support.gateway import damage_in, policy_directory, running, sql

ONLY_FINAL = """package esclusa.rules.retrieval.drafts
deny contains {"code": "draft", "message": "A draft."} if input.source.metadata.draft
"""


def test_what_is_found_is_admitted_as_evidence(api, run):
    api.put("docs/returns", "Returned shoes are refunded within 30 days.", metadata={"v": 2})
    api.put("docs/hours", "The shop opens at nine.")

    reply = run.search("How long do refunds of shoes take?")

    [passage] = reply["passages"]
    assert (passage["source"], passage["metadata"]) == ("docs/returns", {"v": 2})
    assert [check["subject"] for check in reply["checks"]] == ["docs/returns"]
    assert len(run.trace()["steps"]) == 1
    assert codes(run.answer("Soon.", {"source": "docs/returns", "quote": "within 30 days"})) == []


@pytest.mark.parametrize(
    "query", ['"CAFÉ', "cafe* AND NOT (", "café:* & !", "NEAR(cafes", "'; -- cafe\x00", "退款"]
)
def test_a_query_is_plain_words_in_any_script(api, run, query):
    api.put("docs/a", "Cafe\u0301 menu. 申请退款的方法")
    assert run.finds(query) == ["docs/a"]
    assert run.finds("?!") == []


def test_a_long_document_is_found_by_its_passages_and_read_back_whole(api, run):
    content = "\n\n".join(f"# Part {n}\n" + f"Filler about topic{n} here. " * 50 for n in range(30))
    assert api.put("docs/long", content)["passages"] > 20
    [passage] = run.search("topic17", limit=1)["passages"]
    assert "topic17" in passage["content"]
    assert len(passage["content"]) <= 1600
    assert api.get("/documents/docs/long", tenantId=api.tenant)["content"] == content


def test_storing_again_changes_only_what_changed(api, run):
    assert [api.put("docs/a", text)["changed"] for text in ("old", "old", "new")] == [
        True,
        False,
        True,
    ]
    assert (run.finds("old"), run.finds("new")) == ([], ["docs/a"])
    api.ok("DELETE", "/documents/docs/a", tenantId=api.tenant)
    assert (run.finds("new"), api.items("/documents", prefix="docs/")) == ([], [])
    acts = [act["type"] for act in api.items("/admin/audit")]
    assert acts == ["document.removed", "document.stored", "document.stored"]


@pytest.mark.parametrize(
    ("source", "body", "status"),
    [
        ("other/a", {}, 422),
        ("memory/a", {}, 422),
        ("docs/a", {"tenantId": None}, 422),
        ("docs/a", {"content": " "}, 422),
        ("docs/a", {"content": "x" * (2**20 + 1)}, 413),
        ("docs/a", {"metadata": {"x": "x" * 9000}}, 413),
    ],
)
def test_what_cannot_be_stored_is_refused(api, source, body, status):
    whole = {"content": "Text.", "tenantId": api.tenant} | body
    assert api.request("PUT", f"/documents/{source}", whole).status_code == status


def test_credentials_are_masked_before_they_are_stored(api, run):
    secret = "ghp_" + "a1B2" * 9
    api.put("docs/setup", f"The deploy token is {secret}.", metadata={"token": secret})
    assert secret not in json.dumps(run.search("deploy token"))
    assert run.finds(secret) == []


def test_keys_keep_to_their_tenant_and_role(api, run):
    api.put("docs/a", "Plans.")
    other = Api(api.http).with_key("admin", tenantId="elsewhere")
    assert other.request("GET", "/documents/docs/a").status_code == 404
    assert other.request("DELETE", "/documents/docs/a", tenantId=api.tenant).status_code == 404
    assert run.on(other).search("plans")["passages"] == []
    agent = api.with_key("agent", tenantId=api.tenant)
    assert agent.request("GET", "/documents/docs/a").status_code == 403
    assert (
        agent.request("POST", "/search", run.fields | {"query": "a", "dryRun": True}).status_code
        == 403
    )


def test_a_dry_search_records_nothing(api, run):
    api.put("docs/a", "Plans.")
    assert run.finds("plans", dryRun=True) == ["docs/a"]
    assert api.items("/runs") == []


def test_a_stopped_run_finds_nothing_and_is_told_why(api, run):
    api.put("docs/a", "Plans.")
    api.switch("agent", "support")
    reply = run.search("plans")
    assert (reply["passages"], codes(reply)) == ([], ["kill_switch"])


def test_another_tenants_documents_change_no_score(api, run):
    api.put("docs/a", "Merger with Initech.")
    api.put("docs/b", "Lunch with the team.")
    before = run.search("merger lunch team")["passages"]
    other = Api(api.http)
    other.put("docs/big", "Merger merger talks go on. " * 6000)
    assert run.search("merger lunch team")["passages"] == before


@pytest.mark.parametrize("seed", range(3))
def test_search_fills_its_limit_with_just_what_the_run_may_read(gateway, api, seed):
    rng, word, other = random.Random(seed), unique("w").replace("-", ""), Api(api.http)
    other.put("docs/crowd", f"{word} {word} filler. " * 5000)
    stored = {}
    for n in range(40):
        folder = rng.choice(["kb", "docs", "hr", "news", "vault"])
        owner = rng.choice([api.tenant, other.tenant, *([None] if folder == "kb" else [])])
        days, roles = rng.choice([1, 60]), rng.choice([None, None, ["lead"], ["hr", "lead"]])
        source, updated = f"{folder}/{word}-{n}", gateway.clock() - timedelta(days=days)
        api.put(
            source,
            f"{word} " * rng.randint(1, 3),
            tenantId=owner,
            roles=roles,
            updatedAt=updated.isoformat(),
        )
        stored[source] = (folder, owner, days, roles)
    for source in rng.sample(sorted(stored), 5):
        owner = stored.pop(source)[1]
        api.ok("DELETE", f"/documents/{source}", **{"tenantId": owner} if owner else {})
    for source in rng.sample(sorted(stored), 4):
        api.switch("source", source)
        del stored[source]

    for _ in range(8):
        agent, limit = rng.choice(["support", "support", "outsider"]), rng.choice([1, 3, 40])
        held = rng.sample(["hr", "lead"], rng.randint(0, 2))
        readable = {
            source
            for source, (folder, owner, days, roles) in stored.items()
            if owner != other.tenant
            and (folder == "docs" if agent == "outsider" else folder != "vault")
            and (folder != "hr" or "hr" in held)
            and (folder != "news" or days < 30)
            and (roles is None or set(roles) & set(held))
        }
        reply = api.run(agent=agent, roles=held).search(word, limit=limit)
        found = {passage["source"] for passage in reply["passages"]}
        assert found <= readable
        assert len(found) == len(reply["checks"]) == min(limit, len(readable))


@pytest.mark.parametrize("readable", [3, 30])
def test_the_limit_is_filled_when_a_word_is_common_in_what_is_forbidden(
    api, run, monkeypatch, readable
):
    monkeypatch.setattr(words, "_POSTINGS", 8)
    monkeypatch.setattr(shelf, "_SPARE", 2)
    for source, paragraphs in (("vault/all", 30), ("docs/some", readable), ("vault/more", 30)):
        api.put(source, f"Refund {'policy ' * 200}\n\n" * paragraphs)
    api.put("docs/other", "Nothing of the kind.")
    for sources in (None, ["docs/s*", "kb/*"], ["*some"]):
        assert run.finds("refund policy", limit=3, sources=sources) == ["docs/some"] * 3
    assert run.finds("refund", sources=["docs/other"]) == run.finds("refund", sources=[]) == []


def test_common_words_find_the_passage_that_holds_them_all(api, run, monkeypatch):
    monkeypatch.setattr(words, "_POSTINGS", 8)
    monkeypatch.setattr(shelf, "_SPARE", 2)
    for word in ("refund", "shipping", "time"):
        api.put(f"docs/{word}", f"{word} {'filler ' * 200}\n\n" * 12)
    api.put("docs/all", "The time for a refund of shipping.")
    assert run.finds("refund shipping time", limit=1) == ["docs/all"]


def test_the_rest_of_its_document_speaks_for_a_passage(api, run):
    boots = f"Boots {'filler ' * 200}\n\n"
    api.put("docs/whole", f"{boots}Refunds {'filler ' * 220}")
    api.put("docs/part", boots)
    assert run.finds("boots refunds") == ["docs/whole", "docs/whole", "docs/part"]


def test_a_runtimes_own_retrieval_may_need_a_role(run):
    assert codes(run.retrieve("web/a", roles=["lead"])) == ["not_permitted"]
    assert codes(run.retrieve("web/a", roles=["lead", "support"])) == []


def test_what_a_rule_filters_out_is_refilled_in_one_step(sqlite, tmp_path):
    policy = policy_directory(
        tmp_path / "p", (POLICY / "esclusa.yaml").read_text(), drafts=ONLY_FINAL
    )
    with running(sqlite, policy) as gateway:
        api = Api(gateway.http)
        for n in range(14):
            api.put(
                f"docs/{n}",
                "Budget budget." if n < 11 else "Budget, at long last.",
                metadata={"draft": n < 11},
            )
        run = api.run()

        reply = run.search("budget", limit=2)

        assert [passage["metadata"] for passage in reply["passages"]] == [{"draft": False}] * 2
        assert [codes(check) for check in reply["checks"]] == [["draft"], ["draft"], [], []]
        assert len(run.trace()["steps"]) == 1


def test_verify_notices_an_edited_passage(api, store):
    api.put("docs/a", "Pay 10.")
    edit = f"UPDATE passages SET content = :text WHERE tenant_id = '{api.tenant}'"
    sql(store, edit, text="Pay 99.")
    assert "the document docs/a" in str(damage_in(store))
    sql(store, edit, text="Pay 10.")
