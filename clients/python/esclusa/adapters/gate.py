"""What the framework adapters share: their options, and the run that an invocation belongs to.

They all use the blocking client, from a thread where they are async. An agent outlives event
loops, and an async client's connections do not.
"""

import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar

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
from esclusa.adapters.scope import Child, current_child, is_in_a_tool, running_a_tool
from esclusa.delegation import child_id, is_resumed
from esclusa.guard import Failures, outcome_of
from esclusa.values import exactly, structured

Context = TypeVar("Context")

_RUNS_KEPT = 1024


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


class Grant(NamedTuple):
    call_id: str
    """The id to report under."""
    delegates: bool
    child: Child | None
    """Where an agent that the tool runs belongs: the call's own child, or else the caller's run."""


class GovernedRun:
    """A run, in the terms in which frameworks describe calls and answers."""

    def __init__(self, run: Run, options: Options, tenant: str | None, is_child: bool) -> None:
        self._run, self._options, self._tenant = run, options, tenant
        self.id, self.trace, self.delegating_tools = run.id, run.trace, run._delegating_tools
        self.as_child = Child(run.id, run.delegated_by, tenant) if is_child else None
        self.report_usage = run.report_usage
        self.running_a_tool = functools.partial(running_a_tool, caller=run)
        self._answer: Said | None = None
        """The last thing said, if it was an answer that was allowed here."""
        self._open: dict[str, str] = {}
        """For each id whose call has not ended, that call's spare id."""

    def hear(self, newest_first: Iterable[Said | None]) -> None:
        """Reports the end of the history that a turn starts with, unless the gateway has it."""
        if is_in_a_tool() or not (exchange := last_exchange(newest_first)):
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
        if text.strip() and not is_in_a_tool():
            self._run.assistant_said(text)
            self._answer = None

    def check_call(self, name: str, arguments: Any, call_id: str | None) -> Grant:
        """Returns only for an allow, or for a delegation that was allowed before it paused.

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

    def _ask(self, name: str, arguments: Any, call_id: str | None) -> Grant:
        template = self._options.get("idempotency_keys", {}).get(name)
        key = template and _fill(template, arguments)
        try:
            check = self._run.check_call(name, arguments, call_id=call_id, idempotency_key=key)
        except Denied as denial:
            if not is_resumed(check := denial.check, self.id):
                raise
        granted = check.call_id or ""
        if not check.delegates_to:
            return Grant(granted, False, self.as_child)
        # A model may use its id again for other work. One that the gateway made is unique.
        work = (name, structured(exactly(arguments))) if call_id else ()
        return Grant(granted, True, self.child_of(granted, *work))

    def child_of(self, call_id: str, *work: Any) -> Child:
        run_id = child_id(self.id, call_id, *work)
        return Child(run_id, {"runId": self.id, "callId": call_id}, self._tenant)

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
        return self.run_as(context, current_child())

    def run_as(self, context: Context, child: Child | None) -> GovernedRun:
        """A child is often given its parent's context, so the delegation says which run it is."""
        identity = self._identify(context)
        if child:
            stated: dict[str, Any] = dict(identity) if isinstance(identity, dict) else {}
            bound = {"agent": None, "tenant": child.tenant or stated.get("tenant")}
            return self._kept(_as_json(stated | child._asdict() | bound), True)
        if not (isinstance(identity, dict) and identity.get("run_id") and identity.get("user")):
            raise EsclusaError("Name a run_id and a user, in a dict, for each invocation.")
        return self._kept(_as_json(identity), bool(identity.get("delegated_by")))

    def _open(self, identity: str, is_child: bool) -> GovernedRun:
        given = json.loads(identity)
        return GovernedRun(self._client.run(**given), self._options, given.get("tenant"), is_child)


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
