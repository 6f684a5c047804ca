"""The client's own reply models follow the gateway's, and outlast additions to them."""

import json
from pathlib import Path

import httpx2
import pytest

from control_plane.features.catalogue import grants
from esclusa import Denied, Esclusa, replies

RESPONSE = json.loads((Path(__file__).parents[2] / "schemas/response.schema.json").read_text())


def shape(schema):
    """Names, types and what is required. Choices are left out, since the client takes any."""
    if isinstance(schema, list):
        return [shape(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {"type", "format", "$ref", "anyOf", "items", "required", "additionalProperties"}
    named = {
        key: {name: shape(each) for name, each in schema[key].items()}
        for key in schema.keys() & {"properties", "$defs"}
    }
    return named | {key: shape(schema[key]) for key in schema.keys() & kept}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (replies.Evaluation, RESPONSE),
        (replies.GrantedTool, grants.GrantedTool.model_json_schema()),
        (replies.GrantedSource, grants.GrantedSource.model_json_schema()),
    ],
)
def test_a_reply_has_the_shape_that_the_gateway_publishes(ours, theirs):
    assert shape(ours.model_json_schema()) == shape(theirs)


def test_no_reply_insists_on_a_known_choice():
    for model in (replies.Evaluation, replies.GrantedTool):
        assert '"enum"' not in json.dumps(model.model_json_schema())


def test_a_reply_is_written_as_it_was_sent(api):
    call = {"name": "issue_refund", "arguments": {"order_id": "A-1", "amount": 250}}
    step = {"runId": "r", "tenantId": api.tenant, "agent": "support", "userOrEvent": "u"}
    sent = api.ok("POST", "/evaluate", step | {"toolCalls": [call]})
    assert sent["checks"][0]["approval"]
    assert replies.Evaluation.model_validate(sent).to_json() == sent


@pytest.fixture
def newer(monkeypatch):
    """A run on a gateway whose every answer is full of things that this client never heard of."""

    def answering(decision):
        reason = {"policy": "p", "code": "new", "effect": "new", "message": "Not yet.", "new": 1}
        approval = {"id": "a", "role": "finance", "expiresAt": "2030-01-01T00:00:00Z"}
        check = {"boundary": "new", "subject": "s", "decision": decision, "new": {}}
        check |= {"reasons": [reason], "approval": approval}
        reply = {"runId": "r", "decision": decision, "status": "new", "checks": [check], "new": []}
        reply |= {"stateVersion": "1", "policyVersion": "1"}
        monkeypatch.setattr(httpx2.Client, "send", lambda *_: httpx2.Response(200, json=reply))
        return Esclusa(key="unused").run(user="u")

    return answering


def test_an_allow_stands_beside_unknown_fields_and_values(newer):
    assert newer("allow").check_call("get_order", {}).reasons[0].code == "new"


@pytest.mark.parametrize("decision", ["defer", "Allow", "allow_once", ""])
def test_an_unknown_decision_is_never_an_allow(newer, decision):
    run = newer(decision)
    with pytest.raises(Denied, match="Not yet"):
        run.check_call("get_order", {}, wait=5)
    assert run.filter(["kb/a"], lambda name: {"source": name}) == []
