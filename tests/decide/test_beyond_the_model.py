"""Sequences that lie outside what the state machine's model describes."""

from pathlib import Path

import pytest

from tests.support.api import call, codes
from tests.support.gateway import running


@pytest.fixture(scope="module")
def gateway(new_database):
    """Not the shared one: it has another policy, and its clock runs days ahead."""
    policy = Path(__file__).with_name("policy")
    with running(new_database(), policy, policy_seconds=60, store_seconds=60) as own:
        yield own


def test_a_retry_resumed_twice_is_granted_once(run):
    payment = call("pay", "c1", key="invoice-7", amount=0.1)
    run.step(toolCalls=[payment])
    saved = {"toolResults": [{"callId": "c1", "status": "failed"}], "toolCalls": [payment]}

    decisions = [run.check(**saved)["decision"] for _ in range(2)]

    assert decisions.count("allow") <= 1


def test_a_write_that_was_held_back_is_no_original(run):
    twice = [call("pay", "c1", amount=0.1), call("pay", "c2", amount=0.1)]

    first, second = run.step(toolCalls=twice, atomic=True)["checks"]

    assert codes(first) == ["step_not_granted"]
    assert "original" not in second


def test_an_atomic_step_that_needs_one_approval_twice_says_what_held_it(api, run):
    api.approver("lead").decide(run.call("reveal")).raise_for_status()

    checks = run.step(toolCalls=[call("reveal"), call("reveal")], atomic=True)["checks"]

    assert "allow" not in [check["decision"] for check in checks]
    assert any(codes(check) != ["step_not_granted"] for check in checks)
