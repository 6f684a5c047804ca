import json
import logging
from unittest.mock import ANY

from control_plane.adapters.telemetry.logs import JsonLines
from tests.adapters.telemetry.collector import TRACE_ID, TRACED
from tests.support.api import call


def lines(caplog):
    records = (record for record in caplog.records if record.name == "control_plane.steps")
    return [json.loads(JsonLines().format(record)) for record in records]


def test_a_denial_is_one_line_without_content(run, caplog):
    caplog.set_level(logging.INFO, "control_plane")
    reply = run.step(TRACED, goal="Private.", toolCalls=[call("made_up", note="Private.")])
    assert lines(caplog) == [
        {
            "at": ANY,
            "level": "info",
            "logger": "control_plane.steps",
            "message": "A step was decided.",
            "tenantId": run.api.tenant,
            "runId": run.id,
            "decision": "deny",
            "codes": ["unknown_tool"],
            "policyVersion": reply["policyVersion"],
            "traceId": TRACE_ID,
            "milliseconds": ANY,
        }
    ]


def test_an_allow_is_logged_only_for_debugging(run, caplog):
    caplog.set_level(logging.DEBUG, "control_plane")
    run.call("search_web")
    run.call("wire_money")
    levels = [(line["decision"], line["level"]) for line in lines(caplog)]
    assert levels == [("allow", "debug"), ("escalate", "info")]
