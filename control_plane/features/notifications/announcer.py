"""Which events a channel hears of."""

from control_plane.domain.chain import Event
from control_plane.domain.events import ApprovalRequested, SwitchSet
from control_plane.domain.keys import Reach
from control_plane.features.feed.delivery import Recipient
from control_plane.features.notifications import notices
from control_plane.features.notifications.channel import Channel
from control_plane.features.notifications.model import Route
from control_plane.gateway import Gateway
from trace_store import approvals, switches
from trace_store.tx import Tx

_TYPES = {"approvals": ApprovalRequested.type, "switches": SwitchSet.type}


class Announcer(Recipient):
    seconds = Channel.seconds

    def __init__(self, gateway: Gateway, name: str, route: Route, channel: Channel) -> None:
        self._gateway, self._route, self._channel = gateway, route, channel
        # By name, so that what a channel missed arrives once its URL is put right.
        self.key = f"channel:{gateway.digest('channel', name)[:16]}"
        self.label = f"notification to {name}"
        self.types = [_TYPES[topic] for topic in route.topics]

    def wants(self, tx: Tx, event: Event) -> bool:
        """Only what is on its route, and still needs someone."""
        now, tenant_id = self._gateway.now(), event.tenant_id
        match event.body:
            case ApprovalRequested(approval=asked) if self._route.takes(tenant_id, asked.role):
                current = approvals.get(tx, Reach(), asked.id)
                return current is not None and current.status_at(now) == "pending"
            case SwitchSet(switch=switch) if switch.tripped and self._route.takes(tenant_id):
                standing = switches.in_force(tx, tenant_id, now)
                return any((s.key, s.set_at) == (switch.key, switch.set_at) for s in standing)
        return False

    async def send(self, event: Event) -> str | None:
        body, origin = event.body, self._gateway.settings.origin
        if isinstance(body, ApprovalRequested):
            return await self._channel.send(notices.of_approval(body.approval, origin))
        assert isinstance(body, SwitchSet)
        return await self._channel.send(notices.of_switch(body.switch, origin))
