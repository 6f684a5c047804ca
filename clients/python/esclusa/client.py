"""The client for code that blocks, and its twin for asyncio. Only how they wait differs."""

import functools
import inspect
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import httpx2
from typing_extensions import Self, Unpack

from esclusa.conversation import Conversation
from esclusa.endpoint import checked_key, checked_url
from esclusa.errors import ApprovalPending
from esclusa.guard import Failures, KeyMaker, outcome_of, proposal_of
from esclusa.shapes import RunOptions
from esclusa.wire import Exchange, Wire

P = ParamSpec("P")
T = TypeVar("T")
Http = TypeVar("Http", httpx2.Client, httpx2.AsyncClient)


class _Client(Generic[Http]):
    _connect: type[Http]

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 15,
        retries: int = 3,
    ) -> None:
        """`url` and `key` default to `ESCLUSA_URL` and `ESCLUSA_KEY`."""
        self._wire = Wire(checked_url(url), checked_key(key), timeout, retries)
        self._http: Http = self._connect(trust_env=not self._wire.is_local)


class Esclusa(_Client[httpx2.Client]):
    _connect = httpx2.Client

    def run(
        self, run_id: str | None = None, *, user: str | None = None, **options: Unpack[RunOptions]
    ) -> "Run":
        """Sends nothing yet. The same `run_id` goes on with the same run, from any process."""
        return Run(Conversation(self._wire, run_id, user, options), self)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncEsclusa(_Client[httpx2.AsyncClient]):
    _connect = httpx2.AsyncClient

    def run(
        self, run_id: str | None = None, *, user: str | None = None, **options: Unpack[RunOptions]
    ) -> "AsyncRun":
        """Sends nothing yet. The same `run_id` goes on with the same run, from any process."""
        return AsyncRun(Conversation(self._wire, run_id, user, options), self)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Run(Generic[Http]):
    """Each `check_…` returns only an allow. It raises `Denied`, or `ApprovalPending` if nobody has
    decided within `wait` seconds."""

    check_call: Callable[..., Any]
    _guard: Callable[..., Callable[..., Any]]

    def __init__(self, conversation: Conversation, client: _Client[Http]) -> None:
        self.id, self.delegated_by = conversation.id, conversation.delegated_by
        self._say = conversation
        self._client: Any = client
        self._http: Http = client._http

    @property
    def output(self) -> Any:
        """What a child hands back: its last allowed answer, or whatever is put here."""
        return self._say.output

    @output.setter
    def output(self, value: Any) -> None:
        self._say.output = value

    @property
    def prompt_version(self) -> str | None:
        """What its steps name, as `prompt` left it."""
        return self._say.prompt_version

    def tool(
        self,
        name: str | None = None,
        *,
        idempotency_key: KeyMaker | None = None,
        wait: float = 0,
        no_effect: Failures = (),
    ) -> Callable[[Callable[P, T]], Callable[P, T]]:
        """Guards a function: ask, run, report. `idempotency_key` gets arguments by name."""
        if callable(name):  # the function would be taken for a name, and would never run
            raise TypeError("Write @run.tool(), with the parentheses.")

        def decorate(function: Callable[P, T]) -> Callable[P, T]:
            def ask(args: Any, kwargs: Any) -> Any:
                arguments, key = proposal_of(function, args, kwargs, idempotency_key)
                tool = name or function.__name__
                return self.check_call(tool, arguments, idempotency_key=key, wait=wait)

            return functools.wraps(function)(self._guard(function, ask, no_effect))

        return decorate


