"""A long drill: two replicas on PostgreSQL, with everything killed and frozen by turns.

Ctrl-C ends it early, and what it has by then is checked. It has no short time limit, so it can
share a busy machine.
"""

import argparse
import asyncio
import base64
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import count, takewhile

import psutil
import uvloop

from benchmarks.errands import Errands
from benchmarks.load import Connection
from tests.drills.ledger import POLICY, WRITES_PER_TENANT, Answer, Ledger, Write
from tests.replicas.cluster import frozen
from tests.support.api import ADMIN_KEY, codes
from tests.support.postgres import Postgres
from tests.support.processes import Served, eventually

CLIENTS = 32
ANSWER_SECONDS = 3
"""After this long a client asks the other replica, while the first may still be deciding.

It waits that much longer each time, or its retries would swamp a busy machine.
"""
LONGEST_FREEZE_SECONDS = 8
PATIENCE_SECONDS = 3600
LEG = 1000 * WRITES_PER_TENANT
"""The store is checked this many writes at a time. No tenant is in two legs."""
MOST_STARTS = 10
MOST_GROWTH = 1.1
SETTINGS = {"ESCLUSA_POLICY_SECONDS": "60"}
"""Or a busy machine would pass for a slow rule. The longest freezes of OPA still do."""
DECISIONS = ("allow", "deny", "escalate")


def write_numbered(number: int) -> Write:
    return Write.numbered(f"leg{number // LEG}", number)


class Clients:
    """They retry under one `Idempotency-Key`, on the other replica, until they are answered."""

    def __init__(self, urls: list[str], decisions: int) -> None:
        self._urls = urls
        self._numbers = takewhile(lambda _: not self.enough, range(decisions))
        self._heard = bytearray(decisions)
        self.enough, self.answered = False, 0
        self.tally, self.setbacks = Counter(), Counter()

    async def run(self) -> None:
        try:
            await asyncio.gather(*(self._keep_writing() for _ in range(CLIENTS)))
        finally:
            self.stop()

    def stop(self) -> None:
        self.enough = True

    def ledgers(self) -> Iterator[Ledger]:
        for first in range(0, self.answered, LEG):
            ledger = Ledger(f"leg{first // LEG}")
            ledger.setbacks = list(self.setbacks)
            ledger.answers = [
                Answer(write_numbered(number), DECISIONS[self._heard[number]])
                for number in range(first, min(first + LEG, self.answered))
            ]
            yield ledger

    async def _keep_writing(self) -> None:
        key = {"Authorization": f"Bearer {ADMIN_KEY}"}
        with ExitStack() as stack:
            lines = [stack.enter_context(closing(Connection(url, key))) for url in self._urls]
            for number in self._numbers:
                random.shuffle(lines)
                reply = await self._see_through(write_numbered(number), lines)
                [check] = reply["checks"]
                self._heard[number] = DECISIONS.index(check["decision"])
                self.answered += 1
                self.tally.update(codes(check) or ["allowed"])
                self.tally["replayed"] += reply["replayed"]

    async def _see_through(self, write: Write, lines: list[Connection]) -> dict:
        deadline = time.monotonic() + PATIENCE_SECONDS
        for attempt in takewhile(lambda _: time.monotonic() < deadline, count(1)):
            try:
                async with asyncio.timeout(ANSWER_SECONDS * attempt):
                    status, answer = await lines[0].post(json.dumps(write.step), write.headers)
            except (OSError, EOFError):
                status = None
                lines[0].close()
            if status == 200:
                return json.loads(answer)
            self.setbacks[status] += 1
            lines.reverse()
            await asyncio.sleep(min(0.05 * attempt, 1))
        raise TimeoutError(f"{write} was never answered.")


