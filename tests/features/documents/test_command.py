import json

import pytest

from tests.support.api import Api


@pytest.fixture
def api(served):
    return Api(served.http)


@pytest.fixture
def esclusa(esclusa, api):
    return esclusa.using(ESCLUSA_KEY=api.with_key("admin", tenantId=api.tenant).key)


def lines(file, *records):
    file.write_text("\n".join(map(json.dumps, records)))
    return file


def test_a_folder_is_added_changed_searched_and_removed(esclusa, api, tmp_path):
    (tmp_path / "returns.md").write_text("Returns are free.\n\x1b[2J")
    (tmp_path / "boxes.txt").write_text("Keep the box.")
    add = ("documents", "add", tmp_path, "--source", "orders")
    assert esclusa(*add) == "Stored 2 documents; 0 unchanged.\n"
    (tmp_path / "boxes.txt").write_text("Any box will do.")
    assert esclusa.json(*add) == {"stored": 1, "unchanged": 1, "failed": 0}
    assert "orders/boxes.txt" in esclusa("documents", "list", "orders/b")
    assert "\nReturns are free.\n\\x1b[2J" in esclusa("documents", "show", "orders/returns.md")

    search = ("search", "free returns", "--agent", "support", "--user", "u", "--source", "orders/*")
    assert "Nothing that this run may read" in esclusa(*search)
    assert "Returns are free." in esclusa(*search, "--role", "support")
    assert api.items("/runs") == []
    esclusa("documents", "remove", "orders/returns.md")
    assert esclusa.json(*search, "--role", "support")["passages"] == []


def test_what_is_refused_is_named_and_the_rest_are_stored(esclusa, api, tmp_path):
    file = lines(
        tmp_path / "a.jsonl",
        {"id": "a", "content": " "},
        {"id": "b", "content": "B", "tenantId": "another"},
        {"id": "c", "content": "C"},
        {"id": "c", "content": "Another C"},
    )
    result = esclusa.invoke("documents", "add", tmp_path / "no.md", file, "--source", "orders")
    assert (result.exit_code, result.stdout) == (1, "Stored 1 document; 0 unchanged.\n")
    for named in ("no.md: No such file", ":1: content", f"{file}:2: ", f"name of {file}:3"):
        assert named in result.stderr
    assert api.get("/documents/orders/c", tenantId=api.tenant)["content"] == "C"


def test_any_name_stays_itself(esclusa, tmp_path):
    names = ["a b?c#d", "100%25", "../x", "a//b/", "日本語", "a\\b", "a\nb", "*", "a+b&c=d"]
    file = lines(tmp_path / "a.jsonl", *({"id": name, "content": name} for name in names))
    added = esclusa.invoke("documents", "add", file, "--source", "orders")
    assert "or a bracket: orders/a b?c#d, orders/a\\nb." in added.stderr
    for name in names:
        assert esclusa.json("documents", "show", f"orders/{name}")["content"] == name


def test_a_key_that_may_not_write_stops_at_once(esclusa, api, tmp_path):
    file = lines(tmp_path / "a.jsonl", *({"id": n, "content": "A"} for n in range(3)))
    auditor = esclusa.using(ESCLUSA_KEY=api.with_key("auditor").key)
    assert auditor.fails("documents", "add", file, "--source", "kb").count("\n") == 1


def test_a_search_as_a_run_that_would_be_stopped_says_why(esclusa):
    assert "nobody" in esclusa.fails("search", "returns", "--agent", "nobody", "--user", "u")


def test_a_search_can_be_made_as_a_run_that_exists(esclusa, api, run):
    api.put("orders/a", "Parcels are late.")
    assert f"no run {run.id}" in esclusa.fails("search", "parcels", "--run", run.id)
    run.step()
    assert "Parcels are late." in esclusa("search", "parcels", "--run", run.id)
