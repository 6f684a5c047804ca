"""The client for code that blocks."""

import functools
import inspect
import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

import httpx2
from typing_extensions import Self, Unpack

from esclusa.conversation import Conversation
from esclusa.endpoint import checked_key, checked_url
from esclusa.guard import Failures, KeyMaker, outcome_of, proposal_of, require_parentheses
from esclusa.types import RunOptions
from esclusa.wire import Exchange, Wire

P = ParamSpec("P")
T = TypeVar("T")


class Esclusa:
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
        self._http = httpx2.Client(trust_env=not self._wire.is_local)

    def run(self, run_id: str | None = None, *, user: str, **options: Unpack[RunOptions]) -> "Run":
        """Sends nothing yet. The same `run_id` goes on with the same run, from any process."""
        return Run(Conversation(self._wire, run_id, user, options), self._http)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _blocking(
    say: Callable[Concatenate[Conversation, P], Exchange[T]],
) -> Callable[Concatenate["Run", P], T]:
    @functools.wraps(say)
    def method(run: "Run", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run._do(say(run._say, *args, **kwargs))

    return method


class Run:
    """Each `check_…` returns only an allow. It raises `Denied`, or `ApprovalPending` if nobody has
    decided within `wait` seconds."""

    def __init__(self, conversation: Conversation, http: httpx2.Client) -> None:
        self.id = conversation.id
        self._say, self._http = conversation, http

    step = _blocking(Conversation.step)
    user_said = _blocking(Conversation.user_said)
    report_usage = _blocking(Conversation.report_usage)
    report = _blocking(Conversation.report)
    filter = _blocking(Conversation.filter)
    tools = _blocking(Conversation.tools)
    sources = _blocking(Conversation.sources)
    check_source = _blocking(Conversation.check_source)
    check_call = _blocking(Conversation.check_call)
    check_memory = _blocking(Conversation.check_memory)
    check_answer = _blocking(Conversation.check_answer)
    close = _blocking(Conversation.close)
    trace = _blocking(Conversation.trace)

    def tool(
        self,
        name: str | None = None,
        *,
        idempotency_key: KeyMaker | None = None,
        wait: float = 0,
        no_effect: Failures = (),
    ) -> Callable[[Callable[P, T]], Callable[P, T]]:
        """Guards a function: ask, run, report. `idempotency_key` gets arguments by name."""
        require_parentheses(name)

        def decorate(function: Callable[P, T]) -> Callable[P, T]:
            if inspect.iscoroutinefunction(function):
                raise TypeError("Guard an async function with a run of AsyncEsclusa.")

            @functools.wraps(function)
            def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
                arguments, key = proposal_of(function, args, kwargs, idempotency_key)
                check = self.check_call(
                    name or function.__name__, arguments, idempotency_key=key, wait=wait
                )
                try:
                    output = function(*args, **kwargs)
                except BaseException as error:
                    self.report(check.call_id or "", *outcome_of(error, no_effect))
                    raise
                self.report(check.call_id or "", "success", output)
                return output

            return guarded

        return decorate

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