def _blocking(
    say: Callable[Concatenate[Conversation, P], Exchange[T]],
) -> Callable[Concatenate["Run", P], T]:
    @functools.wraps(say)
    def method(run: "Run", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run._do(say(run._say, *args, **kwargs))

    return method


def _awaited(
    say: Callable[Concatenate[Conversation, P], Exchange[T]],
) -> Callable[Concatenate["AsyncRun", P], Coroutine[Any, Any, T]]:
    @functools.wraps(say)
    async def method(run: "AsyncRun", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await run._do(say(run._say, *args, **kwargs))

    return method


class Run(_Run[httpx2.Client]):
    step = _blocking(Conversation.step)
    user_said = _blocking(Conversation.user_said)
    assistant_said = _blocking(Conversation.assistant_said)
    report_usage = _blocking(Conversation.report_usage)
    report = _blocking(Conversation.report)
    search = _blocking(Conversation.search)
    recall = _blocking(Conversation.recall)
    _search_as_tool = _blocking(Conversation.search_as_tool)
    filter = _blocking(Conversation.filter)
    prompt = _blocking(Conversation.prompt)
    tools = _blocking(Conversation.tools)
    sources = _blocking(Conversation.sources)
    agents = _blocking(Conversation.agents)
    _delegating_tools = _blocking(Conversation.delegating_tools)
    check_source = _blocking(Conversation.check_source)
    check_call = _blocking(Conversation.check_call)
    check_memory = _blocking(Conversation.check_memory)
    check_answer = _blocking(Conversation.check_answer)
    close = _blocking(Conversation.close)
    predict = _blocking(Conversation.predict)
    grade = _blocking(Conversation.grade)
    trace = _blocking(Conversation.trace)

    @contextmanager
    def delegate(
        self,
        name: str,
        arguments: Any,
        *,
        client: Esclusa | None = None,
        call_id: str | None = None,
        idempotency_key: str | None = None,
        wait: float = 0,
        no_effect: Failures = (),
        **options: Unpack[RunOptions],
    ) -> Iterator["Run"]:
        """Asks, gives the child run, and reports its `output`. `client` has the child's key."""
        asking = {"call_id": call_id, "idempotency_key": idempotency_key, "wait": wait}
        granted, run_id, options = self._do(self._say.delegate(name, arguments, options, **asking))
        child = (client or self._client).run(run_id, **options)
        try:
            yield child
        except ApprovalPending:
            raise  # the work is paused, so the call stays open
        except BaseException as error:
            self.report(granted, *outcome_of(error, no_effect))
            raise
        self.report(granted, "success", child.output)

    def _guard(self, function: Any, ask: Any, no_effect: Failures) -> Callable[..., Any]:
        if inspect.iscoroutinefunction(function):
            raise TypeError("Guard an async function with a run of AsyncEsclusa.")

        def guarded(*args: Any, **kwargs: Any) -> Any:
            check = ask(args, kwargs)
            try:
                output = function(*args, **kwargs)
            except BaseException as error:
                self.report(check.call_id or "", *outcome_of(error, no_effect))
                raise
            self.report(check.call_id or "", "success", output)
            return output

        return guarded

    def _do(self, exchange: Exchange[T]) -> T:
        outcome: httpx2.Response | Exception | None = None
        while True:
            try:
                order, outcome = exchange.send(outcome), None
            except StopIteration as done:
                result: T = done.value
                return result
            try:
                if isinstance(order, httpx2.Request):
                    outcome = self._http.send(order)
                else:
                    time.sleep(order)
            except httpx2.RequestError as error:
                outcome = error


class AsyncRun(_Run[httpx2.AsyncClient]):
    step = _awaited(Conversation.step)
    user_said = _awaited(Conversation.user_said)
    assistant_said = _awaited(Conversation.assistant_said)
    report_usage = _awaited(Conversation.report_usage)
    report = _awaited(Conversation.report)
    search = _awaited(Conversation.search)
    recall = _awaited(Conversation.recall)
    _search_as_tool = _awaited(Conversation.search_as_tool)
    filter = _awaited(Conversation.filter)
    prompt = _awaited(Conversation.prompt)
    tools = _awaited(Conversation.tools)
    sources = _awaited(Conversation.sources)
    agents = _awaited(Conversation.agents)
    _agent = _awaited(Conversation.agent)
    check_source = _awaited(Conversation.check_source)
    check_call = _awaited(Conversation.check_call)
    check_memory = _awaited(Conversation.check_memory)
    check_answer = _awaited(Conversation.check_answer)
    close = _awaited(Conversation.close)
    predict = _awaited(Conversation.predict)
    grade = _awaited(Conversation.grade)
    trace = _awaited(Conversation.trace)

    @asynccontextmanager
    async def delegate(
        self,
        name: str,
        arguments: Any,
        *,
        client: AsyncEsclusa | None = None,
        call_id: str | None = None,
        idempotency_key: str | None = None,
        wait: float = 0,
        no_effect: Failures = (),
        **options: Unpack[RunOptions],
    ) -> AsyncIterator["AsyncRun"]:
        """Asks, gives the child run, and reports its `output`. `client` has the child's key."""
        asking = {"call_id": call_id, "idempotency_key": idempotency_key, "wait": wait}
        granted, run_id, options = await self._do(
            self._say.delegate(name, arguments, options, **asking)
        )
        child = (client or self._client).run(run_id, **options)
        try:
            yield child
        except ApprovalPending:
            raise  # the work is paused, so the call stays open
        except BaseException as error:
            await self.report(granted, *outcome_of(error, no_effect))
            raise
        await self.report(granted, "success", child.output)

    def _guard(self, function: Any, ask: Any, no_effect: Failures) -> Callable[..., Any]:
        if not inspect.iscoroutinefunction(function):
            raise TypeError("Guard a blocking function with a run of Esclusa.")

        async def guarded(*args: Any, **kwargs: Any) -> Any:
            check = await ask(args, kwargs)
            try:
                output = await function(*args, **kwargs)
            except BaseException as error:
                await self.report(check.call_id or "", *outcome_of(error, no_effect))
                raise
            await self.report(check.call_id or "", "success", output)
            return output

        return guarded

    async def _do(self, exchange: Exchange[T]) -> T:
        import asyncio  # here, so that a blocking program does not wait for it to load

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
