"""A load on a served gateway, and what the gateway's other users see while it lasts."""

import asyncio
import json
import shlex
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import aiohttp
import uvloop

from control_plane.adapters.opa.binary import find_opa
from tests.support.api import ADMIN_KEY, call, unique
from tests.support.processes import Served

POLICY = Path(__file__).with_name("policy")
USUAL = {
    "send_email": "allow",
    "drop_database": "deny tool.permission:not_permitted",
    "wire_money": "escalate tool.approval:approval_required",
}
"""What the bystander asks for in turn, and what an idle gateway answers."""


@dataclass
class Answers:
    outcomes: Counter = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)


class Caller:
    """One key. It notes every answer under its name."""

    def __init__(self, http, url, key, tenant, answers):
        self.tenant, self.answers = tenant, answers
        self._http, self._url, self._headers = http, url, {"Authorization": f"Bearer {key}"}

    async def send(self, method, path, body=None):
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        started = time.perf_counter()
        request = self._http.request(method, self._url + path, data=data, headers=self._headers)
        async with request as response:
            reply = await response.read()
        self.answers.seconds.append(time.perf_counter() - started)
        is_decision = path == "/evaluate" and response.ok
        outcome = _ruling(json.loads(reply)) if is_decision else str(response.status)
        self.answers.outcomes[outcome] += 1
        return outcome

    async def step(self, run_id=None, **fields):
        return await self.send("POST", "/evaluate", step_of(run_id, **fields))

    async def switch(self):
        body = {"reason": "Incident.", "tenantId": self.tenant}
        return await self.send("PUT", "/admin/kill-switches/tool/send_email", body)


def step_of(run_id=None, **fields):
    return {"runId": run_id or unique("run"), "userOrEvent": "user:42"} | fields


def _ruling(reply):
    reasons = (reason for each in (reply, *reply["checks"]) for reason in each["reasons"])
    blamed = {f"{r['policy']}:{r['code']}" for r in reasons if r["effect"] != "flag"}
    return " ".join([reply["decision"], *sorted(blamed)])


class Scene:
    def __init__(self, served, http, seconds):
        self.served, self.seconds, self._http = served, seconds, http
        self.answers = defaultdict(Answers)
        self.changed = Counter()
        """The bystander's answers that were not the usual ones."""

    def outcomes(self, name):
        return set(self.answers[name].outcomes)

    def admin(self, name, on=None):
        return Caller(self._http, (on or self.served).url, ADMIN_KEY, name, self.answers[name])

    async def tenant(self, name, on=None):
        url, tenant = (on or self.served).url, unique(name)
        wanted = {"name": tenant, "role": "agent", "tenantId": tenant, "agent": "support"}
        headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
        async with self._http.post(f"{url}/admin/keys", json=wanted, headers=headers) as response:
            assert response.ok, await response.text()
            key = (await response.json())["key"]
        return Caller(self._http, url, key, tenant, self.answers[name])

    async def repeat(self, act, connections=1):
        """Each connection acts once, and then again for as long as the scene lasts."""
        until = time.monotonic() + self.seconds

        async def connection():
            await act()
            while time.monotonic() < until:
                await act()

        await asyncio.gather(*(connection() for _ in range(connections)))


async def meanwhile(work, *acts):
    """Awaits `work`. Each `(act, pause)` is repeated until then, and its last one is waited for."""
    working = asyncio.ensure_future(work)

    async def again(act, pause):
        while not working.done():
            await act()
            await asyncio.wait([working], timeout=pause)

    await asyncio.gather(working, *(again(*each) for each in acts))


def beside(load, served, seconds=0, pause=0.05):
    """Runs `load(scene)` to its last answer. A bystander decides, with a `pause` after each
    decision, an operator sets switches, and a probe asks whether the gateway is ready."""

    async def play():
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=2)  # the server's is 5
        async with aiohttp.ClientSession(connector=connector) as http:
            scene, numbers = Scene(served, http, seconds), count()
            bystander, probe = await scene.tenant("bystander"), scene.admin("probe")

            async def decide():
                tool = list(USUAL)[next(numbers) % len(USUAL)]
                if (outcome := await bystander.step(toolCalls=[call(tool)])) != USUAL[tool]:
                    scene.changed[outcome] += 1

            await meanwhile(
                load(scene),
                (decide, pause),
                (scene.admin("operator").switch, 0.2),
                (lambda: probe.send("GET", "/readyz"), 0.5),
            )
            return scene

    return uvloop.run(play())


@contextmanager
def gateway(database, env=None, **options):
    """A `Served` whose `engines_started()` counts every OPA server, however short its life."""
    with tempfile.TemporaryDirectory() as folder:
        opa, starts = Path(folder, "opa"), Path(folder, "starts")
        real, log = shlex.quote(str(find_opa(None))), shlex.quote(str(starts))
        opa.write_text(f'#!/bin/sh\necho "$1" >> {log}\nexec {real} "$@"\n')
        opa.chmod(0o700)
        env = {"ESCLUSA_OPA_BINARY": str(opa)} | (env or {})
        with Served(database, POLICY, env=env, **options) as served:
            served.engines_started = lambda: starts.read_text().split().count("run")
            yield served
