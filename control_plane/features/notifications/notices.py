"""What a channel is told: that something waits, and where to look. The rest needs a sign-in."""

import re
from dataclasses import dataclass

from control_plane.console.links import link
from control_plane.domain.approvals import Approval
from control_plane.domain.switches import Switch
from control_plane.domain.text import clip
from control_plane.domain.visible import visible

# All ASCII punctuation but `,-./`, and `_` except inside a word, where it starts no emphasis.
_MARKUP = re.compile(r"[!-+:-@\[-^`{-~]|\b_+|_+\b")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}
# The name of a source can be private, as that of a file or the query in an address is.
_ACTIONS = {"retrieval": "read a source", "memory": "remember something"}


@dataclass(frozen=True)
class Notice:
    title: str
    lines: list[str]
    link_label: str
    url: str

    @property
    def text(self) -> str:
        return "\n".join([*self.lines, "", f"{self.link_label}: {self.url}"])

    @property
    def markdown(self) -> str:
        return "\n\n".join([*self.lines, f"[{self.link_label}]({self.url})"])


def of_approval(approval: Approval, origin: str) -> Notice:
    action = _ACTIONS.get(approval.boundary, "give an answer")
    if approval.boundary == "tool":
        action = f"call {inert(approval.subject)}"
    lines = [
        f"The agent {inert(approval.agent)} asks to {action}.",
        f"Tenant: {inert(approval.tenant_id)}",
        f"Approver's role: {inert(approval.role)}",
        f"Expires: {approval.expires_at:%Y-%m-%d %H:%M} UTC",
    ]
    card = origin + link(f"/approvals/{approval.id}")
    return Notice(f"Approval needed to {action}", lines, "Review it", card)


def of_switch(switch: Switch, origin: str) -> Notice:
    target = f"the {switch.kind} {inert(switch.name)}"
    lines = [
        f"The tripwire {inert(switch.key.tripwire)} stopped {target}: {switch.reason}",
        f"Tenant: {inert(switch.key.tenant_id)}",
        f"Since: {switch.set_at:%Y-%m-%d %H:%M} UTC",
    ]
    return Notice(f"Switched off: {target}", lines, "See the switch", origin + link("/switches"))


def of_test(channel: str, origin: str) -> Notice:
    lines = [f"This is a test of the channel {inert(channel)}. Nothing is waiting."]
    return Notice("A test from Esclusa", lines, "Open the console", origin + link())


def inert(name: str) -> str:
    """Every service has its own markup and mentions, and no escape works in all of them.

    So their punctuation becomes its full-width twin, which reads the same and means nothing.
    """
    return _MARKUP.sub(lambda found: found[0].translate(_FULL_WIDTH), clip(visible(name), 80))
