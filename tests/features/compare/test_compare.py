import pytest

from tests.support.api import call


def compare(api, **asked):
    return api.get("/stats/compare", **{"tenantId": api.tenant, "grade": "ok"} | asked)


def graded(api, value, **fields):
    run = api.run(**fields)
    run.step()
    run.grade("ok", value)
    return run


def test_groups_sum_up_their_runs(api):
    graded(api, 2, model="m1").step(usage={"costUsd": 0.3}, toolCalls=[call("drop_database")])
    graded(api, 0, model="m1").grade("ok", 4)
    api.run(model="m1").call("search_web")
    graded(api, True)

    first, unnamed = compare(api, by="model")["groups"]

    assert first == {
        "value": "m1",
        "runs": 3,
        "graded": 2,
        "mean": 3,
        "interval": pytest.approx([3 - 12.7062, 3 + 12.7062]),
        "denialRate": pytest.approx(1 / 3),
        "costUsd": pytest.approx(0.1),
    }
    assert (unnamed["value"], unnamed["mean"], unnamed["interval"][1]) == (None, 1, 1)
    assert [g["runs"] for g in compare(api, by="agent", decision="deny")["groups"]] == [1]
    version = api.get("/readyz")["policyVersion"]
    [group] = compare(api, by="policyVersion", baseline=version, candidate="other")["groups"]
    assert (group["value"], group["runs"]) == (version, 2)


def test_an_agents_own_grades_count_only_when_asked_for(api):
    agent = api.with_key("agent", tenantId=api.tenant)
    graded(api, False).on(agent).grade("ok", True)
    graded(agent, True)
    [[without], [counted]] = (compare(api, includeOwn=own)["groups"] for own in (False, True))
    assert [(g["graded"], g["mean"]) for g in (without, counted)] == [(1, 0), (2, 0.5)]
    assert agent.request("GET", "/stats/compare", grade="ok").status_code == 403


def test_a_run_counts_once_however_many_calls_were_graded(api, run):
    for call_id, value in (("c1", True), ("c2", False)):
        run.call("search_web", call_id)
        run.grade("ok", value, callId=call_id)
    [group] = compare(api)["groups"]
    assert (group["graded"], group["mean"]) == (1, 0.5)


def test_only_the_runs_of_a_rollout_are_called_random(api):
    def push(text, **options):
        body = {"content": text, "tenantId": api.tenant, **options}
        return api.ok("POST", "/admin/prompts/support/versions", body)["promptVersion"]

    graded(api, True, promptVersion=(old := push("Be kind.")))
    pair = {"baseline": old, "candidate": (new := push("Be brief.", share=0.5))}
    since = compare(api, **pair)["rollout"]["since"]
    for label in (old, new):
        graded(api, True, promptVersion=label)

    assert not compare(api)["randomized"]
    assert compare(api, since=since)["randomized"]
    assert not compare(api, since=since, status="running")["randomized"]
    graded(api, True)  # it names no prompt, so no rollout placed it
    mixed = compare(api, since=since)
    assert (mixed["randomized"], mixed["rollout"]["since"]) == (False, since)
    api.switch("prompt", new)
    graded(api, True, promptVersion=old)
    assert not compare(api, since=since)["randomized"]
    during = compare(api, **pair, duringRollout=True)
    assert (during["randomized"], [group["runs"] for group in during["groups"]]) == (True, [1, 1])
