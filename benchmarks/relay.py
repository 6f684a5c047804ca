"""A stretch of network in front of a database: it delays each round trip, and counts them."""

import asyncio
import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from socket import create_server, socket
from typing import NamedTuple

import uvloop


class Relay(NamedTuple):
    port: int
    round_trips: Callable[[], int]


@contextmanager
def relay(to_port: int, seconds: float) -> Iterator[Relay]:
    processes = multiprocessing.get_context("fork")
    trips = processes.RawValue("q")
    with create_server(("127.0.0.1", 0)) as door:
        process = processes.Process(
            target=lambda: uvloop.run(_serve(door, to_port, seconds, trips))
        )
        process.start()
        try:
            yield Relay(door.getsockname()[1], lambda: trips.value)
        finally:
            process.kill()
            process.join()


async def _serve(door: socket, to_port: int, seconds: float, trips) -> None:
    async def connect(client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        server, to_server = await asyncio.open_connection("127.0.0.1", to_port)
        was_answered, on_the_way = True, []

        def ask(data: bytes) -> None:
            nonlocal was_answered
            trips.value += was_answered
            was_answered = False
            on_the_way.append(data)
            asyncio.get_running_loop().call_later(seconds, deliver)

        def deliver() -> None:
            if not to_server.is_closing():
                to_server.write(on_the_way.pop(0))

        def answer(data: bytes) -> None:
            nonlocal was_answered
            was_answered = True
            to_client.write(data)

        await asyncio.gather(_pump(client, ask, to_server), _pump(server, answer, to_client))

    await (await asyncio.start_server(connect, sock=door)).serve_forever()


async def _pump(
    source: asyncio.StreamReader, forward: Callable[[bytes], None], sink: asyncio.StreamWriter
) -> None:
    with closing(sink), suppress(ConnectionError):
        while data := await source.read(2**20):
            forward(data)
