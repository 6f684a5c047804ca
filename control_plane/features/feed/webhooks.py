"""Telling other systems of approvals and switches, in signed messages."""

import asyncio
import json

import httpx2
from standardwebhooks import Webhook

from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.times import stamp
from control_plane.features.feed.delivery import Recipient
from control_plane.gateway import Gateway, system_clock
from trace_store.tx import Tx

_TYPES = [act.type for act in (e.ApprovalRequested, e.ApprovalDecided, e.SwitchSet, e.SwitchLifted)]

# A message says what happened and where to look. Arguments and goals stay behind the API's keys.
_APPROVAL_FIELDS = {"id", "agent", "delegators", "boundary", "subject", "role", "expires_at"}


class Subscriber(Recipient):
    types = _TYPES
    seconds = 10

    def __init__(self, gateway: Gateway, url: str, secret: str) -> None:
        self._url, self._signer = url, Webhook(secret)
        # The address may hold a token, so only its digest is stored and only its host is logged.
        self.key = f"webhook:{gateway.digest('webhook', url)[:16]}"
        self.label = f"webhook to {httpx2.URL(url).host}"

    def wants(self, tx: Tx, event: Event) -> bool:
        return True

    async def send(self, event: Event) -> str | None:
        body, message_id, now = _message(event), f"msg_{event.hash[:32]}", system_clock()
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body),
        }
        try:
            async with (
                asyncio.timeout(self.seconds),
                httpx2.AsyncClient(timeout=None) as http,
                http.stream("POST", self._url, content=body, headers=headers) as response,
            ):
                return None if response.is_success else f"status {response.status_code}"
        except (httpx2.HTTPError, TimeoutError) as error:
            return type(error).__name__


def _message(event: Event) -> str:
    data = {"tenantId": event.tenant_id or None, "runId": event.run_id or None}
    match event.body:
        case e.ApprovalRequested(approval=approval):
            data |= approval.model_dump(mode="json", include=_APPROVAL_FIELDS)
        case e.ApprovalDecided() as decided:
            data |= {"id": decided.approval_id, "status": decided.status, "by": decided.by}
        case e.SwitchSet() | e.SwitchLifted() as act:
            data |= act.to_json()
    return json.dumps({"type": event.type, "timestamp": stamp(event.at), "data": data})
