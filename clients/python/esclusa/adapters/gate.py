"""What the framework adapters share: their options, and the run that an invocation belongs to.

They all use the blocking client, from a thread where they are async. An agent outlives event
loops, and an async client's connections do not.
"""

import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Generic, TypedDict, TypeVar

from pydantic_core import to_json

from esclusa import (
    Citation,
    Denied,
    Esclusa,
    EsclusaError,
    Identity,
    ResultStatus,
    Run,
)
from esclusa.adapters.history import Said, last_exchange, recorded_in, unrecorded
from esclusa.guard import Failures, outcome_of
from esclusa.values import structured

Context = TypeVar("Context")

_RUNS_KEPT = 1024
_IN_A_TOOL = ContextVar("in_a_tool", default=False)


class Options(TypedDict, total=False):
    client: Esclusa
    """Left out: the gateway in `ESCLUSA_URL` and `ESCLUSA_KEY`."""
    idempotency_keys: Mapping[str, str]
    """For each tool, a template over its arguments, such as `refund:{order_id}`."""
    no_effect: Failures
    """Errors which prove that a tool did nothing, besides `NoEffect`."""
    cite: Callable[[str], Sequence[Citation]]
    """Finds the citations in an answer."""
    answer_wait: float
    """How many seconds an escalated answer waits for its approval."""


class GovernedRun:
    """A run, in the terms in which frameworks describe calls and answers."""

    def __init__(self, run: Run, options: Options) -> None:
        self._run, self._options = run, options
        self.report_usage = run.report_usage
        self._answer: Said | None = None
        """The last thing said, if it was an answer that was allowed here."""
        self._open: dict[str, str] = {}
        """For each id whose call has not ended, that call's spare id."""

    def hear(self, newest_first: Iterable[Said | None]) -> None:
        """Reports the end of the history that a turn starts with, unless the gateway has it."""
        if _IN_A_TOOL.get() or not (exchange := last_exchange(newest_first)):
            return
        # Another process may have served the last turn, or this one may be a second try.
        if len(exchange) > 1 and exchange[0] != self._answer:
            with suppress(EsclusaError):  # such as for a run that has not begun
                exchange = unrecorded(exchange, recorded_in(self._run.trace()))
        elif len(exchange) > 1:
            del exchange[0]
        for role, text in exchange:
            (self._run.user_said if role == "user" else self._run.assistant_said)(text)
        self._answer = None

    def assistant_said(self, text: str) -> None:
        if text.strip() and not _IN_A_TOOL.get():
            self._run.assistant_said(text)
            self._answer = None

    def check_call(self, name: str, arguments: Any, call_id: str | None) -> str:
        """Returns the id to report under, and only for an allow.

        Some models give every call one id. While another call holds it, this one takes a spare.
        """
        if not call_id:
            return self._ask(name, arguments, None)
        spare = spare_id(name, arguments, call_id)
        if self._open.setdefault(call_id, spare) == spare:
            try:
                return self._ask(name, arguments, call_id)
            except Denied as denial:
                self._open.pop(call_id, None)
                if not denial.check.has("call_id_conflict"):  # its holder is in another process
                    raise
        return self._ask(name, arguments, spare)

    def _ask(self, name: str, arguments: Any, call_id: str | None) -> str:
        template = self._options.get("idempotency_keys", {}).get(name)
        key = template and _fill(template, arguments)
        check = self._run.check_call(name, arguments, call_id=call_id, idempotency_key=key)
        return check.call_id or ""

    def report(self, call_id: str, status: ResultStatus, output: Any) -> None:
        self._run.report(call_id, status, output)
        if status != "unknown":
            self._open.pop(call_id, None)

    def report_error(self, call_id: str, error: BaseException) -> None:
        self.report(call_id, *outcome_of(error, self._options.get("no_effect", ())))

    def check_answer(self, answer: Any) -> None:
        text = answer if isinstance(answer, str) else _as_json(answer)
        citations = cite(text) if (cite := self._options.get("cite")) else ()
        self._run.check_answer(text, citations, wait=self._options.get("answer_wait", 0))
        self._answer = Said("assistant", text)


class Gate(Generic[Context]):
    """One agent serves many conversations, so every hook asks which run it is in."""

    def __init__(self, identify: Callable[[Context], Identity], options: Options) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            known = ", ".join(sorted(Options.__optional_keys__))
            raise TypeError(f"There is no option {min(unknown)}. The options are: {known}.")
        self._client = options.get("client") or Esclusa()
        if not isinstance(self._client, Esclusa):
            raise TypeError("Give an Esclusa as the client, even for an async agent.")
        self._identify, self._options = identify, options
        # A run holds the reports that it could not deliver, so it must outlive one hook.
        self._kept = functools.lru_cache(_RUNS_KEPT)(self._open)

    def run(self, context: Context) -> GovernedRun:
        identity = self._identify(context)
        if not (isinstance(identity, dict) and identity.get("run_id") and identity.get("user")):
            raise EsclusaError("Name a run_id and a user, in a dict, for each invocation.")
        return self._kept(_as_json(identity))

    def _open(self, identity: str) -> GovernedRun:
        return GovernedRun(self._client.run(**json.loads(identity)), self._options)


@contextmanager
def running_a_tool() -> Iterator[None]:
    """If the tool is another agent, a model wrote its prompt, which must vouch for nothing."""
    token = _IN_A_TOOL.set(True)
    try:
        yield
    finally:
        _IN_A_TOOL.reset(token)


def spare_id(name: str, arguments: Any, call_id: str) -> str:
    """The same in every process, so that a resumed call is still known as a repeat."""
    call = ascii((name, structured(arguments), call_id))
    return f"call_{hashlib.sha256(call.encode()).hexdigest()[:32]}"


def _fill(template: str, arguments: Any) -> str:
    """Calls that lack a field share one key: the gateway still judges them, and grants no two."""
    try:
        return template.format_map(structured(arguments))
    except (LookupError, TypeError):
        return template
    except AttributeError:
        raise EsclusaError(f"In the key {template}, write a nested field as {{a[b]}}.") from None


def _as_json(value: Any) -> str:
    return to_json(value, fallback=str, bytes_mode="base64").decode()
