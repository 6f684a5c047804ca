import pytest

from tests.support.gateway import damage_in, everything_stored, running, sql

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def standing(run):
    return [(g["name"], g["value"]) for g in run.trace()["grades"] if g["stands"]]


def found(api, **filters):
    return {run["runId"] for run in api.items("/runs", **filters)}


def test_the_newest_grade_stands_and_the_others_stay(api, run):
    run.step()
    run.close()
    before = run.trace()
    judge = run.on(api.approver(name="judge"))
    first = judge.grade("resolved", True, comment="Looks fine.")
    judge.grade("score", 0.5)
    judge.grade("resolved", False)

    assert first.status_code == 201
    after = run.trace()
    assert after["grades"][0] == first.json() | {"stands": False}
    assert (first.json()["grader"], first.json()["own"]) == ("judge", False)
    assert standing(run) == [("score", 0.5), ("resolved", False)]
    assert (after["updatedAt"], after["finalStatus"]) == (before["updatedAt"], "failed")


def test_an_agent_cannot_grade_away_what_someone_else_said(api, run):
    run.step()
    agent = run.on(api.with_key("agent", tenantId=api.tenant))
    assert agent.grade("resolved", True).json()["own"]
    assert found(api, grade="resolved", gradeValue="true") == {run.id}
    run.grade("resolved", False)
    assert not agent.grade("resolved", True).json()["stands"]
    assert standing(run) == [("resolved", False)]
    assert found(api, grade="resolved", gradeValue="true") == set()


def test_each_call_has_grades_of_its_own(run):
    run.call("get_order", "allowed", order_id="A-1")
    run.call("drop_database", "denied")
    for call_id in ("allowed", "denied"):
        run.grade("ruling", call_id == "allowed", callId=call_id)
    assert standing(run) == [("ruling", True), ("ruling", False)]
    assert run.grade("ruling", True, callId="other").status_code == 409
    assert run.grade("ruling", 0.5, callId="denied").status_code == 422


@pytest.mark.parametrize("value", ["true", None, [1], float("nan"), 1e300])
def test_a_value_is_a_boolean_or_an_ordinary_number(run, value):
    run.step()
    assert run.grade("score", value).json()["errors"][0]["field"] == "value"


def test_only_a_key_that_may_write_and_can_see_the_run_grades_it(api, run):
    run.step()
    outsiders = [("auditor", {}), ("agent", {"tenantId": "other"}), ("agent", {"agent": "other"})]
    keys = [api.with_key(role, **pins) for role, pins in outsiders]
    assert [run.on(key).grade("ok", True).status_code for key in keys] == [403, 404, 404]


def test_a_batch_is_recorded_whole_or_not_at_all(api, run):
    run.step()
    good = {"runId": run.id, "name": "score", "value": 1}
    refused = api.request("POST", "/grades", {"grades": [good, good | {"runId": "nobody"}]})
    assert [error["field"] for error in refused.json()["errors"]] == ["grades[1]"]
    api.ok("POST", "/grades", {"grades": [good], "dryRun": True})
    assert standing(run) == []
    assert api.ok("POST", "/grades", {"grades": [good, good | {"value": 2}]}) == {"grades": 2}
    assert standing(run) == [("score", 2)]


def test_runs_are_found_by_grade_prompt_and_model(api):
    low, high, bare = api.run(model="m1"), api.run(promptVersion="p@1"), api.run()
    for run in (low, high, bare):
        run.step()
    high.step(promptVersion="p@2")
    for run, value in ((low, 0.9), (low, 0.2), (high, 0.9)):
        run.grade("score", value)

    assert found(api, grade="score") == {low.id, high.id}
    assert found(api, grade="score", gradeMin=0.9) == {high.id}
    assert found(api, grade="score", gradeMax=0.5) == found(api, model="m1") == {low.id}
    assert found(api, promptVersion="p@1") == found(api, promptVersion="p@2") == {high.id}
    assert api.request("GET", "/runs", gradeMin=1).json()["errors"][0]["field"] == "grade"


def test_a_comment_is_masked_and_goes_with_its_run(gateway, api, run):
    run.call("get_order", "c1", order_id="A-1")
    run.grade("resolved", False, comment=f"Marguerite pasted {SECRET}.")
    assert SECRET not in run.trace()["grades"][0]["comment"]
    api.ok("DELETE", run.path, tenantId=api.tenant, reason="Asked.")
    run.grade("ruling", True, callId="c1", comment="Marguerite again.")

    assert standing(run) == [("resolved", False), ("ruling", True)]
    assert found(api, grade="resolved", gradeValue=0) == {run.id}
    assert "Marguerite" not in everything_stored(gateway.database)


def test_verify_notices_an_edited_grade(database):
    with running(database) as gateway:
        run = gateway.api.run()
        run.step()
        for value in (1e-200, 0.1, False):
            run.grade("score", value)
    assert damage_in(database) == []
    sql(database, "UPDATE grades SET value = 1")
    assert "rows in grades" in damage_in(database)[0].problem
    sql(database, "UPDATE events SET payload = replace(payload, '0.1', '1') WHERE seq = 4")
    assert "4" in damage_in(database)[0].problem
