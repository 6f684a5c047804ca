"""A load generator light enough to share two cores with what it measures. Loopback only."""

import asyncio
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple
from urllib.parse import urlsplit

import uvloop

_SERIAL = count()
"""No two requests of one benchmark have the same number, so none is a duplicate."""


class Target(NamedTuple):
    url: str
    body: Callable[[int], str]
    expect: bytes
    """It is in the answers that count."""
    headers: dict[str, str]
    pid: int


@dataclass
class Load:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    statuses: Counter = field(default_factory=Counter)
    as_expected: int = 0

    @property
    def rate(self) -> float:
        return self.as_expected / self.seconds

    def milliseconds(self, percentile: int) -> float:
        return statistics.quantiles(self.latencies, n=100)[percentile - 1] * 1000


def load(
    target: Target,
    *,
    connections: int,
    seconds: float = 3600,
    requests: int = 10**7,
) -> Load:
    """Each connection sends its next request as soon as it has an answer, until either bound."""
    url, result = urlsplit(target.url), Load()
    assert url.hostname == "127.0.0.1"
    headers = {"Host": url.netloc, "Content-Type": "application/json", **target.headers}
    lines = [f"POST {url.path} HTTP/1.1", *map(": ".join, headers.items()), "Content-Length: "]
    head, numbers = "\r\n".join(lines), iter(range(requests))

    async def connection(deadline: float) -> None:
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        while (sent := time.perf_counter()) < deadline and next(numbers, None) is not None:
            text = target.body(next(_SERIAL))
            writer.write(f"{head}{len(text)}\r\n\r\n{text}".encode())
            reply = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(reply.partition(b"content-length:")[2].partition(b"\r")[0])
            answer = await reader.readexactly(length)
            result.latencies.append(time.perf_counter() - sent)
            result.statuses[int(reply[9:12])] += 1
            result.as_expected += target.expect in answer
        writer.close()

    async def run() -> None:
        started = time.perf_counter()
        await asyncio.gather(*(connection(started + seconds) for _ in range(connections)))
        result.seconds = time.perf_counter() - started

    uvloop.run(run())
    return result
