import base64
import json
import shutil
from dataclasses import replace

import pytest

from control_plane.domain.chain import digest_payload, hash_event
from control_plane.domain.seals import Seal, Signer
from tests.support.api import call
from tests.support.gateway import connect, damage_in, running, sql, verification_of
from trace_store.log import event_of

SEAL_KEY = base64.b64encode(bytes(range(32))).decode()
TRUSTED = [Signer(SEAL_KEY).public_key]
RUN_TABLES = (
    "events",
    "runs",
    "calls",
    "claims",
    "evidence",
    "approvals",
    "checks",
    "terms",
    "results",
)
VICTIM = "run_id = 'victim'"


@pytest.fixture(scope="module")
def original(new_database):
    """Three runs, sealed, and the exported seals. The victim's events are the last in the log."""
    with running(database := new_database(), seal_key=SEAL_KEY) as gateway:
        api = gateway.api
        api.switch("tool", "shell")
        api.with_key("auditor")
        for run_id in ("before", "beside", "victim"):
            run = api.run(runId=run_id)
            reply = run.step(toolCalls=[call("issue_refund", amount=80), call("wire_money")])
            run.report(reply["checks"][0], output="Paid.")
            api.ok("POST", "/admin/seals")
        return database, [Seal(**seal) for seal in api.get("/admin/seals")["items"]]


@pytest.fixture
def store(original, request, tmp_path):
    """A copy to tamper with."""
    database, _ = original
    if database.startswith("sqlite"):
        return f"sqlite:///{shutil.copy(database.removeprefix('sqlite:///'), tmp_path)}"
    return request.getfixturevalue("postgres").new_database(database.rpartition("/")[2])


def test_an_untouched_store_verifies(store, original):
    found = verification_of(store, trusted_keys=TRUSTED, exported=original[1])
    [(events,)] = sql(store, "SELECT count(*) FROM events")
    assert (found.damage, found.events, found.sealed_through) == ([], events, events)


@pytest.mark.parametrize(
    ("tampering", "said"),
    [
        ("UPDATE events SET payload = replace(payload, '80', '8') WHERE {}", "payload of event"),
        ("UPDATE events SET at = '2020-01-01T00:00:00.000000Z' WHERE {} AND seq = 2", "edited"),
        ("UPDATE events SET at = 'never' WHERE {}", "cannot be read"),
        ("UPDATE events SET payload = NULL, salt = NULL WHERE {} AND seq = 2", "no erasure"),
        ("DELETE FROM events WHERE {} AND seq = 2", "event 2 is missing"),
        ("DELETE FROM events WHERE {} AND seq > 5", "rows in runs differ"),
        ("DELETE FROM events WHERE {}", "all of its events are gone"),
        ("UPDATE events SET position = 999 - position WHERE {}", "out of order"),
        (
            "UPDATE events SET seq = -seq WHERE {0} AND seq IN (2, 3);"
            "UPDATE events SET seq = 5 + seq WHERE {0} AND seq < 0",
            "edited or moved",
        ),
        ("UPDATE runs SET outcome = 'completed' WHERE {}", "rows in runs"),
        ("DELETE FROM runs WHERE {}", "rows in runs"),
        ("UPDATE calls SET state = replace(state, 'success', 'failed') WHERE {}", "rows in calls"),
        ("DELETE FROM claims WHERE {}", "rows in claims"),
        (
            "UPDATE approvals SET state = replace(state, 'pending', 'approved') WHERE {}",
            "approvals",
        ),
        ("UPDATE evidence SET size = size + 1 WHERE {}", "rows in evidence"),
        ("DELETE FROM checks WHERE {}", "rows in checks"),
        ("DELETE FROM terms WHERE {}", "rows in terms"),
    ],
)
def test_tampering_names_the_run_even_without_seals(store, tampering, said):
    sql(store, "DELETE FROM seals")
    for statement in tampering.format(VICTIM).split(";"):
        assert sql(store, statement)
    named = [damage for damage in damage_in(store) if damage.run_id]
    assert {damage.run_id for damage in named} == {"victim"}
    assert any(said in damage.problem for damage in named)


@pytest.mark.parametrize(
    ("tampering", "said"),
    [
        ("UPDATE counters SET used = '0'", "counter of refunded"),
        ("DELETE FROM counters", "counter of refunded"),
        ("DELETE FROM switches", "switch on the tool shell"),
        ("UPDATE api_keys SET state = replace(state, 'auditor', 'admin')", "the key key_"),
        ("UPDATE policy_versions SET files = replace(files, '100', '900')", "policy version"),
        ("UPDATE seals SET statement = replace(statement, 'victim', 'nobody')", "was edited"),
        ("DELETE FROM seals WHERE statement LIKE '%beside%'", "missing or was replaced"),
    ],
)
def test_tampering_with_what_runs_share_is_found(store, tampering, said):
    assert sql(store, tampering)
    assert any(said in damage.problem for damage in damage_in(store))


def remove_without_a_trace(store):
    for table in RUN_TABLES:
        sql(store, f"DELETE FROM {table} WHERE {VICTIM}")
    sql(store, "UPDATE log_head SET position = (SELECT max(position) FROM events)")
    sql(store, "UPDATE counters SET used = '160'")


def test_a_seal_names_a_run_that_was_removed_whole(store):
    remove_without_a_trace(store)
    assert [(d.run_id, d.problem) for d in damage_in(store)] == [
        ("victim", "event 7 was sealed, and is gone")
    ]


def test_only_an_exported_seal_shows_a_tail_that_was_removed_with_its_seal(store, original):
    remove_without_a_trace(store)
    sql(store, "DELETE FROM seals WHERE statement LIKE '%victim%'")
    assert damage_in(store, trusted_keys=TRUSTED) == []
    assert "victim" in [damage.run_id for damage in damage_in(store, exported=original[1])]


def test_a_seal_shows_a_chain_that_was_computed_anew(store):
    with connect(store) as connection:
        rows = connection.exec_driver_sql(f"SELECT * FROM events WHERE {VICTIM} ORDER BY seq").all()
    last = event_of(rows[-1])
    payload = json.dumps(json.loads(last.payload) | {"keyId": "key_of_someone_else"})
    forged = replace(last, payload=payload, payload_digest=digest_payload(last.salt, payload))
    sql(
        store,
        "UPDATE events SET payload = :p, payload_digest = :d, hash = :h WHERE hash = :old",
        old=last.hash,
        p=payload,
        d=forged.payload_digest,
        h=hash_event(forged),
    )
    sql(store, "UPDATE runs SET state = replace(state, :a, :b)", a=last.hash, b=hash_event(forged))

    [damage] = damage_in(store)
    assert (damage.run_id, "rewritten" in damage.problem) == ("victim", True)

    sql(store, "DELETE FROM seals")
    with running(store, seal_key=base64.b64encode(bytes(32)).decode()):
        pass
    assert damage_in(store) == []
    assert "another key" in damage_in(store, trusted_keys=TRUSTED)[0].problem


def test_sealing_needs_a_key_and_seals_are_not_for_one_tenant(api):
    assert api.request("POST", "/admin/seals").status_code == 409
    pinned = api.with_key("admin", tenantId=api.tenant)
    assert pinned.request("GET", "/admin/seals").status_code == 403
