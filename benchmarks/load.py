"""A load generator light enough to share two cores with what it measures. Loopback only."""

import asyncio
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count, cycle, islice
from typing import NamedTuple
from urllib.parse import urlsplit

import uvloop

_SERIAL = count()
"""No two requests of one benchmark have the same number, so none is a duplicate."""


class Target(NamedTuple):
    url: str
    body: Callable[[int], str | Iterable[str]]
    """One request, or several that a connection sends in order and that count as one for bounds."""
    expect: bytes
    """It is in the answers that count."""
    headers: dict[str, str]
    pid: int
    replicas: tuple[str, ...] = ()
    """More URLs, which get their share of the connections."""


@dataclass
class Load:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    statuses: Counter = field(default_factory=Counter)
    as_expected: int = 0

    def add(self, other: "Load") -> None:
        self.seconds += other.seconds
        self.latencies += other.latencies
        self.statuses += other.statuses
        self.as_expected += other.as_expected

    @property
    def rate(self) -> float:
        return self.as_expected / self.seconds

    def milliseconds(self, percentile: int) -> float:
        return statistics.quantiles(self.latencies, n=100)[percentile - 1] * 1000


class Connection:
    """One kept-alive HTTP connection, which posts JSON to one URL."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url = urlsplit(url)
        assert self._url.hostname == "127.0.0.1"
        headers = {"Host": self._url.netloc, "Content-Type": "application/json", **headers}
        self._head = f"POST {self._url.path} HTTP/1.1\r\n{_lines(headers)}"
        self._streams = None

    async def post(self, text: str, headers: dict[str, str] | None = None) -> tuple[int, bytes]:
        if self._streams is None:
            self._streams = await asyncio.open_connection(self._url.hostname, self._url.port)
        (reader, writer), body = self._streams, text.encode()
        head = f"{self._head}{_lines(headers or {})}Content-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        reply = (await reader.readuntil(b"\r\n\r\n")).lower()
        length = int(reply.partition(b"content-length:")[2].partition(b"\r")[0])
        return int(reply[9:12]), await reader.readexactly(length)

    def close(self) -> None:
        """The next post connects again."""
        if self._streams:
            self._streams[1].close()
        self._streams = None


def _lines(headers: dict[str, str]) -> str:
    return "".join(f"{name}: {value}\r\n" for name, value in headers.items())


def load(
    target: Target,
    *,
    connections: int,
    seconds: float = 3600,
    requests: int = 10**7,
) -> Load:
    """Each connection sends its next request as soon as it has an answer, until either bound."""
    result, numbers = Load(), iter(range(requests))

    def bodies(deadline: float) -> Iterator[str]:
        while time.perf_counter() < deadline and next(numbers, None) is not None:
            made = target.body(next(_SERIAL))
            yield from [made] if isinstance(made, str) else made

    async def connection(url: str, deadline: float) -> None:
        with closing(Connection(url, target.headers)) as line:
            for text in bodies(deadline):
                sent = time.perf_counter()
                status, answer = await line.post(text)
                result.latencies.append(time.perf_counter() - sent)
                result.statuses[status] += 1
                result.as_expected += target.expect in answer

    async def run() -> None:
        started = time.perf_counter()
        urls = islice(cycle([target.url, *target.replicas]), connections)
        await asyncio.gather(*(connection(url, started + seconds) for url in urls))
        result.seconds = time.perf_counter() - started

    uvloop.run(run())
    return result
