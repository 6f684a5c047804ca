"""A load generator light enough to share two cores with what it measures. Loopback only."""

import asyncio
import statistics
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlsplit

import uvloop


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
    url: str,
    body: Callable[[int], str],
    expect: bytes,
    *,
    connections: int,
    seconds: float = 3600,
    requests: int = 10**7,
    key: str = "none",
) -> Load:
    """Each connection sends its next request as soon as it has an answer, until either bound."""
    target, result, numbers = urlsplit(url), Load(), count()
    assert target.hostname == "127.0.0.1"
    head = (
        f"POST {target.path} HTTP/1.1\r\nHost: {target.netloc}\r\nAuthorization: Bearer {key}\r\n"
        "Content-Type: application/json\r\nContent-Length: "
    )

    async def connection(deadline: float) -> None:
        reader, writer = await asyncio.open_connection(target.hostname, target.port)
        while (sent := time.perf_counter()) < deadline and (number := next(numbers)) < requests:
            text = body(number)
            writer.write(f"{head}{len(text)}\r\n\r\n{text}".encode())
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(headers.partition(b"content-length:")[2].partition(b"\r")[0])
            answer = await reader.readexactly(length)
            result.latencies.append(time.perf_counter() - sent)
            result.statuses[int(headers[9:12])] += 1
            result.as_expected += expect in answer
        writer.close()

    async def run() -> None:
        started = time.perf_counter()
        await asyncio.gather(*(connection(started + seconds) for _ in range(connections)))
        result.seconds = time.perf_counter() - started

    uvloop.run(run())
    return result
