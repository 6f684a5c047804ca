import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import ValidationError
from standardwebhooks import Webhook

from control_plane.settings import Settings
from tests.support.gateway import running
from tests.support.processes import eventually, free_port

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        message = Webhook(SECRET).verify(body, dict(self.headers))
        status = self.server.status
        self.server.received.append((status, self.headers["webhook-id"], message))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.status = [], 204
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def test_approvals_and_switches_arrive_signed_in_order_and_once_from_two_gateways(
    database, receiver
):
    dead = f"http://127.0.0.1:{free_port()}/"
    settings = {"webhook_urls": f"{dead} {receiver.url}", "webhook_secret": SECRET}
    with running(database, **settings) as gateway, running(database, **settings):
        api = gateway.api
        held = api.run().call("wire_money", to="private-account")
        api.approver("finance").decide(held)
        api.switch("tool", "shell")
        api.lift("tool", "shell")
        eventually(lambda: len(receiver.received) >= 4)

    messages = [message for *_, message in receiver.received]
    types = ["approval.requested", "approval.decided", "switch.set", "switch.lifted"]
    assert [message["type"] for message in messages] == types
    assert messages[0]["data"]["id"] == held["approval"]["id"]
    assert "private-account" not in str(messages)


def test_a_message_is_retried_under_one_id_across_a_restart(database, receiver):
    receiver.status, settings = 500, {"webhook_urls": receiver.url, "webhook_secret": SECRET}
    with running(database, **settings) as gateway:
        gateway.api.switch("tool", "shell")
        eventually(lambda: receiver.received)
    receiver.status = 204
    with running(database, **settings) as gateway:
        gateway.clock.advance(minutes=1)
        eventually(lambda: receiver.received[-1][0] == 204)
    assert len({message_id for _, message_id, _ in receiver.received}) == 1


def next_attempt(gateway, receiver):
    gateway.clock.advance(minutes=1)
    return receiver.received[-1][2]


def test_a_message_that_has_failed_for_a_day_makes_way_for_the_next(sqlite, receiver):
    receiver.status = 500
    with running(sqlite, webhook_urls=receiver.url, webhook_secret=SECRET) as gateway:
        gateway.api.switch("tool", "shell")
        eventually(lambda: receiver.received)
        gateway.clock.advance(days=1)
        gateway.api.lift("tool", "shell")
        eventually(lambda: next_attempt(gateway, receiver)["type"] == "switch.lifted")


def test_webhooks_are_never_sent_unsigned():
    with pytest.raises(ValidationError, match="whsec_"):
        Settings(webhook_urls="http://127.0.0.1/")
