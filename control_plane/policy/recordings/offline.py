"""Judging recordings on this machine, with its own OPA. Importing this loads the server."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from control_plane.adapters.opa.engine import engines_for
from control_plane.domain.errors import Invalid, Mistake, NotFound, Refusal, Unavailable
from control_plane.domain.manifest import Manifest
from control_plane.domain.model import JsonObject
from control_plane.domain.text import clip, some_of
from control_plane.domain.words import counted
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.read import read_directory
from control_plane.policy.recordings.conversations import Conversation, read_files
from control_plane.policy.recordings.report import Report
from control_plane.policy.recordings.rerun import Circumstances, Outcome, Rerun
from control_plane.policy.rehearsal.sandbox import Sandbox, sandbox
from control_plane.policy.rehearsal.to_scenario import scenario_text
from control_plane.terminal import local, screen
from control_plane.terminal.progress import progress

_LARGEST_WAVE = 32
_WAVE_SIZE = 2 * 2**20


def try_on(directory: Path, files: Sequence[Path], given: Circumstances, report: Report) -> None:
    async def run(tell: Callable[[str], None]) -> None:
        async with _sandbox(directory, given, tripwires=False) as (box, circumstances):
            if any(budget.per != "run" for budget in box.prepare.policy.manifest.budgets):
                screen.note("Each conversation starts with every budget full, shared ones too.")
            for wave in _waves(_readable(read_files(files), report.unreadable.append)):
                await _judge(box, wave, circumstances, report)
                so_far = f"{report.stopped.total():,} stopped"
                tell(f"Trying: {counted(report.runs, 'conversation')} so far, {so_far}")

    with progress() as tell:
        asyncio.run(run(tell))
    if not report.runs:
        raise Refusal(f"No conversation could be read from {some_of(map(str, files))}.")


def scenario(directory: Path, files: Sequence[Path], given: Circumstances, name: str) -> str:
    """`name` is a conversation's id, or its file and line."""
    conversations = _readable(read_files(files), lambda _: None)
    chosen = next((c for c in conversations if name in (c.id, f"{c.file}:{c.line}")), None)
    if chosen is None:
        raise NotFound(f"No conversation has the id, or the FILE:LINE, {clip(name)}.")

    async def run() -> str:
        async with _sandbox(directory, given, tripwires=True) as (box, circumstances):
            rerun = Rerun(box.prepare, chosen, circumstances, keeps_history=False)
            [outcome] = await box.run([rerun.play()])
        if isinstance(outcome, Refusal):
            raise outcome
        _require_engine(outcome)
        if not (outcome.calls or outcome.answers):
            raise Refusal(f"{clip(name)} has no call and no answer, so there is nothing to expect.")
        [recorded] = rerun.ledger.runs.values()
        return scenario_text(recorded, rerun.ledger.events)

    return asyncio.run(run())


@asynccontextmanager
async def _sandbox(
    directory: Path, given: Circumstances, tripwires: bool
) -> AsyncIterator[tuple[Sandbox, Circumstances]]:
    settings = local.read_settings()
    compiled = compile_policy(read_directory(directory), engines := engines_for(settings))
    policy = compiled.policy.enforcing()
    if not tripwires:
        policy = replace(policy, manifest=policy.manifest.model_copy(update={"tripwires": {}}))
    opening = given.opening | _agent(policy.manifest, given.opening.get("agent"))
    async with sandbox(compiled, engines, settings) as box:
        prepare = replace(box.prepare, policy=policy)
        yield replace(box, prepare=prepare), replace(given, opening=opening)


def _agent(manifest: Manifest, name: str | None) -> JsonObject:
    if not manifest.agents:
        raise Refusal("The policy has no agent. Declare one under `agents` in esclusa.yaml.")
    if name is None and len(manifest.agents) == 1:
        [name] = manifest.agents
    if name not in manifest.agents:
        raise Invalid("--agent", f"name one of the policy's agents: {some_of(manifest.agents)}.")
    routes = manifest.agents[name].routes
    return {"agent": name, "route": routes[0] if routes and "agent_loop" not in routes else None}


def _readable(
    items: Iterable[Conversation | Mistake], keep: Callable[[Mistake], None]
) -> Iterator[Conversation]:
    for item in items:
        if isinstance(item, Mistake):
            screen.note(str(item))
            keep(item)
        else:
            yield item


def _waves(conversations: Iterable[Conversation]) -> Iterator[list[Conversation]]:
    """Those of a wave share their queries to OPA."""
    wave: list[Conversation] = []
    for conversation in conversations:
        wave.append(conversation)
        if len(wave) == _LARGEST_WAVE or sum(each.size for each in wave) > _WAVE_SIZE:
            yield wave
            wave = []
    if wave:
        yield wave


async def _judge(
    box: Sandbox, wave: list[Conversation], circumstances: Circumstances, report: Report
) -> None:
    outcomes = await box.run([Rerun(box.prepare, each, circumstances).play() for each in wave])
    for conversation, outcome in zip(wave, outcomes, strict=True):
        if isinstance(outcome, Refusal):
            report.unreadable.append(Mistake(conversation.file, conversation.line, str(outcome)))
            screen.note(str(report.unreadable[-1]))
        else:
            _require_engine(outcome)
            report.add(conversation, outcome)


def _require_engine(outcome: Outcome) -> None:
    """A gateway would deny without OPA, but that says nothing of the policy."""
    for remark in outcome.remarks:
        if fault := next((r for r in remark.reasons if r.policy == "core.engine"), None):
            raise Unavailable(fault.message)
