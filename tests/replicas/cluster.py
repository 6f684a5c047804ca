"""Two processes on one store, and ways to make them race."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2
import psutil

from tests.support.api import Api, codes
from tests.support.processes import Served, eventually

POLICY = Path(__file__).with_name("policy")
# A busy machine must not turn a decision into a time-out.
PATIENT = {"ESCLUSA_POLICY_SECONDS": "60", "ESCLUSA_STORE_SECONDS": "60"}


class Replica:
    def __init__(self, url, process, rivals=()):
        self.url, self.process, self._rivals = url, process, rivals

    @contextmanager
    def connection(self):
        """Workers share a port, so the others are held still until this one has accepted."""
        limits = httpx2.Limits(keepalive_expiry=4)  # the server hangs up after 5
        with httpx2.Client(
            base_url=self.url, timeout=90, limits=limits, trust_env=False, verify=False
        ) as http:
            with frozen(self._rivals):
                http.get("/healthz").raise_for_status()
            yield http


class Cluster:
    def __init__(self, database, *replicas):
        self.database, self.replicas = database, replicas

    def race(self, api, act, times=50):
        """`act(api, n)` for each n at once, on connections that alternate between the replicas.

        The requests pile up in front of two stopped processes. So the two start level, and each
        finds enough waiting to judge several steps in one transaction.
        """
        with ExitStack() as stack, ThreadPoolExecutor(times) as threads:
            lines = [stack.enter_context(self.replicas[n % 2].connection()) for n in range(times)]
            apis = [Api(http, api.key, api.tenant) for http in lines]
            with frozen(replica.process for replica in self.replicas):
                outcomes = threads.map(act, apis, range(times))
                time.sleep(0.1)
            return list(outcomes)


@contextmanager
def two_gateways(postgres):
    """PostgreSQL answers neither until both are knocking, so they meet an empty database."""
    database = postgres.new_database()
    with ExitStack() as stack:
        with frozen(postgres.processes()[:1]):
            gateways = [Served(database, POLICY, env=PATIENT) for _ in range(2)]
            for gateway in gateways:
                stack.push(gateway)
            eventually(lambda: all(_is_calling(each, postgres.port) for each in gateways), 60)
        eventually(lambda: all(gateway.is_ready() for gateway in gateways), 60)
        yield Cluster(database, *(Replica(g.url, psutil.Process(g.process.pid)) for g in gateways))


@contextmanager
def two_workers(database):
    with Served(database, POLICY, workers=2, env=PATIENT) as gateway:
        eventually(lambda: len(_workers_with_an_engine(gateway)) == 2, 60)
        one, other = _workers_with_an_engine(gateway)
        url = gateway.url
        yield Cluster(
            database, Replica(url, one, rivals=[other]), Replica(url, other, rivals=[one])
        )


@contextmanager
def frozen(processes):
    with ExitStack() as thaw:
        for process in processes:
            thaw.enter_context(_frozen(process))
        yield


@contextmanager
def _frozen(process):
    with suppress(psutil.NoSuchProcess):
        process.suspend()
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def outcome(check):
    """`allow`, or the codes that stood in the way."""
    return " ".join(codes(check)) or check["decision"]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _is_calling(gateway, port):
    assert gateway.process.poll() is None, gateway.output
    lines = psutil.Process(gateway.process.pid).net_connections()
    return any(line.raddr and line.raddr.port == port for line in lines)


def _workers_with_an_engine(gateway):
    children = psutil.Process(gateway.process.pid).children()
    return [child for child in children if any(map(_is_opa_server, child.children()))]


def _is_opa_server(process):
    with suppress(psutil.NoSuchProcess):
        return "--server" in process.cmdline()
