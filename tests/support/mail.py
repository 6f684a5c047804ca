"""A real SMTP server on loopback, and the settings that send a gateway's notifications to it."""

import email
import email.policy
import json
import re

from aiosmtpd.controller import Controller

from tests.support.processes import eventually, free_port


class Mailbox:
    """Listens while it is entered. `port` is known before, so it can play a server that is down."""

    def __init__(self):
        self.port, self.messages = free_port(), []

    def __enter__(self):
        self._server = Controller(self, "127.0.0.1", self.port, ready_timeout=30)
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"

    def url(self, to="approvers@example.com"):
        return f"mailto://127.0.0.1:{self.port}?from=esclusa@example.com&to={to}"

    def to(self, address):
        return [message for message in self.messages if message["to"] == address]

    def wait_for(self, text):
        """The first message whose body holds this, such as an approval's id."""
        return eventually(lambda: [m for m in self.messages if text in m.get_content()])[0]


def link_in(message):
    [link] = re.findall(r"https?://\S+", message.get_content())
    return link


def channel_file(folder, **channels):
    """For ESCLUSA_NOTIFICATIONS, as in `channel_file(tmp_path, all={"url": mailbox.url()})`."""
    (file := folder / "notifications.yaml").write_text(json.dumps({"channels": channels}))
    return file
