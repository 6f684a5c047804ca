"""Claude Code's events, as steps. The key's name is the user."""

import json
import math
from functools import partial
from itertools import islice

from control_plane.decide.evaluate import Evaluator
from control_plane.detect.shell.paths import resolve
from control_plane.domain.decisions import Evaluation
from control_plane.domain.errors import Forbidden
from control_plane.domain.keys import Key
from control_plane.domain.manifest import Manifest
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.step import ResultStatus
from control_plane.features.claude_code.answers import NO_OBJECTION, answer_to, narrowed
from control_plane.features.claude_code.model import EVENTS, ClaudeCodeEvent
from control_plane.features.claude_code.sessions import ENDED, Seat, seat_of
from control_plane.features.runs.model import Closing
from control_plane.features.runs.service import Runs
from control_plane.gateway import Gateway, Service
from control_plane.scheduling.turns import Turns
from trace_store import calls

_READ = "Read"


class Hooks(Service):
    def __init__(self, gateway: Gateway) -> None:
        super().__init__(gateway)
        self._starts = Turns(math.inf, each=1)

    async def answer(self, caller: Key, event: ClaudeCodeEvent) -> JsonObject:
        caller.require("agent")
        if not (caller.tenant_id and caller.agent):
            raise Forbidden("This hook needs a key that is pinned to a tenant and an agent.")
        if event.hook_event_name not in EVENTS:
            return NO_OBJECTION
        seat = await self._seat(caller, event)
        if seat.delegated_by:
            seat = await self._start_subagent(caller, event)
        active = await self._gateway.policy.refresh()
        manifest = active.policy.manifest
        sent: JsonObject | None = None
        match event.hook_event_name:
            case "UserPromptSubmit" if event.is_the_users:
                return answer_to(event, await self._submit(caller, event, seat, manifest))
            case "UserPromptSubmit":
                sent = await self._notified(event, seat)
            case "PreToolUse":
                call = _call(manifest, event.tool_name, event.tool_input, event.cwd)
                proposed: JsonObject = {"toolCalls": [call | {"callId": event.tool_use_id}]}
                reply = await self._send(caller, event, seat, proposed)
                return answer_to(event, reply) or narrowed(event, active.data)
            case "PostToolUse" if not event.only_launched:
                sent = _results([event.tool_use_id], "success", event.tool_response)
            case "PostToolUseFailure":
                sent = _results([event.tool_use_id], _failure(event, manifest), event.error)
            case "PermissionDenied":
                sent = _results([event.tool_use_id], "failed", event.reason)
            case "PostModelSwitch" if seat.run:
                sent = {}
            case "Stop" | "SubagentStop" if event.last_assistant_message and _speaks(event, seat):
                sent = {"finalAnswer": {"text": event.last_assistant_message}}
            case "SessionEnd":
                await self._end(caller, event, seat)
        if sent is None:
            return NO_OBJECTION
        return answer_to(event, await self._send(caller, event, seat, sent))

    async def _seat(self, caller: Key, event: ClaudeCodeEvent) -> Seat:
        reach = caller.reach(None)
        return await self._store.read(lambda tx: seat_of(tx, reach, event), caller.tenant_id)

    async def _send(
        self, caller: Key, event: ClaudeCodeEvent, seat: Seat, sent: JsonObject
    ) -> Evaluation:
        return await self._gateway[Evaluator].evaluate(caller, _step(caller, event, seat, sent))

    async def _start_subagent(self, caller: Key, event: ClaudeCodeEvent) -> Seat:
        """In turn, or two would take one call. If another worker takes it, the next is tried."""
        session = (caller.tenant_id, event.session_id)
        tried: dict[tuple[str, str], Evaluation] = {}
        async with self._starts.take(session, self._gateway.settings.deadline_seconds):
            while call := (seat := await self._seat(caller, event)).delegated_by:
                if refused := tried.get((call.run_id, call.call_id)):
                    raise Forbidden(" ".join(reason.message for reason in refused.reasons))
                by = {"delegatedBy": {"runId": call.run_id, "callId": call.call_id}}
                tried[call.run_id, call.call_id] = await self._send(caller, event, seat, by)
        return seat

    async def _submit(
        self, caller: Key, event: ClaudeCodeEvent, seat: Seat, manifest: Manifest
    ) -> Evaluation:
        """The files that a prompt attaches are judged first, as reads."""
        send = partial(self._send, caller, event, seat)
        said = {"userMessages": [event.prompt]}
        too_many = self._gateway.settings.max_proposals + 1
        mentions = list(islice(event.mentions(), too_many))
        if not (mentions and _READ in manifest.tools):
            return await send(said)
        paths = (resolve(mention, event.cwd or ".") for mention in mentions)
        reads = [_call(manifest, _READ, {"file_path": path}, event.cwd) for path in paths]
        if (reply := await send({"toolCalls": reads, "atomic": True})).decision != "allow":
            return reply
        read = [check.call_id for check in reply.checks]
        return await send(said | _results(read, "success", "Attached to the prompt, if it exists."))

    async def _notified(self, event: ClaudeCodeEvent, seat: Seat) -> JsonObject | None:
        if not ((run := seat.run) and (notified := event.notified_calls)):
            return None
        pending = await self._store.read(lambda tx: calls.pending(tx, run.key), run.tenant_id)
        done: list[str | None] = [call.call_id for call in pending if call.call_id in notified]
        return _results(done, "success", event.prompt) if done else None

    async def _end(self, caller: Key, event: ClaudeCodeEvent, seat: Seat) -> None:
        """A run stays open if it is switched off, so that resuming is no way round the switch."""
        if seat.run is None:
            return
        trial = await self._gateway[Evaluator].rehearse(caller, _step(caller, event, seat, {}))
        # `claude -p` always exits at an escalation, and is resumed once that is approved.
        will_resume = event.reason == "other" and trial.evaluation.status == "needs_approval"
        if trial.evaluation.decision == "allow" and not will_resume:
            status = "evidence_missing" if seat.run.lacks_evidence else seat.run.outcome.status
            ending = {"status": "completed" if status == "running" else status, "reason": ENDED}
            await self._gateway[Runs].close(
                caller, seat.run_id, None, Closing.model_validate(ending)
            )


