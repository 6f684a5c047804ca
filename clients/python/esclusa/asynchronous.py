"""The client for asyncio. It mirrors the blocking one, method for method."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

import httpx2
from typing_extensions import Self, Unpack

from esclusa.conversation import Conversation
from esclusa.endpoint import checked_key, checked_url
from esclusa.guard import Failures, KeyMaker, outcome_of, proposal_of, require_parentheses
from esclusa.types import RunOptions
from esclusa.wire import Exchange, Wire

P = ParamSpec("P")
T = TypeVar("T")


class AsyncEsclusa:
    """A gateway. `url` and `key` default to `ESCLUSA_URL` and `ESCLUSA_KEY`."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 15,
        retries: int = 3,
    ) -> None:
        self._wire = Wire(checked_url(url), checked_key(key), timeout, retries)
        self._http = httpx2.AsyncClient(trust_env=not self._wire.is_local)

    def run(
        self, run_id: str | None = None, *, user: str, **options: Unpack[RunOptions]
    ) -> "AsyncRun":
        """Sends nothing yet. The same `run_id` goes on with the same run, from any process."""
        return AsyncRun(Conversation(self._wire, run_id, user, options), self._http)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _awaited(
    say: Callable[Concatenate[Conversation, P], Exchange[T]],
) -> Callable[Concatenate["AsyncRun", P], Coroutine[Any, Any, T]]:
    @functools.wraps(say)
    async def method(run: "AsyncRun", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await run._do(say(run._say, *args, **kwargs))

    return method


class AsyncRun:
    """Each `check_…` returns only an allow. It raises `Denied`, or `ApprovalPending` if nobody has
    decided within `wait` seconds."""

    def __init__(self, conversation: Conversation, http: httpx2.AsyncClient) -> None:
        self.id = conversation.id
        self._say, self._http = conversation, http

    step = _awaited(Conversation.step)
    user_said = _awaited(Conversation.user_said)
    report_usage = _awaited(Conversation.report_usage)
    report = _awaited(Conversation.report)
    filter = _awaited(Conversation.filter)
    tools = _awaited(Conversation.tools)
    sources = _awaited(Conversation.sources)
    check_source = _awaited(Conversation.check_source)
    check_call = _awaited(Conversation.check_call)
    check_memory = _awaited(Conversation.check_memory)
    check_answer = _awaited(Conversation.check_answer)
    close = _awaited(Conversation.close)
    trace = _awaited(Conversation.trace)

    def tool(
        self,
        name: str | None = None,
        *,
        idempotency_key: KeyMaker | None = None,
        wait: float = 0,
        no_effect: Failures = (),
    ) -> Callable[[Callable[P, Awaitable[T]]], Callable[P, Coroutine[Any, Any, T]]]:
        """Guards a function: ask, run, report. `idempotency_key` gets arguments by name."""
        require_parentheses(name)

        def decorate(function: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
            if not inspect.iscoroutinefunction(function):
                raise TypeError("Guard a blocking function with a run of Esclusa.")

            @functools.wraps(function)
            async def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
                arguments, key = proposal_of(function, args, kwargs, idempotency_key)
                check = await self.check_call(
                    name or function.__name__, arguments, idempotency_key=key, wait=wait
                )
                try:
                    output = await function(*args, **kwargs)
                except BaseException as error:
                    await self.report(check.call_id or "", *outcome_of(error, no_effect))
                    raise
                await self.report(check.call_id or "", "success", output)
                return output

            return guarded

        return decorate

    async def _do(self, exchange: Exchange[T]) -> T:
        outcome: httpx2.Response | Exception | None = None
        while True:
            try:
                order, outcome = exchange.send(outcome), None
            except StopIteration as done:
                result: T = done.value
                return result
            try:
                if isinstance(order, httpx2.Request):
                    outcome = await self._http.send(order)
                else:
                    await asyncio.sleep(order)
            except httpx2.RequestError as error:
                outcome = error
