"""A secret that was masked once stays masked for the rest of its run."""

import json
from urllib.parse import quote

import pytest

from tests.support.api import unique
from tests.support.gateway import damage_in, everything_stored


@pytest.mark.parametrize(
    ("pattern", "echo"),
    [
        ("{}", lambda secret: f"FATAL: role app rejected {secret}."),
        ("p@ss/{}", lambda secret: f"GET /login?x%3D{quote(secret, safe='')} gave 401"),
        ('a "{}" b', lambda secret: {"error": json.dumps({"tried": [secret]})}),
    ],
    ids=["bare", "in a URL", "with spaces, in JSON"],
)
def test_a_password_that_comes_back_bare_is_masked(gateway, run, pattern, echo):
    core = unique("Zq7")
    check = run.call("send_email", password=pattern.format(core))
    run.step(userMessages=["Any luck?"])
    run.report(check, "failed", echo(pattern.format(core)))
    run.answer(f"I tried {pattern.format(core)} in vain.")
    assert core not in everything_stored(gateway.database)
    [made] = run.trace()["toolCalls"]
    assert made["arguments"]["password"] in json.dumps(made["output"])
    assert damage_in(gateway.database) == []


def test_only_the_whole_secret_is_masked_and_only_in_its_run(api, run):
    run.call("send_email", password="Wint3rgreen")
    other = api.run()
    for each, said in ((run, "Wint3rgree, Wint3rgreens"), (other, "Wint3rgreen")):
        each.step(userMessages=[said])
        assert each.trace()["steps"][-1]["userMessages"] == [said]


def test_erasure_removes_the_marks(gateway, api, run):
    run.call("send_email", password=unique("Zq7"))
    [mark] = run.events()[-1]["payload"]["secretMarks"]
    api.ok("DELETE", run.path, tenantId=api.tenant)
    assert mark["digest"] not in everything_stored(gateway.database)
