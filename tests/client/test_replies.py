"""The client's own reply models follow the gateway's, and outlast additions to them."""

import json
from pathlib import Path

import pytest

from control_plane.features.catalogue import grants
from esclusa import Esclusa, replies
from tests.client.network import network_to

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


def test_a_source_with_an_unknown_decision_is_filtered_out(api, key):
    with network_to(api) as network, Esclusa(network.url, key) as client:
        network.faults += ["pass", "decide defer"]
        run = client.run(user="u")
        admitted = [run.filter(["kb/a"], lambda name: {"source": name}) for _ in range(2)]
    assert admitted == [["kb/a"], []]
