"""The runtime, finance and an operator. Each act is sent, printed and held to the script."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from control_plane.cli.demo import second_version
from control_plane.domain.decisions import Check, Evaluation, would_stop
from control_plane.domain.errors import Refusal
from control_plane.domain.model import Json
from control_plane.domain.trace import ReferenceRunTrace
from control_plane.domain.words import compact
from control_plane.features.runs.story import print_ruling
from control_plane.terminal.remote import Remote, parse, path
from control_plane.terminal.screen import bold, entry, say

TENANT = "acme"


class Stage:
    """`expect` is `allow`, or a decision and its code, such as `deny over_total`.

    The code of an observed finding counts too."""

    run_id = "ticket-7"

    def __init__(self, admin: Remote, policy: Path) -> None:
        self._admin, self._policy = admin, policy
        self._runtime = self._key("support-runtime", "agent")
        self._finance = self._key("finance-desk", "approver", approverRoles=["finance", "reviewer"])
        self._next_step: dict[str, Json] = {}
        """Observations, which a runtime sends along with its next proposal."""

    def ask(self, user: str, goal: str, message: str) -> None:
        self._next_step |= {"agent": "support", "userOrEvent": user, "goal": goal}
        self._next_step["userMessages"] = [message]
        entry("user", compact(message), indent=2)

    def talk(self, question: str, reply: str) -> None:
        for role, content in (("assistant", question), ("user", reply)):
            self._next_step.setdefault("messages", []).append({"role": role, "content": content})
            entry(role, compact(content), indent=2)

    def store(self, source: str, content: str, **more: Json) -> None:
        self._admin.send("PUT", f"/documents/{source}", {"content": content, **more})

    def search(self, query: str, *, expect: str) -> None:
        """`expect` is the one source that the run may read."""
        found = self._runtime.send("POST", "/search", {"runId": self.run_id, "query": query})
        entry("search", compact(query), indent=2)
        _hold_to(expect, " ".join(passage["source"] for passage in found["passages"]))
        entry("found", f"{expect}: {compact(found['passages'][0]['content'])}", indent=2)

    def retrieve(self, *documents: dict[str, str], expect: list[str]) -> None:
        checks = self._evaluate(retrieval=documents)
        for check, expected in zip(checks, expect, strict=True):
            _rule(check, f"retrieve {check.subject}", expected)

    def call(self, call_id: str, name: str, arguments: Json, *, expect: str) -> Check:
        call = {"callId": call_id, "name": name, "arguments": arguments}
        [check] = self._evaluate(toolCalls=[call])
        return _rule(check, f"call {name} {compact(arguments)}", expect)

    def report(self, call_id: str, output: Json) -> None:
        result = {"callId": call_id, "status": "success", "output": output}
        self._next_step.setdefault("toolResults", []).append(result)
        entry("result", compact(output), indent=2)

    def remember(self, content: str, *, expect: str) -> None:
        write = {"content": content, "kind": "user_preference", "sources": ["user"]}
        [check] = self._evaluate(memoryWrites=[write])
        _rule(check, f"remember {compact(content)}", expect)
        if (recorded := self.trace().memory_writes[-1].content) != content:
            entry("trace", compact(recorded), indent=2)

    def delegate(self, call_id: str, name: str, arguments: Json) -> Self:
        """The stage of the run that takes the work on."""
        agent = self.call(call_id, name, arguments, expect="allow").delegates_to
        child = copy.copy(self)
        child.run_id = f"{self.run_id}-{agent}"
        child._next_step = {"delegatedBy": {"runId": self.run_id, "callId": call_id}}
        entry(bold(str(agent)), f"takes over, as the run {child.run_id}", indent=2)
        return child

    def answer(self, text: str, source: str, quote: str, *, expect: str) -> None:
        answer = {"text": text, "citations": [{"source": source, "quote": quote}]}
        [check] = self._evaluate(finalAnswer=answer)
        _rule(check, f"answer {compact(text)}, citing {source}", expect)

    def decide(self, held: Check, decision: str, reason: str) -> None:
        assert held.approval, "only an escalation can be decided"
        ruling = {"decision": decision, "reason": reason}
        answer = self._finance.send("POST", path("approvals", held.approval.id, "decision"), ruling)
        entry(bold(held.approval.role), f"{answer['status']}: {compact(reason)}", indent=2)

    def kill(self, tool: str, reason: str) -> None:
        target = path("admin", "kill-switches", "tool", tool)
        switch = self._admin.send("PUT", target, {"reason": reason})
        entry(
            bold("operator"),
            f"esclusa switch stop tool {tool} --reason {compact(reason)}",
            indent=2,
        )
        entry("", switch["effect"], indent=2)

    def publish(self, reason: str) -> None:
        version = {"files": second_version.files_of(self._policy), "reason": reason}
        self._admin.send("POST", "/admin/policies", version)
        entry(bold("operator"), f"esclusa policy publish . --reason {compact(reason)}", indent=2)

    def close(self, reason: str) -> None:
        closing = {"status": "completed", "reason": reason}
        self._runtime.send("POST", path("runs", self.run_id, "close"), closing)

    def grade(self, name: str, value: bool, comment: str) -> None:
        grade = {"name": name, "value": value, "comment": comment}
        self._finance.send("POST", path("runs", self.run_id, "grades"), grade)

    def trace(self) -> ReferenceRunTrace:
        return parse(ReferenceRunTrace, self._admin.get(path("runs", self.run_id)))

    def _key(self, name: str, role: str, **more: Json) -> Remote:
        wanted = {"name": name, "role": role, "tenantId": TENANT, **more}
        return replace(self._admin, key=self._admin.send("POST", "/admin/keys", wanted)["key"])

    def _evaluate(self, **proposals: Json) -> list[Check]:
        step = {"runId": self.run_id, **self._next_step, **proposals}
        self._next_step = {}
        return parse(Evaluation, self._runtime.send("POST", "/evaluate", step)).checks


def narrate(number: int, title: str) -> None:
    say()
    say(bold(f"{number}. {title}"))


def _rule(check: Check, proposal: str, expected: str) -> Check:
    reasons = [*check.objections, *would_stop(check.reasons)]
    print_ruling(check.decision, proposal, reasons)
    ruled = " ".join([check.decision, *dict.fromkeys(reason.code for reason in reasons)])
    _hold_to(expected, ruled)
    return check


def _hold_to(expected: str, got: str) -> None:
    if got != expected:
        raise Refusal(f"The story expects `{expected}` here, and the gateway gave `{got}`.")
