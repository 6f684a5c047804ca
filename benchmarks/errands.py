"""The long drill's other load: a run delegates, and its child searches, writes and is graded."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle

import httpx2

from tests.support.api import ADMIN_KEY, call
from tests.support.gateway import sql

TENANT = "errands"
OPEN, CLOSED = "kb/baggage", "kb/crew/baggage"
PAUSE_SECONDS = 0.5


class Errands:
    def __init__(self, urls: list[str]) -> None:
        self._urls, self.done = cycle(urls), 0
        self._breaches = defaultdict(list)

    async def run(self, enough: Callable[[], bool]) -> None:
        key = {"Authorization": f"Bearer {ADMIN_KEY}"}
        async with httpx2.AsyncClient(headers=key, timeout=20, trust_env=False) as self._http:
            for source in (OPEN, CLOSED):
                document = {"content": "One bag is free."}
                await self._send("PUT", f"/documents/{source}", document, tenantId=TENANT)
            while not enough():
                await self._errand(self.done)
                self.done += 1
                await asyncio.sleep(PAUSE_SECONDS)

    def breaches(self, database: str) -> dict[str, list]:
        stored = {
            "children": "SELECT count(*) FROM runs WHERE tenant_id = :t AND root_id <> run_id",
            "grades": "SELECT count(DISTINCT run_id) FROM grades WHERE tenant_id = :t",
        }
        for what, query in stored.items():
            if (found := sql(database, query, t=TENANT)[0][0]) != self.done:
                self._breaches[f"{what} lost or doubled"] += [found, self.done]
        return self._breaches

    async def _errand(self, n: int) -> None:
        parent = {"tenantId": TENANT, "runId": f"parent-{n}"}
        child = {"tenantId": TENANT, "runId": f"child-{n}", "goal": f"errand{n}"}
        child["delegatedBy"] = {"runId": parent["runId"], "callId": "ask"}
        asking = {
            "agent": "support",
            "userOrEvent": "user:7",
            "toolCalls": [call("ask_agent", "ask")],
        }

        await self._send("POST", "/evaluate", parent | asking, name=f"{n}/ask")
        found = await self._send("POST", "/search", child | {"query": "bag"})
        booking = {"toolCalls": [call("book_seat", amount=0, cabin="economy")]}
        booked = await self._send("POST", "/evaluate", child | booking, name=f"{n}/book")
        grade = {"name": "helped", "value": True}
        await self._send("POST", f"/runs/child-{n}/grades", grade, tenantId=TENANT)
        listed = await self._send("GET", "/runs", q=f"errand{n}", tool="book_seat")

        promises = {
            "a search found what it may not": CLOSED in str(found["passages"]),
            "a child wrote beyond its mandate": booked["decision"] != "deny",
            "a query missed what was just done": len(listed["items"]) != 1,
            "a search missed what it may read": not found["passages"]
            and "policy_error" not in str(found),
        }
        for promise in filter(promises.get, promises):
            self._breaches[promise].append(n)

    async def _send(self, method: str, path: str, body=None, name=None, **query) -> dict:
        """Each request goes to the other replica than the last, until one answers."""
        headers = {"Idempotency-Key": name} if name else {}
        pause = 0.05
        while True:
            with suppress(httpx2.TransportError):
                response = await self._http.request(
                    method, next(self._urls) + path, json=body, headers=headers, params=query
                )
                if response.status_code != 503:
                    return response.raise_for_status().json()
            await asyncio.sleep(pause := min(2 * pause, 1))
