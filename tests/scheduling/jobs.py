"""What the pool's processes import, so it imports little."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext

from control_plane.domain.errors import Invalid


def open_state():
    return nullcontext([])


@asynccontextmanager
async def open_late(gate):
    while not gate.exists():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    yield []


@asynccontextmanager
async def open_with_a_thread():
    with ThreadPoolExecutor(1) as thread:
        thread.submit(int)
        yield thread


async def niceness_of(thread):
    return thread.submit(os.nice, 0).result()


async def pid(_):
    return os.getpid()


async def niceness(_):
    return os.nice(0)


async def note(value, state):
    state.append(value)
    return state


async def refuse(_):
    raise Invalid("goal", "it is wrong")


async def crash(_):
    raise KeyError("a user's secret")


async def die(_):
    os._exit(1)


async def hang(_):
    await asyncio.Event().wait()
