import asyncio
import json
import shutil
from contextlib import closing
from functools import partial

import pytest
from huggingface_hub import snapshot_download

from control_plane.adapters.nlp.embedding import Embedder
from control_plane.app import set_up
from control_plane.domain.errors import Unavailable
from control_plane.features.search import shelf
from control_plane.features.search.fusion import fuse
from control_plane.settings import Settings
from tests.features.search.conftest import POLICY
from tests.support.api import Api
from tests.support.gateway import damage_in, running, sql
from tests.support.postgres import Postgres, find_binaries
from trace_store import sketches, vectors
from trace_store.store import Store

MODEL = "Xenova/all-MiniLM-L6-v2"
PETS, QUESTION = "Dogs and cats are welcome in every room.", "Can I bring a pet?"


@pytest.fixture(scope="module", params=["sqlite", "pgvector"])
def store(request, new_sqlite):
    if request.param == "sqlite":
        yield new_sqlite()
    else:
        with Postgres(find_binaries(with_pgvector=True)) as server:
            yield server.new_database()


@pytest.fixture(scope="module")
def gateway(store):
    with running(store, POLICY, embedding_model=MODEL, pool_size=1) as own:
        yield own
    assert damage_in(store) == []


def vectors_of(api, store):
    found = sql(store, "SELECT source FROM vectors WHERE tenant_id = :ours", ours=api.tenant)
    return sorted(row.source for row in found)


def remembered(run, content):
    return f"memory/{run.remember(content)['classification']['id']}"


def test_a_page_is_found_by_its_meaning_and_an_id_by_its_letters(api, run):
    api.put("docs/pets", PETS)
    api.put("docs/receipt", "Bring the receipt to the till for a refund of the price.")
    for n in (7731, 7713, 7371):
        api.put(f"docs/{n}", f"Order {n} has left the warehouse.")
    assert run.finds("Are animals allowed in the hotel?", limit=1) == ["docs/pets"]
    assert run.finds("Where is order 7713?", limit=1) == ["docs/7713"]
    assert run.finds("?!") == []


def test_several_rare_words_outweigh_the_model_and_one_does_not():
    for rare_words, first in ((3, "by words"), (1, "by meaning")):
        scores = fuse([("by words", rare_words)], ["by meaning"])
        assert max(scores, key=scores.get) == first


def test_the_limit_is_filled_when_all_the_nearest_are_forbidden(api, run):
    Api(api.http).put("docs/theirs", PETS)
    for n in range(65):
        api.put(f"vault/{n}", PETS)
    api.put("docs/lead", PETS, roles=["lead"])
    api.put("docs/vet", "The vet visits on Mondays.")
    api.put("docs/tax", "Invoices include tax.")
    remembered(api.run(userOrEvent="user:7"), PETS)
    assert run.finds(QUESTION, limit=2) == run.finds(QUESTION) == ["docs/vet", "docs/tax"]


@pytest.mark.parametrize("notes", [200, 1])
def test_the_signs_in_memory_follow_the_store(api, run, monkeypatch, notes):
    """With one note, a process has always missed some, and reads all again in its own time."""
    for name in ("_SPARE", "_COMPARED_IN_FULL", "_QUICK_TO_SKETCH"):
        monkeypatch.setattr(shelf, name, 0)
    monkeypatch.setattr(sketches, "_MOST_NOTES", notes)
    api.put("docs/a", "Invoices include tax.")
    api.put("docs/b", "The router restarts at night.")
    assert len(run.finds(QUESTION, limit=1)) == 1
    api.put("docs/pets", PETS)
    assert run.finds(QUESTION, limit=1) == ["docs/pets"]
    api.put("docs/pets", "Invoices include tax.")
    api.put("docs/b", PETS)
    assert run.finds(QUESTION, limit=1) == ["docs/b"]
    for name in ("b", "pets"):
        api.ok("DELETE", f"/documents/docs/{name}", tenantId=api.tenant)
    assert run.finds(QUESTION, limit=1) == ["docs/a"]
    api.ok("DELETE", "/documents/docs/a", tenantId=api.tenant)
    assert run.finds(QUESTION) == []
    api.put("docs/pets", PETS)
    assert run.finds(QUESTION) == ["docs/pets"]


def test_a_vector_goes_with_its_text(api, run, store):
    api.put("docs/a", PETS)
    api.put("docs/b", "The vet visits on Mondays.")
    api.put("docs/a", "Invoices include tax.")
    assert run.finds(QUESTION) == ["docs/b", "docs/a"]
    api.ok("DELETE", "/documents/docs/b", tenantId=api.tenant)
    assert vectors_of(api, store) == ["docs/a"]


def test_a_memory_is_recalled_by_its_meaning_until_it_is_erased(api, run, store):
    seat, food = remembered(run, "Prefers window seats."), remembered(run, "Is a vegetarian.")
    assert api.run().finds("What does she eat?") == [food, seat]
    api.ok("DELETE", f"/{food}")
    assert vectors_of(api, store) == [seat]
    api.ok("POST", "/admin/erasures", {"tenantId": api.tenant, "user": "user:42", "reason": "Ok."})
    assert vectors_of(api, store) == api.run().finds("What does she eat?") == []


def test_no_vector_is_stored_for_what_went_while_the_model_ran(gateway, api, run, store):
    memory = remembered(run, "Is a vegetarian.")
    api.put("docs/a", PETS)
    with closing(Store(store)) as own:
        lacking = (vectors.passages_without, partial(vectors.memories_without, now=gateway.clock()))
        items = asyncio.run(
            own.read(lambda tx: [i for f in lacking for i in f(tx, "m", None, 999)])
        )
        made = [(item, [1.0]) for item in items if item.place.tenant_id == api.tenant]
        api.ok("DELETE", f"/{memory}")
        api.put("docs/a", "Invoices include tax.")
        asyncio.run(own.write(partial(vectors.put, model="m", made=made)))
    assert (len(made), vectors_of(api, store)) == (2, ["docs/a"])


def test_another_models_vectors_are_not_used_and_reindex_mends_all(api, run, store, offline):
    api.put("docs/pets", PETS)
    before = run.search("dogs")["passages"]
    sql(store, "UPDATE vectors SET model = 'older'")
    assert run.finds(QUESTION) == []
    sql(store, "UPDATE passages SET words = 'lost'")
    sql(store, "UPDATE vocabulary SET passages = 9")

    said = offline.using(ESCLUSA_EMBEDDING_MODEL=MODEL, ESCLUSA_DATABASE=store)("reindex")

    assert MODEL in said
    assert run.finds(QUESTION) == vectors_of(api, store) == ["docs/pets"]
    assert run.search("dogs")["passages"] == before


def test_a_change_of_a_models_files_is_noticed(sqlite, tmp_path):
    files = ["tokenizer.json", "onnx/model_quantized.onnx"]
    folder = shutil.copytree(snapshot_download(MODEL, allow_patterns=files), tmp_path / "model")
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["normalizer"]["lowercase"] = False
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    starts = [
        asyncio.run(set_up(Settings(database=sqlite, embedding_model=model), POLICY))
        for model in (MODEL, MODEL, str(folder))
    ]
    assert [start.has_new_embedding_model for start in starts] == [False, False, True]


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(Unavailable, match="it has none of onnx/"):
        Embedder(str(tmp_path))
