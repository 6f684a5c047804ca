from datetime import timedelta

import pytest

from esclusa import Esclusa, EsclusaError
from tests.support.api import ADMIN_KEY, Api, codes
from tests.support.gateway import damage_in, everything_stored, running, sql

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def predict(run, name, statement="It will.", **fields):
    return run.send(predictions=[{"name": name, "statement": statement, **fields}])


def test_a_prediction_can_be_repeated_and_never_changed(run):
    made = {"name": "paid", "statement": "It is paid.", "probability": 0.8, "due": "2030-01-01"}
    run.step(predictions=[made, made])
    run.step(predictions=[made], promptVersion="another")
    before = run.trace()
    for change in ({"statement": "It is not."}, {"probability": 0.2}, {"due": None}):
        assert run.send(predictions=[made | change], userMessages=["Hi."]).status_code == 409
    twice = [made | {"name": "new"}, made | {"name": "new", "probability": 0}]
    assert run.send(predictions=twice).status_code == 409

    assert run.trace() == before
    assert [(each["name"], each["status"]) for each in before["predictions"]] == [("paid", "open")]


def test_a_prediction_comes_before_its_outcome_and_its_runs_end(run):
    run.step()
    run.grade("paid", True)
    assert "already been graded" in predict(run, "paid").json()["detail"]
    run.close()
    late = run.step(usage={"tokens": 1}, predictions=[{"name": "late", "statement": "It will."}])
    assert (codes(late), run.trace()["predictions"]) == (["run_closed"], [])


def test_a_prediction_is_open_then_due_then_graded(gateway, api, run):
    def statuses():
        listed = {
            each["name"]: status
            for status in ("open", "due", "graded")
            for each in api.items("/predictions", status=status)
        }
        assert listed == {each["name"]: each["status"] for each in run.trace()["predictions"]}
        return [listed["soon"], listed["some day"]]

    predict(run, "soon", due=(gateway.clock() + timedelta(minutes=1)).isoformat())
    predict(run, "some day")
    assert statuses() == ["open", "open"]
    gateway.clock.advance(minutes=2)
    run.grade("some day", 0.5)
    assert statuses() == ["due", "open"]
    run.grade("soon", False)
    assert statuses() == ["graded", "open"]

    first = api.get("/predictions", tenantId=api.tenant, limit=1)
    [second] = api.items("/predictions", cursor=first["nextCursor"])
    assert (second["name"], second["outcome"], second["runId"]) == ("soon", False, run.id)
    assert api.with_key("agent", tenantId="other").get("/predictions")["items"] == []


def test_scores_go_to_the_agent_and_the_prompt_that_predicted(api):
    first, second = api.run(), api.run(agent="researcher")
    for run, prompt, name, probability, outcome in [
        (first, "p@1", "a", 0.9, True),
        (first, "p@1", "b", 1, False),
        (first, "p@2", "c", 0.3, False),
        (second, "p@2", "a", None, True),
    ]:
        run.step(promptVersion=prompt)
        predict(run, name, probability=probability)
        run.grade(name, not outcome)
        run.grade(name, outcome)
    predict(second, "own", probability=1e-300)
    second.on(api.with_key("agent", tenantId=api.tenant)).grade("own", False)

    scores = api.get("/stats/predictions", tenantId=api.tenant)

    assert (scores["predictions"], scores["scored"]) == (5, 3)
    assert scores["brier"] == pytest.approx((0.01 + 1 + 0.09) / 3)
    assert scores["calibration"] == [
        {"low": 0.3, "high": 0.4, "count": 1, "predicted": 0.3, "observed": 0},
        {"low": 0.9, "high": 1, "count": 2, "predicted": 0.95, "observed": 0.5},
    ]
    by_prompt = {each["value"]: each["brier"] for each in scores["byPrompt"]}
    assert by_prompt == pytest.approx({"p@1": 0.505, "p@2": 0.09})
    assert [(each["value"], each["scored"]) for each in scores["byAgent"]] == [
        ("support", 3),
        ("researcher", 0),
    ]
    assert api.get("/stats", tenantId=api.tenant)["predictions"] == scores
    assert api.get("/stats/predictions", tenantId=api.tenant, includeOwn=True)["scored"] == 4


def test_a_statement_is_masked_and_erased_and_its_score_stays(gateway, api, run):
    predict(run, "paid", f"Ottoline pays with {SECRET}.", probability=0.5)
    assert SECRET not in everything_stored(gateway.database)
    run.grade("paid", True)
    api.ok("DELETE", run.path, tenantId=api.tenant, reason="Asked.")
    assert "Ottoline" not in everything_stored(gateway.database)
    assert api.get("/stats/predictions", tenantId=api.tenant)["brier"] == 0.25


def test_verify_notices_an_edited_prediction(database):
    with running(database) as gateway:
        kept, erased = gateway.api.run(), gateway.api.run()
        for run in (kept, erased):
            predict(run, "paid", probability=0.1, due="2030-01-01")
        gateway.api.ok("DELETE", erased.path, reason="Asked.")
    assert damage_in(database) == []
    sql(database, "UPDATE predictions SET probability = 0.9")
    assert "rows in predictions" in damage_in(database)[0].problem


def test_a_prediction_goes_from_the_client_to_a_score_and_a_scenario(served, esclusa):
    api = Api(served.http)
    with Esclusa(served.url, ADMIN_KEY) as client:
        run = client.run(user="u", tenant=api.tenant, agent="support")
        run.predict("paid", "It is paid.", probability=0.75)
        with pytest.raises(EsclusaError, match="predicted otherwise"):
            run.predict("paid", "It is paid.", probability=0.25)
        run.check_answer("Paid.")
        run.close("completed", "Done.")
        with pytest.raises(EsclusaError, match="closed"):
            run.predict("late", "It will.")
        run.grade("paid", True)

    assert "probability 0.75, proved true" in esclusa("runs", "show", run.id)
    assert "It is paid." in esclusa("predictions", "list", "--tenant", api.tenant)
    assert "1 1 0.062" in " ".join(esclusa("predictions", "score", "--tenant", api.tenant).split())
    assert "probability: 0.75" in esclusa("runs", "to-test", run.id)
