"""The runtime, finance and an operator. Each act is sent, printed and held to the script."""

from dataclasses import replace

from control_plane.domain.approvals import Approval
from control_plane.domain.decisions import Check, Evaluation
from control_plane.domain.errors import Refusal
from control_plane.domain.model import Json
from control_plane.domain.trace import ReferenceRunTrace
from control_plane.domain.words import compact
from control_plane.features.runs.story import print_ruling
from control_plane.terminal.remote import Remote, parse, path
from control_plane.terminal.screen import bold, entry, say

TENANT = "acme"


class Stage:
    """`expect` is `allow`, or a decision and its code, such as `deny over_total`."""

    run_id = "ticket-7"

    def __init__(self, admin: Remote) -> None:
        self._admin = admin
        self._runtime = self._key("support-runtime", "agent", agent="support")
        self._finance = self._key("finance-desk", "approver", approverRoles=["finance"])
        self._next_step: dict[str, Json] = {}
        """Observations, which a runtime sends along with its next proposal."""

    def ask(self, user: str, goal: str, message: str) -> None:
        self._next_step |= {"userOrEvent": user, "goal": goal, "userMessages": [message]}
        entry("user", compact(message), indent=2)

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

    def answer(self, text: str, source: str, quote: str, *, expect: str) -> None:
        answer = {"text": text, "citations": [{"source": source, "quote": quote}]}
        [check] = self._evaluate(finalAnswer=answer)
        _rule(check, f"answer {compact(text)}, citing {source}", expect)

    def approve(self, held: Check, reason: str) -> None:
        assert held.approval, "only an escalation can be approved"
        ruling = {"decision": "approve", "reason": reason}
        answer = self._finance.send("POST", path("approvals", held.approval.id, "decision"), ruling)
        entry(bold("finance"), parse(Approval, answer).verdict.message, indent=2)

    def kill(self, tool: str, reason: str) -> None:
        target = path("admin", "kill-switches", "tool", tool)
        switch = self._admin.send("PUT", target, {"reason": reason})
        entry(
            bold("operator"),
            f"esclusa switch stop tool {tool} --reason {compact(reason)}",
            indent=2,
        )
        entry("", switch["effect"], indent=2)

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
    print_ruling(check.decision, proposal, check.objections)
    ruled = " ".join([check.decision, *dict.fromkeys(reason.code for reason in check.objections)])
    if ruled != expected:
        raise Refusal(f"The story expects `{expected}` here, and the gateway ruled `{ruled}`.")
    return check
