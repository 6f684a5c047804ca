"""Clients that behave as a runtime should: retry under one `Idempotency-Key` until answered."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import httpx2

from tests.drills.ledger import Answer, Ledger, Write
from tests.support.api import Api, codes, unique
from tests.support.processes import eventually

_PATIENCE_SECONDS = 90
_PAUSE_SECONDS = 0.1


class Load:
    def __init__(self, url):
        self.ledger, self.unanswered = Ledger(unique("drill")), set()
        self._url, self._numbers = url, itertools.count()

    @contextmanager
    def clients(self, count):
        """On the way out, each sees its last write through."""
        enough = Event()
        with ThreadPoolExecutor(count) as threads:
            clients = [threads.submit(self._keep_writing, enough) for _ in range(count)]
            try:
                yield
            finally:
                enough.set()
        for client in clients:
            client.result()

    def send(self, write):
        with self._connection() as http:
            return self._see_through(Api(http), write)

    def await_grants(self, count):
        target = len(self.ledger.granted) + count
        eventually(lambda: len(self.ledger.granted) >= target, _PATIENCE_SECONDS)

    def await_refusals(self, count):
        target = self.ledger.setbacks.count(503) + count
        eventually(lambda: self.ledger.setbacks.count(503) >= target, _PATIENCE_SECONDS)

    def _connection(self):
        return httpx2.Client(
            base_url=self._url, timeout=_PATIENCE_SECONDS, trust_env=False, verify=False
        )

    def _keep_writing(self, enough):
        with self._connection() as http:
            while not enough.is_set():
                write = Write.numbered(self.ledger.drill, next(self._numbers))
                self._see_through(Api(http), write)

    def _see_through(self, api, write):
        self.unanswered.add(write)
        setbacks, deadline = [], time.monotonic() + _PATIENCE_SECONDS
        while (response := _try(api, write)) is None or response.status_code != 200:
            setbacks.append(None if response is None else response.status_code)
            self.ledger.setbacks.append(setbacks[-1])
            assert time.monotonic() < deadline, f"{write} was never answered: {set(setbacks)}"
            time.sleep(_PAUSE_SECONDS)
        reply = response.json()
        [check] = reply["checks"]
        answer = Answer(write, check["decision"], (*codes(check),), reply["replayed"], (*setbacks,))
        self.ledger.answers.append(answer)
        self.unanswered.remove(write)
        return answer


def _try(api, write):
    try:
        return write.send(api)
    except httpx2.TransportError:
        return None
