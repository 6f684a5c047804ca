import socket

import pytest

from tests.support.gateway import POLICY, everything_stored, policy_directory, running
from tests.support.mail import Mailbox, channel_file, link_in
from tests.support.processes import eventually

ORIGIN = "https://esclusa.example.com"
TRIPWIRE = "tripwires: {flaky: {when: toolFails, match: shell, count: 1, within: 1m}}"


@pytest.fixture(autouse=True)
def unthrottled(monkeypatch):
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)


@pytest.fixture
def notifying(tmp_path):
    manifest = (POLICY / "esclusa.yaml").read_text() + TRIPWIRE
    policy = policy_directory(tmp_path / "policy", manifest)
    return lambda database, **channels: running(
        database, policy, public_url=ORIGIN, notifications=channel_file(tmp_path, **channels)
    )


def trip(run):
    run.report(run.call("shell"), "failed")


def card(check):
    return f"{ORIGIN}/console/approvals/{check['approval']['id']}"


def test_each_channel_hears_once_of_what_is_on_its_route_while_another_hangs(database, notifying):
    with Mailbox() as mail, socket.create_server(("127.0.0.1", 0)) as silent:
        channels = {
            "hung": {"url": f"json://127.0.0.1:{silent.getsockname()[1]}/secret-token?rto=60"},
            "all": {"url": mail.url("all@example.com")},
            "money": {
                "url": mail.url("money@example.com"),
                "tenants": ["ac*"],
                "roles": ["finance"],
            },
            "oncall": {"url": mail.url("oncall@example.com"), "about": ["switches"]},
        }
        with notifying(database, **channels) as gateway, notifying(database, **channels):
            acme = gateway.api.run(tenantId="acme", runId="private-run", goal="private goal")
            foreign = gateway.api.run(tenantId="globex").call("wire_money")
            for_a_lead = acme.call("manage_ticket", action="delete")
            gateway.api.switch("tool", "export")  # set by hand, so someone knows
            trip(acme)
            held = acme.call("wire_money", to="private-account")
            eventually(lambda: len(mail.messages) >= 6)
        assert "secret-token" not in everything_stored(database)

    def links(name):
        return [link_in(message) for message in mail.to(f"{name}@example.com")]

    switches = f"{ORIGIN}/console/switches"
    assert links("all") == [card(foreign), card(for_a_lead), switches, card(held)]
    assert links("money") == [card(held)]
    assert links("oncall") == [switches]
    assert mail.to("money@example.com")[0]["subject"] == "Approval needed to call wire_money"
    assert mail.to("oncall@example.com")[0]["subject"] == "Switched off: the tool shell"
    assert not any("private" in m["subject"] + m.get_content() for m in mail.messages)


def test_a_channel_hears_neither_of_history_nor_of_what_was_settled_while_it_was_down(
    sqlite, notifying, logged
):
    mail = Mailbox()
    with notifying(sqlite) as gateway:
        gateway.clock.advance(minutes=30)  # so that it is still waiting at the end
        gateway.api.run().call("wire_money", to="before the channel was added")
    with notifying(sqlite, mail={"url": mail.url()}) as gateway:
        api = gateway.api
        api.run().call("issue_refund", order_id="expires", amount=500)
        api.approver("finance").decide(api.run().call("wire_money", to="decided"))
        trip(api.run())
        api.lift("tool", "shell")
        for _ in range(20):  # more than it looks ahead
            api.switch("tool", "export")
        gateway.clock.advance(minutes=30)
        waiting = api.run().call("wire_money", to="still waiting")
        eventually(lambda: "notification to mail failed (Connection refused)" in logged())
    with mail, notifying(sqlite, mail={"url": mail.url() + "&cto=5"}) as gateway:
        gateway.clock.advance(minutes=61)
        mail.wait_for(card(waiting))
    assert len(mail.messages) == 1
    assert "127.0.0.1" not in logged()
