import time

import pytest

from tests.support.api import Api

BECAUSE = ("--reason", "Request 118.")


@pytest.fixture
def api(served):
    return Api(served.http)


def is_erased(run):
    return "erasedAt" in run.trace()


@pytest.mark.parametrize(("typed", "agreed"), [("y\n", True), ("n\n", False), ("", False)])
def test_nothing_is_erased_without_a_yes(esclusa, run, typed, agreed):
    run.step()
    result = esclusa.invoke("erase", "run", run.id, *BECAUSE, typing=typed)
    assert "cannot be undone" in result.stderr
    assert (result.exit_code == 0, is_erased(run)) == (agreed, agreed)


@pytest.mark.parametrize("view", ["show", "report"])
def test_an_erased_run_is_marked_and_claims_nothing_about_what_is_gone(esclusa, run, view):
    run.call("send_email", key="mail:1", body="Private.")
    esclusa("erase", "run", run.id, *BECAUSE, "--yes")
    told = esclusa("runs", view, run.id)
    assert "decisions remain" in told
    assert "Private." not in told
    assert "key: none" not in told.replace("*", "")


def test_erasing_a_user_spares_the_others(esclusa, api):
    runs = [api.run(userOrEvent=user) for user in ("user:1", "user:1", "user:2")]
    for run in runs:
        run.step()
    erase = ("erase", "user", "user:1", *BECAUSE, "--yes")
    assert "--tenant" in esclusa.fails(*erase)
    assert esclusa(*erase, "--tenant", api.tenant) == "Erased 2 runs.\n"
    assert esclusa.json(*erase, "--tenant", api.tenant) == {"runs": 0}
    assert list(map(is_erased, runs)) == [True, True, False]


def test_erasing_by_age_takes_only_what_is_older(esclusa, api, run):
    run.step()
    options = ("--tenant", api.tenant, *BECAUSE, "--yes")
    assert "not a duration" in esclusa.fails("erase", "older-than", "180", *options)
    assert "No run" in esclusa("erase", "older-than", "180d", *options)
    time.sleep(1)
    assert esclusa("erase", "older-than", "1s", *options) == "Erased 1 run.\n"


def test_a_memory_write_is_listed_by_its_owner_until_it_is_erased(esclusa, api, run):
    write = run.remember("Prefers email.")["classification"]
    listing = ("memory", "list", "--tenant", api.tenant, "--owner")
    assert "Prefers email." in esclusa(*listing, write["owner"])
    assert "No memory" in esclusa(*listing, "user:7")
    esclusa("erase", "memory", write["id"], *BECAUSE, "--yes")
    assert "No memory" in esclusa(*listing, write["owner"])