def _step(caller: Key, event: ClaudeCodeEvent, seat: Seat, sent: JsonObject) -> bytes:
    is_own = _speaks(event, seat) or seat.delegated_by
    run = {
        "runId": seat.run_id,
        "userOrEvent": caller.name,
        "goal": event.cwd and f"Work in {event.cwd}",
        "model": event.model_name if is_own or event.hook_event_name == "PreToolUse" else None,
        "parentRunId": None if event.agent_id else seat.resumes,
    }
    return json.dumps(run | sent).encode()


def _speaks(event: ClaudeCodeEvent, seat: Seat) -> bool:
    """False of a subagent that has no run of its own: its words are not the session's."""
    is_a_subagents = event.agent_id or event.hook_event_name == "SubagentStop"
    return not is_a_subagents or bool(seat.run and seat.run.delegation)


def _call(manifest: Manifest, name: str, arguments: Json, cwd: str | None) -> JsonObject:
    """The directory is Claude Code's own. It replaces whatever the model put in its place."""
    use = manifest.tool_use(name, arguments)
    if use and use.rules.cwd_argument and cwd and isinstance(arguments, dict):
        arguments = arguments | {use.rules.cwd_argument: cwd}
    return {"name": name, "arguments": arguments}


def _results(call_ids: list[str | None], status: ResultStatus, output: Json) -> JsonObject:
    return {"toolResults": [{"callId": id, "status": status, "output": output} for id in call_ids]}


def _failure(event: ClaudeCodeEvent, manifest: Manifest) -> ResultStatus:
    """A write that reports an error may have been made, so it must not be freed to go again."""
    use = manifest.tool_use(event.tool_name, event.tool_input)
    is_guarded = use is None or (use.rules.has_effects and not use.rules.repeatable)
    return "unknown" if is_guarded or event.is_interrupt else "failed"
