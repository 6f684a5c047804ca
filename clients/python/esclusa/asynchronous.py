"""The client for asyncio. It mirrors the blocking one, method for method."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from decimal import Decimal
from typing import Any, ParamSpec, Self, TypeVar, Unpack

import httpx2

from control_plane.client.conversation import Conversation
from control_plane.client.guard import (
    Failures,
    KeyMaker,
    outcome_of,
    proposal_of,
    require_parentheses,
)
from control_plane.client.types import Citation, Privacy, RunOptions, Source
from control_plane.client.wire import Exchange, Wire
from control_plane.domain.decisions import Check, Ending, Evaluation
from control_plane.domain.model import JsonObject
from control_plane.domain.step import ResultStatus
from control_plane.features.catalogue.grants import GrantedSource, GrantedTool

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
        self._wire = Wire.to(url, key, timeout, retries)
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


class AsyncRun:
    """Each `check_…` returns only an allow. It raises `Denied`, or `ApprovalPending` if nobody has
    decided within `wait` seconds."""

    def __init__(self, conversation: Conversation, http: httpx2.AsyncClient) -> None:
        self.id = conversation.id
        self._say, self._http = conversation, http

    async def step(self, sections: JsonObject) -> Evaluation:
        """Any sections of `POST /evaluate`, spelt as there. A denial is returned, not raised."""
        return await self._do(self._say.step(sections))

    async def user_said(self, *messages: str) -> None:
        await self._do(self._say.user_said(messages))

    async def report_usage(self, tokens: int = 0, cost_usd: float | Decimal = 0) -> None:
        await self._do(self._say.usage(tokens, cost_usd))

    async def report(self, call_id: str, status: ResultStatus, output: Any = None) -> None:
        await self._do(self._say.report(call_id, status, output))

    async def filter(self, items: Iterable[T], describe: Callable[[T], Source]) -> list[T]:
        """The items that may enter the context."""
        return await self._do(self._say.filter(items, describe))

    async def tools(self) -> dict[str, GrantedTool]:
        """Those worth showing to the model, by name. A call must still be checked."""
        return await self._do(self._say.tools())

    async def sources(self, names: Sequence[str]) -> list[GrantedSource]:
        """Those of `names` that are worth showing to the model. It admits none of them."""
        return await self._do(self._say.sources(names))

    async def check_source(self, source: Source, *, wait: float = 0) -> Check:
        return await self._do(self._say.source(source, wait))

    async def check_call(
        self,
        name: str,
        arguments: Any,
        *,
        call_id: str | None = None,
        idempotency_key: str | None = None,
        wait: float = 0,
    ) -> Check:
        return await self._do(self._say.call(name, arguments, call_id, idempotency_key, wait))

    async def check_memory(
        self,
        content: str,
        *,
        kind: str = "note",
        privacy: Privacy | None = None,
        sources: Sequence[str] = (),
        consent: bool = False,
        wait: float = 0,
    ) -> Check:
        return await self._do(self._say.memory(content, kind, privacy, sources, consent, wait))

    async def check_answer(
        self,
        text: str,
        citations: Sequence[Citation] = (),
        *,
        refusal: bool = False,
        wait: float = 0,
    ) -> Check:
        return await self._do(self._say.answer(text, citations, refusal, wait))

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

    async def close(self, status: Ending, reason: str) -> None:
        await self._do(self._say.close(status, reason))

    async def trace(self) -> JsonObject:
        return await self._do(self._say.trace())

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
