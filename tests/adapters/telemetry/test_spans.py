import json
from itertools import pairwise

import pytest

from tests.adapters.telemetry.collector import PARENT_ID, TRACE_ID, TRACED, attributes
from tests.support.api import ADMIN_KEY, call

CREDENTIAL = "ghp_" + "a1B2c3D4e5F6" * 3
FULL_STEP = {
    "userOrEvent": "private-user",
    "goal": f"private-goal {CREDENTIAL}",
    "userMessages": [f"private-message {CREDENTIAL}"],
    "retrieval": [{"source": "payroll/private-source", "content": "private-denied-text"}],
    "toolCalls": [call("search_web", "c1", q=f"private-query {CREDENTIAL}"), call("private_tool")],
    "memoryWrites": [{"kind": "private-kind", "content": f"private-memory {CREDENTIAL}"}],
    "finalAnswer": {"text": f"private-answer {CREDENTIAL}"},
}


def stored_trace_ids(run):
    return [e["payload"].get("traceId") for e in run.events() if e["type"] == "step.decided"]


def test_a_step_and_its_rulings_join_the_callers_trace(exporting, collector):
    with exporting() as api:
        run = api.run()
        run.step(userMessages=["The agent is named only in this step."])
        calls = [call("get_order", "c1", order_id="A-1"), call("wire_money", "c2")]
        reply = run.step(TRACED, agent=None, retrieval=[{"source": "web/a"}], toolCalls=calls)
        stored = stored_trace_ids(run)

    root, step, *rulings = collector.spans
    assert stored == [root.trace_id.hex(), TRACE_ID]
    assert (root.parent_span_id, step.parent_span_id.hex()) == (b"", PARENT_ID)
    assert [span.name for span in rulings] == ["check retrieval", "check tool", "check tool"]
    assert {(s.trace_id.hex(), s.parent_span_id) for s in rulings} == {(TRACE_ID, step.span_id)}
    edges = [at for s in rulings for at in (s.start_time_unix_nano, s.end_time_unix_nano)]
    edges = [step.start_time_unix_nano, *edges, step.end_time_unix_nano]
    assert all(earlier <= later for earlier, later in pairwise(edges))

    shared = {
        "gen_ai.agent.name": "support",
        "gen_ai.conversation.id": run.id,
        "esclusa.tenant": api.tenant,
        "esclusa.policy.version": reply["policyVersion"],
        "esclusa.decision": "escalate",
        "esclusa.policies": ["tool.approval"],
        "esclusa.codes": ["approval_required"],
    }
    assert attributes(step).items() >= shared.items()
    assert attributes(rulings[-1]) == shared | {
        "esclusa.boundary": "tool",
        "esclusa.approval.id": reply["checks"][-1]["approval"]["id"],
        "gen_ai.tool.name": "wire_money",
        "gen_ai.tool.call.id": "c2",
    }
    assert collector.resource["service.name"] == "esclusa"


def test_only_rulings_that_bind_have_a_span(exporting, collector):
    calls = [call("search_web"), call("drop_database")]
    with exporting() as api:
        run = api.run()
        for _ in range(2):
            run.step({"Idempotency-Key": "once"}, atomic=True, toolCalls=calls)

    first, held_back, denied, replay = map(attributes, collector.spans)
    assert held_back["esclusa.codes"] == ["step_not_granted"]
    assert denied["gen_ai.tool.name"] == "drop_database"
    assert (first["esclusa.replayed"], replay["esclusa.replayed"]) == (False, True)


def test_no_content_leaves_by_default(exporting, collector):
    with exporting() as api:
        run = api.run()
        run.step(**FULL_STEP)
        refused = api.run(agent=None).send(**FULL_STEP)
        api.request("GET", "/runs/private-run")
        api.request("GET", "/private-path")

    *decided, failed = collector.spans
    assert len(decided) == 6
    assert refused.status_code == 422
    assert failed.status.code == failed.status.STATUS_CODE_ERROR
    assert attributes(failed).keys() == {"error.type"}
    for secret in ("private", CREDENTIAL, ADMIN_KEY):
        assert secret not in collector.everything


def test_captured_content_is_what_was_stored(exporting, collector):
    with exporting(OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="SPAN_ONLY") as api:
        run = api.run()
        run.step(**FULL_STEP)
        stored = [e["payload"]["proposal"] for e in run.events() if e["type"] == "proposal.checked"]

    step, *rulings = map(attributes, collector.spans)
    assert [json.loads(ruling["esclusa.proposal"]) for ruling in rulings] == stored
    assert step["esclusa.user"] == "private-user"
    assert step["esclusa.goal"].startswith("private-goal")
    assert step["esclusa.messages"][0].startswith("private-message")
    for secret in ("private-denied-text", CREDENTIAL):
        assert secret not in collector.everything


def test_the_sampler_and_the_service_name_are_honoured(exporting, collector):
    with exporting(OTEL_TRACES_SAMPLER="parentbased_always_off", OTEL_SERVICE_NAME="gate") as api:
        run = api.run()
        for headers in (None, {"traceparent": f"00-{'1' * 32}-{PARENT_ID}-00"}, TRACED):
            run.step(headers, userMessages=["Hello."])
        assert stored_trace_ids(run) == [None, "1" * 32, TRACE_ID]

    assert [span.trace_id.hex() for span in collector.spans] == [TRACE_ID]
    assert collector.resource["service.name"] == "gate"


@pytest.mark.parametrize(
    ("traceparent", "stored"),
    [
        (TRACED["traceparent"], TRACE_ID),
        ("", None),
        ("nonsense", None),
        (f"00-{'0' * 32}-{PARENT_ID}-01", None),
        (f"ff-{TRACE_ID}-{PARENT_ID}-01", None),
    ],
)
def test_a_valid_trace_id_is_stored_even_with_export_off(run, traceparent, stored):
    run.step({"traceparent": traceparent}, userMessages=["Hello."])
    assert stored_trace_ids(run) == [stored]
