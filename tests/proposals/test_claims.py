import pytest

from tests.support.api import codes
from tests.support.gateway import policy_directory, running

MANIFEST = """
agents:
  support: {tools: ["*"], sources: ["*"], claims: strict, citations: required}
  lenient: {sources: ["*"]}
  unchecked: {sources: ["*"], claims: "off"}
tools:
  get_order: {authority: read, inputSchema: true}
sources:
  "kb/*": {shared: true}
"""
ARTICLES = [
    {"source": "kb/shipping", "content": "Shipping is free on orders above 50 euros."},
    {"source": "kb/refunds", "content": "Refunds are paid within 30 days of the purchase."},
]


@pytest.fixture(scope="module")
def gateway(new_database, tmp_path_factory):
    with running(new_database(), policy_directory(tmp_path_factory.mktemp("p"), MANIFEST)) as own:
        yield own


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A refund is paid within thirty days [kb/refunds].", []),
        ("Shipping is free above 50 euros [1]. Refunds are paid within 30 days.[2]", []),
        ("Refunds are paid within 30 days [1].", ["claim_unsupported"]),
        ("Refunds are paid within 30 days [kb/refunds]. They are free [7].", ["claim_unsupported"]),
        (
            "Refunds are paid within 30 days [kb/other].",
            ["citation_not_in_context", "claim_unsupported"],
        ),
        ("Refunds are paid within 30 days [and/or] so.", ["citation_missing"]),
    ],
)
@pytest.mark.parametrize("same_step", [True, False])
def test_markers_in_the_text_cite_and_make_claims(run, text, expected, same_step):
    if not same_step:
        run.step(retrieval=ARTICLES)
    reply = run.step(retrieval=ARTICLES if same_step else [], finalAnswer={"text": text})
    assert codes(reply["checks"][-1]) == expected


def test_the_reason_names_the_unsupported_part_and_the_run_lacks_evidence(run):
    run.step(retrieval=ARTICLES)
    claim = {"source": "kb/refunds", "claim": "Refunds are paid within 60 days."}
    [reason] = run.answer("Within 60 days.", claim)["reasons"]
    assert reason["message"].startswith('kb/refunds does not support "60')
    assert run.trace()["finalStatus"] == "evidence_missing"


def test_a_tools_output_supports_a_claim(run):
    run.report(run.call("get_order", "c1"), output='{"order_id": "A-1", "total": 80}')
    assert codes(run.answer("The total of order A-1 is $80 [tool:c1].")) == []
    assert codes(run.answer("The total of order A-1 is $800 [1].", {"source": "tool:c1"})) == [
        "claim_unsupported"
    ]


def test_a_denied_source_supports_nothing_though_it_came_in_the_same_step(run):
    stray = {"source": "kb/refunds", "content": "Refunds are paid within 60 days."}
    run.step(retrieval=ARTICLES)
    run.api.switch("policy", "retrieval.access", mode="block")
    reply = run.step(retrieval=[stray], finalAnswer={"text": f"{stray['content']} [kb/refunds]"})
    assert codes(reply["checks"][-1]) == ["claim_unsupported"]


@pytest.mark.parametrize(
    ("agent", "flags"), [("lenient", ["claim_unsupported"]), ("unchecked", [])]
)
def test_by_default_an_unsupported_claim_is_only_flagged(api, agent, flags):
    run = api.run(agent=agent)
    run.step(retrieval=ARTICLES)
    check = run.answer("Refunds take 2 days [kb/refunds].")
    assert (check["decision"], codes(check, "flag")) == ("allow", flags)


def test_an_answer_that_holds_a_credential_is_denied(api):
    check = api.run(agent="lenient").answer("Use ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8 to log in.")
    assert codes(check) == ["secret_in_answer"]


def test_claims_past_the_limit_are_not_taken_on_trust(run):
    run.step(retrieval=ARTICLES)
    claims = [{"source": "kb/refunds", "claim": "Refunds are paid" + "!" * n} for n in range(201)]
    assert codes(run.answer("So.", *claims[:200])) == []
    assert codes(run.answer("So.", *claims)) == ["claim_unsupported"]
