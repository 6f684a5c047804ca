"""Judging recordings on this machine, with its own OPA. Importing this loads the server."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from functools import cached_property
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
from control_plane.policy.rehearsal.sandbox import Preparer, Sandbox, sandbox
from control_plane.policy.rehearsal.to_scenario import scenario_text
from control_plane.scheduling.forks import spread
from control_plane.terminal import local, screen
from control_plane.terminal.progress import progress

_LARGEST_WAVE = 16
_WAVE_SIZE = 2**20


def try_on(directory: Path, files: Sequence[Path], given: Circumstances, report: Report) -> None:
    def unreadable(mistake: Mistake) -> None:
        screen.note(str(mistake))
        report.unreadable.append(mistake)

    with closing(_Judge(directory, given, keeps_history=True)) as judge, progress() as tell:
        if any(budget.per != "run" for budget in judge.manifest.budgets):
            screen.note("Each conversation is judged alone, so shared budgets start unspent.")
        waves = _waves(_readable(read_files(files), unreadable))
        for wave, outcomes in spread(judge.outcomes, waves):
            for conversation, outcome in zip(wave, outcomes, strict=True):
                if isinstance(outcome, Refusal):
                    unreadable(Mistake(conversation.file, conversation.line, str(outcome)))
                else:
                    report.add(conversation, outcome)
            stopped = f"{report.stopped.total():,} stopped"
            tell(f"Trying: {counted(report.runs, 'conversation')} so far, {stopped}")
    if not report.runs:
        raise Refusal(f"No conversation could be read from {some_of(map(str, files))}.")


def scenario(directory: Path, files: Sequence[Path], given: Circumstances, name: str) -> str:
    """`name` is a conversation's id, or its file and line."""
    conversations = _readable(read_files(files), lambda mistake: screen.note(str(mistake)))
    chosen = next((c for c in conversations if name in (c.id, f"{c.file}:{c.line}")), None)
    if chosen is None:
        raise NotFound(f"No conversation has the id, or the FILE:LINE, {clip(name)}.")
    with closing(_Judge(directory, given, keeps_history=False)) as judge:
        [outcome] = judge.play([rerun := judge.rerun(chosen)])
    if isinstance(outcome, Refusal):
        raise outcome
    if not (outcome.calls or outcome.answers):
        raise Refusal(f"{clip(name)} has no call and no answer, so there is nothing to expect.")
    [run] = rerun.ledger.runs.values()
    return scenario_text(run, rerun.ledger.events)


class _Judge:
    """It starts OPA when it first needs it, so that each forked process has its own."""

    def __init__(self, directory: Path, given: Circumstances, keeps_history: bool) -> None:
        self._settings = local.read_settings()
        self._engines = engines_for(self._settings)
        self._compiled = compile_policy(read_directory(directory), self._engines)
        policy = self._compiled.policy.enforcing()
        untripped = policy.manifest.model_copy(update={"tripwires": {}})
        self.manifest = untripped if keeps_history else policy.manifest
        self._prepare = Preparer(replace(policy, manifest=self.manifest), self._settings)
        opening = given.opening | _agent(self.manifest, given.opening.get("agent"))
        self._circumstances, self._keeps_history = replace(given, opening=opening), keeps_history
        self._runner, self._started = asyncio.Runner(), AsyncExitStack()

    def rerun(self, conversation: Conversation) -> Rerun:
        return Rerun(self._prepare, conversation, self._circumstances, self._keeps_history)

    def outcomes(self, wave: Sequence[Conversation]) -> list[Outcome | Refusal]:
        return self.play(list(map(self.rerun, wave)))

    def play(self, reruns: Sequence[Rerun]) -> list[Outcome | Refusal]:
        outcomes = self._runner.run(self._box.run([rerun.play() for rerun in reruns]))
        remarks = (r for each in outcomes if isinstance(each, Outcome) for r in each.remarks)
        for reason in (reason for remark in remarks for reason in remark.reasons):
            if reason.policy == "core.engine":  # a gateway would deny, but not for the policy
                raise Unavailable(reason.message)
        return outcomes

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._started.aclose())

    @cached_property
    def _box(self) -> Sandbox:
        starting = sandbox(self._compiled, self._engines, self._settings)
        return self._runner.run(self._started.enter_async_context(starting))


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
    items: Iterable[Conversation | Mistake], tell: Callable[[Mistake], None]
) -> Iterator[Conversation]:
    for item in items:
        if isinstance(item, Mistake):
            tell(item)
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
