import asyncio
import json
import socket
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from pydantic import ValidationError

from control_plane.app import set_up
from control_plane.domain.approvals import Approval
from control_plane.domain.errors import Refusal
from control_plane.domain.switches import Switch, Trip
from control_plane.features.notifications import notices
from control_plane.features.notifications.channel import Channel
from control_plane.features.notifications.channel_file import read_channels
from control_plane.settings import Settings
from tests.support.mail import Mailbox, channel_file, link_in

ORIGIN = "https://esclusa.example.com"
SLACK = "https://hooks.slack.com/services/T0SECRET/B0SECRET/SECRETSECRET"
TEAMS = "workflows://teams.example.com/SECRETflow/SECRETsignature"
HOSTILE = "<!here> <at>a</at> @all *b* [c](http://d)\r\nBcc: e@f =?utf-8?q?g?= _h_"
NOW = datetime(2027, 3, 1, tzinfo=UTC)


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(
            json.loads(self.rfile.read(int(self.headers["content-length"])))
        )
        self.send_response(404 if "gone" in self.path else 200)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    """Takes every HTTP request that Apprise makes, whichever host it is for."""
    send = requests.Session.send

    def to_loopback(session, request, **options):
        request.url = f"http://127.0.0.1:{server.server_port}{request.path_url}"
        return send(session, request, **options | {"proxies": {}})

    monkeypatch.setattr(requests.Session, "send", to_loopback)
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.received = []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def approval(**fields):
    usual = {"id": "apr_1", "tenant_id": "acme", "agent": "support", "role": "finance"}
    return Approval.model_construct(**usual | {"expires_at": NOW} | fields)


def test_names_stay_text_in_slack_teams_and_mail(service):
    names = dict.fromkeys(["tenant_id", "agent", "role", "subject"], HOSTILE)
    notice = notices.of_approval(approval(boundary="tool", **names), ORIGIN)
    with Mailbox() as mail:
        for url in (SLACK, TEAMS, mail.url()):
            assert asyncio.run(Channel(url).send(notice)) is None

    card = f"{ORIGIN}/console/approvals/apr_1"
    link = f"[Review it]({card})"
    [slack], [teams] = (message["attachments"] for message in service.received)
    title, body = (block["text"] for block in teams["content"]["body"])
    [message] = mail.messages
    assert slack["text"].endswith(f"Review it: {card}")
    assert body.endswith(link)
    assert link_in(message) == card
    assert (message["bcc"], message["subject"]) == (None, notice.title)
    shown = [slack["title"], slack["text"], title, body.removesuffix(link), message.get_content()]
    for text in shown:
        assert "here" in text
        assert not any(mark in text for mark in [*"<>&@*[]=", "http://", "_h", "Bcc:"])


def test_a_tripped_run_is_named_as_text():
    trip = Trip(tripwire="loops", run_id=HOSTILE)
    switch = Switch(
        kind="run", name=HOSTILE, tenant_id="acme", reason="", set_by="", set_at=NOW, tripped=trip
    )
    notice = notices.of_switch(switch, ORIGIN)
    assert not set("<>@*[") & set(notice.title + notice.text)


@pytest.mark.parametrize("name", ["fs__write_file", "github.create-issue", "München/東京 2"])
def test_an_ordinary_name_is_left_as_it_is(name):
    assert notices.inert(name) == name


def test_a_held_source_is_not_named():
    notice = notices.of_approval(approval(boundary="retrieval", subject="hr/layoffs"), ORIGIN)
    assert "layoffs" not in repr(notice)


def test_a_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(Channel, "seconds", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        channel = Channel(f"json://127.0.0.1:{silent.getsockname()[1]}?rto=60")
        assert asyncio.run(channel.send(notices.of_test("a", ORIGIN))) == "timed out"


@pytest.mark.parametrize(
    ("channel", "told"),
    [
        ("{url: 'slak://SECRET'}", "a.url: Apprise cannot use this URL"),
        ("{url: 'slack://SECRET'}", "a.url: Apprise cannot use this URL"),
        ("{url: 'mailto://u:SECRET@example.com?to=nobody'}", "a recipient or an option"),
        (f"{{url: '{SLACK} {TEAMS}'}}", "one URL"),
        ("{url: '${NO_SUCH_HOOK}'}", "NO_SUCH_HOOK is not set"),
        (SLACK, "Expected a mapping"),
        (f"{{url: ['{SLACK}']}}", "Expected text"),
        (f"{{url: '{SLACK}', tenant: [acme]}}", "Did you mean tenants?"),
        (f"{{url: '{SLACK}', roles: []}}", "a.roles: This is empty"),
        (f"{{url: '{SLACK}', about: [switch]}}", "Did you mean switches?"),
        (f"{{url: '{SLACK}', about: [switches], roles: [a]}}", "`roles` chooses among approvals"),
    ],
)
def test_a_mistake_stops_the_start_and_quotes_no_url(tmp_path, sqlite, logged, channel, told):
    (file := tmp_path / "channels.yaml").write_text(f"channels:\n  a: {channel}\n")
    settings = Settings(database=sqlite, notifications=file, public_url=ORIGIN)
    with pytest.raises(Refusal, match=r"channels\.yaml:2: ") as refusal:
        asyncio.run(set_up(settings, None))
    assert told in str(refusal.value)
    assert "SECRET" not in str(refusal.value) + logged()


def test_a_file_that_is_missing_or_has_nowhere_to_link_to_is_refused(tmp_path):
    with pytest.raises(Refusal, match="cannot be read"):
        read_channels(tmp_path / "missing.yaml")
    with pytest.raises(ValidationError, match="ESCLUSA_PUBLIC_URL"):
        Settings(notifications="channels.yaml")


def test_the_operator_can_test_each_channel(offline, service, tmp_path, logged):
    gone = {"url": "json://127.0.0.1/gone/SECRET"}
    file = channel_file(tmp_path, slack={"url": "${HOOK}", "roles": ["finance "]}, old=gone)
    esclusa = offline.using(
        ESCLUSA_NOTIFICATIONS=str(file), ESCLUSA_PUBLIC_URL=ORIGIN, HOOK=f"{SLACK}\n"
    )
    row = esclusa("notifications", "test", "slack").splitlines()[1]
    assert row.split() == ["slack", "approvals", "*", "finance", "sent"]
    assert service.received[0]["attachments"][0]["text"].endswith(f"{ORIGIN}/console")

    both = esclusa.invoke("notifications", "test")
    assert (both.exit_code, both.stdout.count("failed: status 404")) == (1, 1)
    assert "SECRET" not in both.output + logged()
    assert "There are: slack, old" in esclusa.fails("notifications", "test", "slak")
