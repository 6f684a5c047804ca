import json

import pytest

from tests.support.api import call, unique
from tests.support.gateway import everything_stored

SECRETS = {
    "bearer": ("Bearer {}", "Zx81kQ" * 6),
    "private key": (
        "-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "MIIEow" * 10,
    ),
}


def in_every_field(api, text):
    """A whole run, with the text wherever text can go. Returns all that the gateway said."""
    run = api.run(runId=f"{unique('r')} {text}", userOrEvent=text, roles=[text])
    setting = dict.fromkeys(("goal", "model", "promptVersion", "parentRunId"), text)
    first = run.step(
        {"Idempotency-Key": unique("t")},
        **setting,
        userMessages=[text],
        retrieval=[{"source": f"web/{text}", "tenantId": text, "content": text}],
        toolCalls=[
            call("search_web", text),
            call("wire_money", key=text, **{text: [text]}),
            call("get_order", order_id={"nested": json.dumps({"a": text})}),
            {"name": text, "arguments": f"{{oops {text}"},
        ],
        memoryWrites=[{"content": text, "kind": text, "sources": [text]}],
        finalAnswer={"text": text, "citations": [{"source": text, "quote": text, "claim": text}]},
    )
    output = {text: text, "again": json.dumps(text), "nan": float("nan")}
    second = run.step(toolResults=[{"callId": text, "status": "success", "output": output}])
    assert (first["decision"], second["decision"]) == ("deny", "allow")

    run = api.run(runId=first["runId"])
    refused = [
        run.send(**{text: text}),
        run.send(route=text),
        api.request("POST", "/evaluate", text.encode(errors="replace")),
    ]
    assert all(response.is_client_error for response in refused)
    admin = [
        api.switch("model", "m", reason=text),
        api.with_key("auditor", text).get("/admin/keys"),
    ]
    read = [
        run.close(reason=text).json(),
        run.events(),
        api.items("/runs"),
        api.items("/approvals"),
    ]
    return json.dumps([first, second, *admin, *read, *(response.text for response in refused)])


@pytest.mark.parametrize("kind", SECRETS)
def test_a_credential_in_any_field_is_in_no_row_log_or_answer(gateway, api, caplog, kind):
    template, secret = SECRETS[kind]
    said = in_every_field(api, template.format(secret))
    assert "[masked:" in said
    for place in (said, caplog.text, everything_stored(gateway.database)):
        assert secret[:20] not in place


@pytest.mark.parametrize("text", ["a\x00b", "a\ud800b", "'; DROP TABLE runs; --%s"], ids=ascii)
def test_odd_characters_are_decided_stored_and_listed(api, text):
    assert json.dumps(text.replace("\x00", "\ufffd").replace("\ud800", "\ufffd")) in in_every_field(
        api, text
    )


def test_a_value_masked_in_one_part_of_a_result_is_absent_from_the_others(gateway, run):
    secret = unique("hunter")
    output = {"structured": {"password": secret}, "text": f"Login with {secret} failed."}
    run.report(run.call("search_web"), "failed", output)
    assert secret not in everything_stored(gateway.database)


def test_a_password_cannot_be_used_to_hide_which_tool_was_called(api, run):
    run.call("search_web", password="search_web", client_secret=api.tenant)
    trace = run.trace()
    assert (trace["tenantId"], trace["toolCalls"][0]["name"]) == (api.tenant, "search_web")
