"""All that a run says to the gateway, written once for the sync and the async client."""

import logging
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, TypeVar

from pydantic import ValidationError

from esclusa import findings, observations
from esclusa.delegation import child_id, is_resumed
from esclusa.endpoint import path_of
from esclusa.errors import ApprovalPending, Denied, EsclusaError, Refused, Unreachable
from esclusa.observations import Observation
from esclusa.replies import (
    Check,
    Evaluation,
    GrantedSource,
    GrantedTool,
    ListedAgent,
    Memory,
    Passage,
    Prompt,
)
from esclusa.shapes import (
    Citation,
    Ending,
    Json,
    JsonObject,
    Privacy,
    ResultStatus,
    RunOptions,
    Source,
)
from esclusa.values import as_number, camel_fields, exactly, structured
from esclusa.wire import Exchange, Wire

T = TypeVar("T")

_LONGEST_POLL = 30
_SOURCES_A_STEP = 100
_NAMES_A_URL = 20
_TOO_MUCH = (400, 413, 422)

log = logging.getLogger("esclusa")


class Conversation:
    def __init__(
        self, wire: Wire, run_id: str | None, user: str | None, options: RunOptions
    ) -> None:
        self.id = str(run_id or f"run_{uuid.uuid4().hex}")
        given: dict[str, Any] = {"run_id": self.id, "user_or_event": user, **options}
        self._traceparent, self._tenant = given.pop("traceparent", None), given.pop("tenant", None)
        self._wire, self._identity = wire, camel_fields(given | {"tenant_id": self._tenant})
        self.delegated_by = options.get("delegated_by")
        self.output: Any = None
        self._has_begun = False
        self._shown = findings.Shown()
        self._unreported: list[Observation] = []
        self._lock = threading.Lock()

    def step(self, sections: JsonObject) -> Exchange[Evaluation]:
        """Any sections of `POST /evaluate`, spelt as there. A denial is returned, not raised."""
        yield from self._catch_up()  # rules must not judge without what a lost report would tell
        return (yield from self._evaluate(sections))

    def user_said(self, *messages: str) -> Exchange[None]:
        return self._observe(observations.of_messages(messages))

    def assistant_said(self, text: str) -> Exchange[None]:
        """For what the user was shown without `check_answer`, which records an allowed answer."""
        return self._observe(observations.of_assistant_message(text))

    def report_usage(self, tokens: int = 0, cost_usd: float | Decimal = 0) -> Exchange[None]:
        return self._observe(observations.of_usage(tokens, cost_usd))

    def report(self, call_id: str, status: ResultStatus, output: Any = None) -> Exchange[None]:
        return self._observe(observations.of_result(call_id, status, self._shown.named(output)))

    def filter(self, items: Iterable[T], describe: Callable[[T], Source]) -> Exchange[list[T]]:
        """The items that may enter the context."""
        waiting, admitted = list(items), []
        for start in range(0, len(waiting), _SOURCES_A_STEP):
            batch = waiting[start : start + _SOURCES_A_STEP]
            reply = yield from self.step(
                {"retrieval": [camel_fields(describe(item)) for item in batch]}
            )
            rulings = zip(batch, reply.checks, strict=True)
            admitted += [item for item, check in rulings if check.decision == "allow"]
        return admitted

    def search(
        self, query: str, *, limit: int = 5, sources: Sequence[str] | None = None
    ) -> Exchange[list[Passage]]:
        """What this run may read, the best first. Raises `Denied` if it may read no more."""
        return self._find({"query": query, "limit": limit, "sources": sources})

    def recall(
        self, query: str = "", *, kind: str | None = None, key: str | None = None, limit: int = 5
    ) -> Exchange[list[Memory]]:
        """The user's kept memories: the best for `query`, or the newest of a `kind` or `key`."""
        wanted = {"query": query, "kind": kind, "key": key, "limit": limit, "sources": ["memory/*"]}
        return findings.as_memories((yield from self._find(wanted)))

    def search_as_tool(
        self, query: str, limit: int, sources: Sequence[str] | None
    ) -> Exchange[str]:
        """What a model can put right, or must be told, is the output and no error."""
        if not 0 < len(query.strip()) <= findings.LONGEST_QUERY:
            return f"Give a query of 1 to {findings.LONGEST_QUERY} characters."
        try:
            passages = yield from self.search(query.strip(), limit=limit, sources=sources)
        except Denied as denial:
            return str(denial)
        return self._shown.show(passages)

    def _find(self, wanted: JsonObject) -> Exchange[list[Passage]]:
        yield from self._catch_up()
        body = self._identity | camel_fields(wanted)
        return findings.passages_in(
            (yield from self._wire.send("POST", "/search", body, self._tracing()))
        )

    def check_source(self, source: Source, *, wait: float = 0) -> Exchange[Check]:
        return self._require({"retrieval": [camel_fields(source)]}, wait)

    def check_call(
        self,
        name: str,
        arguments: Any,
        *,
        call_id: str | None = None,
        idempotency_key: str | None = None,
        wait: float = 0,
    ) -> Exchange[Check]:
        names = {"name": name, "call_id": call_id or None, "idempotency_key": idempotency_key}
        call = camel_fields(names) | {"arguments": exactly(arguments)}
        return self._require({"toolCalls": [call]}, wait)

    def check_memory(
        self,
        content: str,
        *,
        kind: str = "note",
        privacy: Privacy | None = None,
        sources: Sequence[str] = (),
        consent: bool = False,
        key: str | None = None,
        data: Any = None,
        wait: float = 0,
    ) -> Exchange[Check]:
        write = {"content": content, "kind": kind, "sources": exactly(sources), "consent": consent}
        write |= camel_fields({"privacy": privacy, "key": key, "data": data})
        return self._require({"memoryWrites": [write]}, wait)

    def check_answer(
        self,
        text: str,
        citations: Sequence[Citation] = (),
        *,
        refusal: bool = False,
        wait: float = 0,
    ) -> Exchange[Check]:
        answer = {"text": text, "citations": list(map(camel_fields, citations)), "refusal": refusal}
        check = yield from self._require({"finalAnswer": answer}, wait)
        self.output = text
        return check

    def delegate(
        self, name: str, arguments: Any, options: RunOptions, **asking: Any
    ) -> Exchange[tuple[str, str, RunOptions]]:
        """Returns the id of the allowed call, and the id and the options of its child."""
        try:
            check = yield from self.check_call(name, arguments, **asking)
        except Denied as denial:
            if not is_resumed(check := denial.check, self.id):
                raise
        call_id = check.call_id or ""
        if not check.delegates_to:
            yield from self.report(call_id, "failed", "The tool does not delegate.")
            raise EsclusaError(f"{name} does not delegate. Give it `delegates` in esclusa.yaml.")
        inherited: RunOptions = {"tenant": self._tenant, "traceparent": self._traceparent}
        bound: RunOptions = {"delegated_by": {"runId": self.id, "callId": call_id}}
        run_id = child_id(self.id, call_id, name, structured(exactly(arguments)))
        return call_id, run_id, inherited | options | bound

    def close(self, status: Ending, reason: str) -> Exchange[None]:
        yield from self._catch_up()
        yield from self._about_run("POST", "/close", {"status": status, "reason": reason})

    def predict(
        self,
        name: str,
        statement: str,
        *,
        probability: float | None = None,
        due: date | None = None,
    ) -> Exchange[None]:
        """Says what the agent expects, for good. A boolean grade of that name settles it."""
        made = {"name": name, "statement": statement, "probability": as_number(probability)}
        reply = yield from self.step({"predictions": [camel_fields(made | {"due": due})]})
        if reply.decision == "deny":
            raise EsclusaError(" ".join(reason.message for reason in reply.reasons))

    def grade(
        self, name: str, value: float, *, call_id: str | None = None, comment: str | None = None
    ) -> Exchange[None]:
        """Says how the run went, or one call of it. `value` is a number or a bool."""
        yield from self._catch_up()
        grade = camel_fields({"name": name, "call_id": call_id, "comment": comment})
        yield from self._about_run("POST", "/grades", grade | {"value": as_number(value)})

    def trace(self) -> Exchange[JsonObject]:
        return self._about_run("GET", "", None)

    def prompt(self, name: str) -> Exchange[Any]:
        """The text, or the list of messages, for this run. Its steps then name that version."""
        params = camel_fields({"run_id": self.id, "tenant_id": self._tenant})
        answer = yield from self._wire.send("GET", path_of("prompts", name), params=params)
        try:
            prompt = Prompt.model_validate(answer)
        except ValidationError:
            raise Unreachable("The answer was no prompt.") from None
        yield from self._catch_up()  # a report that is sent again must have the same body
        self._identity = self._identity | {"promptVersion": prompt.prompt_version}
        return prompt.content

    @property
    def prompt_version(self) -> str | None:
        version: str | None = self._identity.get("promptVersion")
        return version

    def tools(self) -> Exchange[dict[str, GrantedTool]]:
        """Those worth showing to the model, by name. A call must still be checked."""
        listed = map(GrantedTool.model_validate, (yield from self._granted("/tools")))
        return {tool.name: tool for tool in listed}

    def sources(self, names: Sequence[str]) -> Exchange[list[GrantedSource]]:
        """Those of `names` that are worth showing to the model. It admits none of them."""
        listed = []
        for start in range(0, len(names), _NAMES_A_URL):
            listed += yield from self._granted("/sources", name=names[start : start + _NAMES_A_URL])
        return list(map(GrantedSource.model_validate, listed))

    def agents(self, skill: str | None = None) -> Exchange[list[ListedAgent]]:
        """Those that this run may delegate to now."""
        listed = yield from self._granted("/agents", skill=skill)
        return list(map(ListedAgent.model_validate, listed))

    def agent(self, name: str) -> Exchange[ListedAgent]:
        found = yield from self._wire.send("GET", path_of("agents", name))
        return ListedAgent.model_validate(found)

    def delegating_tools(self) -> Exchange[set[str]]:
        return {tool["name"] for tool in (yield from self._listed("/delegating-tools"))}

    def _granted(self, path: str, **params: Any) -> Exchange[list[Json]]:
        if self.delegated_by:
            if not self._has_begun:  # until then, the gateway knows nothing of what is above it
                yield from self.step({})
            params["run_id"] = self.id
        agent, roles = self._identity.get("agent"), self._identity.get("roles")
        params = camel_fields({"tenant_id": self._tenant, "agent": agent, "role": roles, **params})
        return (yield from self._listed(path, params))

    def _listed(self, path: str, params: Json = None) -> Exchange[list[Json]]:
        match (yield from self._wire.send("GET", path, params=params)):
            case {"items": list(items)}:
                return items
        raise Unreachable("The answer was no list, so nothing is allowed.")

    def _require(self, proposal: JsonObject, wait: float) -> Exchange[Check]:
        """An approval grants nothing by itself: the proposal is always judged again."""
        deadline = time.monotonic() + wait
        while True:
            [check] = (yield from self.step(proposal)).checks
            if check.decision == "allow":
                return check
            if check.decision != "escalate" or check.approval is None:
                raise Denied(check)
            status = yield from self._await_decision(check.approval.id, deadline)
            if status in ("pending", "expired"):
                raise ApprovalPending(check)

    def _await_decision(self, approval_id: str, deadline: float) -> Exchange[str]:
        status = "pending"
        while status == "pending" and (left := min(deadline - time.monotonic(), _LONGEST_POLL)) > 0:
            path, params = path_of("approvals", approval_id), {"wait": f"{left:.3f}"}
            status = (yield from self._wire.send("GET", path, params=params, longer=left))["status"]
        return status

    def _observe(self, observation: Observation) -> Exchange[None]:
        """Never raises: the work is done. What cannot be delivered now goes with the next step."""
        with self._lock:
            self._unreported.append(observation)
        try:
            yield from self._catch_up()
        except EsclusaError as error:
            log.warning("A report of the run %s was not delivered: %s", self.id, error)

    def _catch_up(self) -> Exchange[None]:
        """In order, since a result belongs to the latest call with its id."""
        while first := self._unreported[:1]:  # one look, since other threads share the list
            [report], rest = first, []
            try:
                yield from self._evaluate(report.sections, report.transmission)
            except Refused as refusal:
                rest = report.parts() if refusal.status in _TOO_MUCH else []
                log.warning("A report of the run %s was refused: %s", self.id, refusal.detail)
            with self._lock:
                if self._unreported[:1] == first:  # or a call beside this one has dealt with it
                    self._unreported[:1] = rest

    def _tracing(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        if self._traceparent:
            headers["traceparent"] = self._traceparent
        elif "opentelemetry.trace" in sys.modules:  # or else the program can have no span
            from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

            TraceContextTextMapPropagator().inject(headers)
        return headers

    def _evaluate(
        self, sections: Mapping[str, Json], transmission: str | None = None
    ) -> Exchange[Evaluation]:
        headers = self._tracing() | {"Idempotency-Key": transmission or uuid.uuid4().hex}
        body = {**self._identity, **sections}
        try:
            reply = Evaluation.model_validate(
                (yield from self._wire.send("POST", "/evaluate", body, headers))
            )
        except ValidationError:
            raise Unreachable("The answer was no decision, so nothing is allowed.") from None
        self._has_begun = True
        return reply

    def _about_run(self, method: str, suffix: str, body: Json) -> Exchange[Json]:
        params = {"tenantId": self._tenant} if self._tenant else None
        return self._wire.send(method, path_of("runs", self.id) + suffix, body, params=params)
