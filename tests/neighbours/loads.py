"""Heavy but legal work. The defaults are the benchmark's sizes, and the tests ask for less.

The tenant that sends the load is called `heavy`.
"""

import asyncio
import json
import random
import resource
import subprocess
from functools import cache

import psutil
import yaml

from control_plane.adapters.opa.binary import find_opa
from tests.neighbours.scene import POLICY, meanwhile, step_of
from tests.replicas.cluster import frozen
from tests.support.api import call, unique

SHORT_QUEUE = {"ESCLUSA_MAX_QUEUE": "4"}
_RUNAWAY_SECONDS = 100


async def nothing(scene):
    await asyncio.sleep(scene.seconds)


async def traced_calls(scene, calls, size=10**6):
    """A large trusted result, and then one step whose every call is traced to it."""
    heavy = await scene.tenant("heavy")

    async def act():
        await heavy.step(await report_accounts(heavy, size), toolCalls=payments(range(calls)))

    await scene.repeat(act)


async def report_accounts(caller, size):
    """Returns the run that has seen them."""
    await caller.step(run_id := unique("run"), toolCalls=[call("get_order", "c")])
    result = {"callId": "c", "status": "success", "output": _accounts(size)}
    await caller.step(run_id, toolResults=[result])
    return run_id


def payments(numbers):
    return [call("pay", account=f"ACC-{number:06}") for number in numbers]


async def many_calls(scene, calls=500, rule_seconds=0.005):
    heavy, pondering = await scene.tenant("heavy"), await ponder(rule_seconds, calls)
    await scene.repeat(lambda: heavy.step(toolCalls=pondering()))


async def slow_rule(scene, connections=16, rule_seconds=0.2):
    heavy, pondering = await scene.tenant("heavy"), await ponder(rule_seconds)
    await scene.repeat(lambda: heavy.step(toolCalls=pondering()), connections)


async def runaway_rule(scene, connections=24):
    """Beside it, the tenant `careful` has a rule that is slow but within the limit."""
    careful, pondering = await scene.tenant("careful"), await ponder(0.06)
    await meanwhile(
        slow_rule(scene, connections, _RUNAWAY_SECONDS),
        (lambda: careful.step(toolCalls=pondering()), 0.2),
    )


async def large_sources(scene, connections=8, size=3 * 10**6):
    heavy, source = await scene.tenant("heavy"), {"source": "web/page", "content": _prose(size)}
    body = json.dumps(step_of("RUN", retrieval=[source])).encode()

    def send():
        return heavy.send("POST", "/evaluate", body.replace(b"RUN", unique("run").encode(), 1))

    await scene.repeat(send, connections)


async def flood(scene, connections=64):
    """For a gateway with a `SHORT_QUEUE`. It does not wait before it tries again."""
    heavy = await scene.tenant("heavy")
    await scene.repeat(lambda: heavy.step(toolCalls=[call("send_email")]), connections)


async def statistics(scene, connections=24):
    """Over every run in the store."""
    heavy = scene.admin("heavy")
    await scene.repeat(lambda: heavy.send("GET", "/stats?since=2000-01-01T00:00:00Z"), connections)


async def publication(scene, tools=1000):
    """Each version is rolled back, so that the gateway ends as it began."""
    heavy, files = scene.admin("heavy"), {path.name: path.read_text() for path in POLICY.iterdir()}
    manifest = yaml.safe_load(files["esclusa.yaml"])

    async def act():
        added = {f"tool_{n}": _tool(unique("field")) for n in range(tools)}
        text = json.dumps(manifest | {"tools": manifest["tools"] | added})
        await heavy.send("POST", "/admin/policies", {"files": files | {"esclusa.yaml": text}})
        await heavy.send("POST", "/admin/policies/rollback")

    await scene.repeat(act)


async def frozen_replica(scene, replica, times=8, connections=8):
    """Another replica is stopped in the midst of its decisions and switches. It stays so for its
    share of the scene, and until this one has answered `witness` a step, a switch and a probe."""
    heavy, its_operator = await scene.tenant("heavy", replica), scene.admin("its-operator", replica)
    witness, operator = await scene.tenant("witness"), scene.admin("witness")
    its_operator.tenant = operator.tenant  # so that both want the same switch
    process = psutil.Process(replica.process.pid)

    async def freeze():
        for _ in range(times):
            await heavy.step(toolCalls=[call("send_email")])
            await asyncio.sleep(0.1)
            with frozen([process]):
                await asyncio.gather(
                    asyncio.sleep(scene.seconds / times),
                    witness.step(toolCalls=[call("send_email")]),
                    operator.switch(),
                    operator.send("GET", "/readyz"),
                )

    steps = [(lambda: heavy.step(toolCalls=[call("send_email")]), 0)] * connections
    await meanwhile(freeze(), (its_operator.switch, 0.02), *steps)


async def ponder(seconds, calls=1):
    """Makes calls that each take the rule about this much processor time."""
    rounds = max(1, round(seconds * await asyncio.to_thread(_rounds_a_second)))
    return lambda: [pondering_call(rounds) for _ in range(calls)]


def pondering_call(rounds):
    return call("ponder", rounds=rounds, topic=unique("topic"))


@cache
def _rounds_a_second():
    def seconds(rounds):
        command = [find_opa(None), "eval", "-I", "-d", POLICY / "ponder.rego", "data.esclusa"]
        given = json.dumps({"call": pondering_call(rounds)}).encode()
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        subprocess.run(command, input=given, capture_output=True, check=True, env={"GOGC": "400"})
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    return 2000 / (seconds(2001) - seconds(1))


def _tool(field):
    schema = {"type": "object", "properties": {field: {"type": "string"}}, "required": [field]}
    return {"authority": "write", "inputSchema": schema}


@cache
def _accounts(size):
    def row(number):
        return {"account": f"ACC-{number:06}", "note": "Paid by transfer, as agreed by phone."}

    return [row(number) for number in range(size // len(json.dumps(row(0)) + ", "))]


@cache
def _prose(size):
    chance = random.Random(7)
    words = "refunds take five days after the order arrives and 12 parcels were late".split()  # noqa: SIM905
    page = "\n".join(f"{' '.join(chance.choices(words, k=12)).capitalize()}." for _ in range(500))
    return (page * (size // len(page) + 1))[:size]