class Faults:
    """The first gateway is spared from being killed, or its memory would be flat for nothing."""

    def __init__(self, postgres: Postgres, gateways: list[Served]) -> None:
        self._postgres, self._gateways = postgres, gateways
        self.struck = Counter()

    def __iter__(self) -> Iterator[None]:
        """Strikes once for each item taken, in rounds that hold every fault."""
        faults = [
            self.kill_a_gateway,
            self.freeze_a_gateway,
            self.kill_an_opa,
            self.freeze_an_opa,
            self.crash_postgresql,
            self.kill_a_backend,
            self.freeze_postgresql,
        ]
        while True:
            for fault in random.sample(faults, len(faults)):
                fault()
                self.struck[fault.__name__] += 1
                yield

    def kill_a_gateway(self) -> None:
        gateway = self._gateways[1]
        gateway.process.kill()
        for _ in range(MOST_STARTS - 1):
            with suppress(AssertionError):
                return gateway.restart(PATIENCE_SECONDS)
            print(f"A gateway gave up starting: {gateway.output[-200:]}")
        return gateway.restart(PATIENCE_SECONDS)

    def freeze_a_gateway(self) -> None:
        with frozen([psutil.Process(random.choice(self._gateways).process.pid)]):
            _hold()

    def kill_an_opa(self) -> None:
        _kill(self._an_opa())

    def freeze_an_opa(self) -> None:
        with frozen([self._an_opa()]):
            _hold()

    def crash_postgresql(self) -> None:
        self._postgres.stop("immediate")
        self._postgres.start()

    def kill_a_backend(self) -> None:
        """PostgreSQL then ends all the others, and recovers from its log."""
        _kill(random.choice(eventually(self._backends, PATIENCE_SECONDS)))

    def freeze_postgresql(self) -> None:
        with frozen(self._postgres.processes()[:1]), frozen(self._postgres.processes()[1:]):
            _hold()

    def _an_opa(self) -> psutil.Process:
        return eventually(random.choice(self._gateways).opa_processes, PATIENCE_SECONDS)[0]

    def _backends(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return [p for p in self._postgres.processes()[1:] if "127.0.0.1" in str(p.cmdline())]
        return []


def _hold() -> None:
    time.sleep(random.uniform(0.5, LONGEST_FREEZE_SECONDS))


def _kill(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.kill()


@contextmanager
def two_replicas(database: str) -> Iterator[list[Served]]:
    beyond_ctrl_c = partial(subprocess.Popen, process_group=0)
    with ExitStack() as stack:
        gateways = [Served(database, POLICY, env=SETTINGS, start=beyond_ctrl_c) for _ in range(2)]
        for gateway in gateways:
            stack.push(gateway)
        eventually(lambda: all(gateway.is_ready() for gateway in gateways), PATIENCE_SECONDS)
        yield gateways


def harass(clients: Clients, faults: Faults, every: int, pid: int) -> list[float]:
    """Strikes after every so many answers. Returns the memory of `pid` before each strike."""
    started, memory, strikes = time.monotonic(), [], iter(faults)
    while True:
        due = clients.answered + every
        while clients.answered < due:
            if clients.enough:
                return memory
            time.sleep(0.05)
        memory.append(psutil.Process(pid).memory_info().rss / 2**20)
        print(
            f"{time.monotonic() - started:6.0f} s: {clients.answered} answers, "
            f"{faults.struck.total()} faults, {clients.setbacks.total()} retries, "
            f"{memory[-1]:.0f} MB in the first gateway"
        )
        next(strikes)


async def drive(
    clients: Clients, errands: Errands, faults: Faults, every: int, pid: int
) -> list[float]:
    def stop_early(*_) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print("Stopping, once the writes under way are answered. Ctrl-C again gives up.")
        clients.stop()

    signal.signal(signal.SIGINT, stop_early)
    signal.signal(signal.SIGTERM, stop_early)
    harassing = asyncio.create_task(asyncio.to_thread(harass, clients, faults, every, pid))
    harassing.add_done_callback(lambda _: clients.stop())
    await asyncio.gather(clients.run(), errands.run(lambda: clients.enough))
    return await harassing


def breaches(clients: Clients, database: str, memory: list[float]) -> dict[str, list]:
    found = defaultdict(list)
    for ledger in clients.ledgers():
        for promise, cases in ledger.breaches(database, verify=False).items():
            found[promise] += cases
    if not clients.tally["allowed"]:
        found["nothing was allowed"] = []
    verify = [sys.executable, "-m", "control_plane", "verify", "--database", database]
    if status := subprocess.run(verify).returncode:
        found["verify failed"] = [status]
    if quarter := len(memory) // 4:
        early, late = map(statistics.median, (memory[quarter : 2 * quarter], memory[-quarter:]))
        print(f"Memory: {early:.0f} MB in the second quarter, and {late:.0f} MB in the last.")
        if late > early * MOST_GROWTH:
            found["memory grew"] = [early, late]
    else:
        print("The drill was too short to judge memory.")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000_000)
    parser.add_argument("--every", type=int, default=5000, help="decisions between two faults")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    os.environ["PGCTLTIMEOUT"] = str(PATIENCE_SECONDS)
    os.environ["ESCLUSA_SEAL_KEY"] = base64.b64encode(os.urandom(32)).decode()
    with (
        Postgres(durable=True) as postgres,
        two_replicas(database := postgres.new_database()) as gateways,
    ):
        clients = Clients([f"{each.url}/evaluate" for each in gateways], options.decisions)
        errands, faults = Errands([each.url for each in gateways]), Faults(postgres, gateways)
        watched = gateways[0].process.pid
        memory = uvloop.run(drive(clients, errands, faults, options.every, watched))
        eventually(lambda: all(each.is_ready() for each in gateways), PATIENCE_SECONDS)
        print(f"{clients.answered} answers: {dict(clients.tally)}, and {errands.done} errands")
        print(f"{faults.struck.total()} faults: {dict(faults.struck)}")
        print(f"Retries by status, with None for no answer: {dict(clients.setbacks)}")
        if found := breaches(clients, database, memory) | errands.breaches(database):
            for promise, cases in found.items():
                print(f"FAILED, {promise}: {len(cases)}, such as {cases[:5]}")
            print(*(each.output[-5000:] for each in gateways), sep="\n")
            sys.exit(1)
        print("Passed: none lost, none wrongly allowed, no budget overrun, and the store verifies.")


if __name__ == "__main__":
    main()
