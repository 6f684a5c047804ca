"""A few processes of low priority, for work that would hold up the event loop.

Each runs one job at a time, and is started when it is first needed. Owners take turns, and no one
owner gets them all.
"""

import asyncio
import gc
import logging
import os
import pickle
import socket
import sys
import threading
from collections.abc import Awaitable, Callable, Hashable
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from control_plane.domain.errors import Overloaded, Refusal, Unavailable
from control_plane.scheduling.child import Child
from control_plane.scheduling.garbage import collect_less_often
from control_plane.scheduling.turns import Turns

S = TypeVar("S")
T = TypeVar("T")

_NICENESS = 5
"""Any lower a priority, and other programs on a busy machine would starve the pool."""
_LONGEST_START_SECONDS = 300
_HEADER = 8
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; from control_plane.scheduling.pool import main; main()"
)

log = logging.getLogger(__name__)


class Pool(Generic[S]):
    def __init__(self, size: int, open_state: Callable[[], AbstractAsyncContextManager[S]]) -> None:
        """`open_state` is called once in each process, and its jobs are handed what it yields."""
        self._open_state = open_state
        self._turns = Turns(size, each=max(1, size - 1))
        self._idle: list[_Worker] = []
        self._is_closed = False

    async def run(
        self, owner: Hashable, job: Callable[[S], Awaitable[T]], wait: float, limit: float | None
    ) -> T:
        """Waits up to `wait` seconds for a turn. Past `limit` seconds in all, the job is killed."""
        deadline = None if limit is None else asyncio.get_running_loop().time() + limit
        async with self._turns.take(owner, wait):
            worker = await self._worker_for(owner)
            try:
                async with asyncio.timeout_at(deadline):
                    outcome = await worker.do(job)
            except BaseException as error:
                if worker.is_starting:  # or a slow start would be cut short every time
                    await self._put_back(worker)
                else:
                    await worker.stop()
                if isinstance(error, TimeoutError):
                    raise Overloaded from None
                if isinstance(error, EOFError | OSError):
                    raise Unavailable("A process of the gateway died. Try again.") from error
                raise
            worker.last_owner = owner
            await self._put_back(worker)
        if isinstance(outcome, Exception):
            raise outcome
        result: T = outcome
        return result

    async def close(self) -> None:
        self._is_closed = True
        while self._idle:
            await self._idle.pop().stop()

    async def _put_back(self, worker: "_Worker") -> None:
        self._idle.append(worker)
        if self._is_closed:
            await self.close()

    async def _worker_for(self, owner: Hashable) -> "_Worker":
        """The owner's last one if it is free, since it may have kept what this job will read."""
        while self._idle:
            self._idle.sort(key=lambda each: (not each.is_starting, each.last_owner == owner))
            if (worker := self._idle.pop()).is_running:
                return worker
            await worker.stop()
        return await _Worker.start(self._open_state)


class _Worker:
    def __init__(self, child: Child, line: "_Line") -> None:
        self._child, self._line = child, line
        self._started = asyncio.create_task(
            asyncio.wait_for(line.receive(), _LONGEST_START_SECONDS)
        )
        self.last_owner: Hashable = None

    @classmethod
    async def start(cls, open_state: object) -> "_Worker":
        ours, theirs = socket.socketpair()
        with theirs:
            child = Child([sys.executable, "-c", _START, *sys.path], stdin=theirs)
        line = await _Line.on(ours)
        line.send(open_state)
        return cls(child, line)

    @property
    def is_running(self) -> bool:
        return self._child.is_running

    @property
    def is_starting(self) -> bool:
        return not self._started.done()

    async def do(self, job: object) -> Any:
        await asyncio.shield(self._started)
        self._line.send(job)
        return await self._line.receive()

    async def stop(self) -> None:
        self._line.close()
        await self._child.kill()
        await asyncio.gather(self._started, return_exceptions=True)


class _Line:
    """Pickles over a socket pair, whose two ends are both ours."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def on(cls, end: socket.socket) -> "_Line":
        return cls(*await asyncio.open_unix_connection(sock=end))

    def send(self, value: object) -> None:
        data = pickle.dumps(value)
        self._writer.writelines([len(data).to_bytes(_HEADER), data])

    async def receive(self) -> Any:
        size = int.from_bytes(await self._reader.readexactly(_HEADER))
        return pickle.loads(await self._reader.readexactly(size))

    def close(self) -> None:
        self._writer.close()


def main() -> None:
    collect_less_often()
    with suppress(EOFError):
        asyncio.run(_serve())


async def _serve() -> None:
    line = await _Line.on(socket.socket(fileno=0))
    async with (await line.receive())() as state:
        _lower_priority()  # only now, or on a busy machine the start alone would take a minute
        gc.freeze()  # what is loaded by now stays, so the collector need not walk it
        line.send("started")
        while True:
            line.send(await _outcome(await line.receive(), state))


def _lower_priority() -> None:
    """Linux keeps one for each thread, and a model has started threads of its own by now.

    Python's other threads are the store's. They keep theirs, since others wait for their locks.
    """
    kept = {t.native_id for t in threading.enumerate() if t is not threading.current_thread()}
    niceness = os.nice(0) + _NICENESS
    for thread in {int(task.name) for task in Path("/proc/self/task").glob("*")} - kept or {0}:
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, thread, niceness)


async def _outcome(job: Callable[[Any], Awaitable[object]], state: object) -> object:
    try:
        return await job(state)
    except Refusal as refusal:
        return refusal
    except Exception as error:
        log.exception("A job of the pool failed.")
        return RuntimeError(f"A job of the pool raised {type(error).__name__}.")
