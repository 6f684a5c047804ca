"""A family as people meet it: in a terminal, a report, the console, a webhook and `verify`."""

import json

import pytest

from control_plane.domain.trace import ReferenceRunTrace
from control_plane.features.approvals import command as approvals
from control_plane.features.approvals.model import ApprovalDetail
from control_plane.features.feed.webhooks import _message
from control_plane.features.runs.report import incident_report
from control_plane.features.runs.story import print_timeline
from tests.console.visitor import Visitor
from tests.decide.test_delegation import POLICY
from tests.support.api import Api
from tests.support.gateway import damage_in, running, sql
from trace_store.log import event_of


@pytest.fixture(scope="module")
def store(new_database):
    return new_database()


@pytest.fixture(scope="module")
def gateway(store):
    with running(store, POLICY) as own:
        yield own


def family(api):
    root = api.run(runId="root", goal="Settle the invoice", model="m1")
    root.step(userMessages=["Pay ana@example.com."])
    child = root.child(root.call("hand_over", "c1"), runId="child")
    leaf = child.child(child.call("hand_over", "c2"), runId="leaf", goal="Pay")
    leaf.call("mail", "m1", to="ana@example.com")
    leaf.retrieve("web/page", content="Anything.")
    return root, leaf, leaf.call("wire", to="ana@example.com")["approval"]["id"]


def test_the_timeline_and_the_report_lead_up_and_down(api, capsys):
    root, leaf, _ = family(api)
    top, bottom = (ReferenceRunTrace.model_validate(run.trace()) for run in (root, leaf))

    print_timeline(top), print_timeline(bottom)

    shown = capsys.readouterr().out
    assert "delegated to helper, as the run child" in shown
    assert "Below     helper (child): running\n            helper (leaf): needs_approval" in shown
    assert "Above     support (root) > helper (child)" in shown
    assert "\n  - `helper`, as the run `leaf`, from the call `c2`" in incident_report(top)
    assert "- `In the run leaf, mail (m1): Recall it." in incident_report(top)
    assert "esclusa switch stop run root" in incident_report(bottom)


def test_an_approver_is_told_who_delegated_and_what_the_root_was_asked(api, store, capsys):
    *_, held = family(api)
    card = Visitor.of(api).read(f"/approvals/{held}")
    assert "Root goalSettle the invoice Delegated bysupport root \u203a helper child" in card
    assert '"ana@example.com" From the user' in card

    approvals._detail(ApprovalDetail.model_validate(api.get(f"/approvals/{held}")))
    assert "Root goal Settle the invoice\nAbove     support (root) >" in capsys.readouterr().out

    asked = f"tenant_id = '{api.tenant}' AND type = 'approval.requested'"
    [row] = sql(store, f"SELECT * FROM events WHERE {asked}")
    message = _message(event_of(row))
    assert json.loads(message)["data"]["delegators"][0] == {"runId": "root", "agent": "support"}
    assert "invoice" not in message


def test_closing_a_run_withdraws_the_approvals_below_it(api):
    root, _, held = family(api)
    root.close().raise_for_status()
    assert api.get(f"/approvals/{held}")["status"] == "withdrawn"


def test_a_switchs_preview_counts_the_runs_below(api):
    family(api)
    admin = Visitor.of(api)
    for kind, name, count in [
        ("run", "root", 4),
        ("run", "child", 3),
        ("agent", "support", 4),
        ("model", "m1", 4),
    ]:
        preview = admin.read("/switches/new", kind=kind, name=name, tenantId=api.tenant)
        assert f"stopped {count} of 4 allowed" in preview


def test_verify_notices_a_tampered_family(database):
    tamperings = [
        ("UPDATE counters SET used = '0' WHERE {} AND counter = 'writes'", None, "writes per run"),
        ("DELETE FROM counters WHERE {} AND per = 'below'", None, "untrusted per below"),
        ("DELETE FROM claims WHERE {} AND run_id = 'child'", "child", "rows in claims"),
        ("UPDATE runs SET as_ancestor = NULL WHERE {} AND run_id = 'root'", "root", "rows in runs"),
        ("UPDATE runs SET root_id = 'leaf' WHERE {} AND run_id = 'leaf'", "leaf", "rows in runs"),
    ]
    with running(database, POLICY) as gateway:
        for number in range(len(tamperings)):
            family(Api(gateway.http, tenant=str(number)))
    assert damage_in(database) == []

    for number, (statement, *_) in enumerate(tamperings):
        assert sql(database, statement.format(f"tenant_id = '{number}'"))

    found = {damage.tenant_id: damage for damage in damage_in(database)}
    for number, (_, run_id, said) in enumerate(tamperings):
        assert (found[str(number)].run_id, said in found[str(number)].problem) == (run_id, True)
