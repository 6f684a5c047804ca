"""What stops a step or a proposal before any policy is asked."""

from control_plane.domain.decisions import Boundary, Reason, denial, stopped_by
from control_plane.domain.globs import matches
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import Manifest
from control_plane.domain.prompts import parts_of
from control_plane.domain.state import Ancestor, Run
from control_plane.domain.switches import Switch, Switchboard
from control_plane.domain.text import some_of, suggest
from control_plane.proposals.case import Case
from control_plane.proposals.context import Policy


def step_faults(journal: Journal, manifest: Manifest) -> list[Reason]:
    return run_stops(journal) or _undeclared(journal, manifest)


def run_stops(journal: Journal) -> list[Reason]:
    run = journal.run
    if run.closed:
        message = f"This run was closed as {run.outcome.status}. Start a new run."
        return [denial("run", "run_closed", message)]
    for above in journal.ancestors:
        if above.closed:
            message = f"The run {above.run_id} above this one is closed, so this work is over."
            return [denial("run", "run_closed", message)]
    return [stopped_by(switch) for switch in _on_run(journal.switches, journal)]


def switches_on(journal: Journal, case: Case) -> list[Reason]:
    """Those on the run count here too, since a tripwire can set one in the middle of a step."""
    if not (board := journal.switches):
        return []
    own = _on_run(board, journal) + case.switches(board)
    return [*map(stopped_by, own), *blocks_at(board, case.context.policy, case.boundary)]


def blocks_at(board: Switchboard, policy: Policy, boundary: Boundary) -> list[Reason]:
    return [stopped_by(switch) for switch in board.stopping("policy", *policy.names[boundary])]


def _on_run(board: Switchboard, journal: Journal) -> list[Switch]:
    """What stops a run stops the runs below it."""
    if not board:
        return []
    line: list[Run | Ancestor] = [*journal.ancestors, journal.run]
    return [
        *board.stopping("tenant", journal.key.tenant_id),
        *board.stopping("agent", *(run.agent for run in line)),
        *board.stopping("run", *(run.run_id for run in line)),
        *board.stopping("route", *(run.setting.route for run in line)),
        *board.stopping("model", *(run.setting.model for run in line)),
        *board.stopping("prompt", *(run.setting.prompt_version for run in line)),
    ]


def _undeclared(journal: Journal, manifest: Manifest) -> list[Reason]:
    run = journal.run
    agent = manifest.agents.get(run.agent)
    if agent is None:
        hint = suggest(run.agent, manifest.agents) or " Declare it under `agents` in esclusa.yaml."
        return [denial("manifest", "unknown_agent", f"There is no agent named {run.agent}.{hint}")]
    if agent.delegated_only and not run.delegation:
        message = f"The agent {run.agent} only works for another run. Send delegatedBy."
        return [denial("manifest", "delegation_invalid", message)]
    if run.setting.route not in agent.routes:
        message = (
            f"The agent {run.agent} may not take the route {run.setting.route}. "
            f"Its routes are: {', '.join(agent.routes) or 'none'}."
        )
        return [denial("manifest", "route_not_allowed", message)]
    return _unknown_prompt(journal, agent.prompts) if agent.prompts else []


def _unknown_prompt(journal: Journal, allowed: list[str]) -> list[Reason]:
    label = journal.run.setting.prompt_version or ""
    name, version = parts_of(label)
    advice = "Send the promptVersion that GET /prompts/NAME gives."
    if not (version and any(matches(pattern, name) for pattern in allowed)):
        message = (
            f"The agent {journal.run.agent} must use a stored prompt: {some_of(allowed)}. {advice}"
        )
        return [denial("manifest", "unknown_prompt", message)]
    if label in journal.ledger.unknown_prompts:
        return [denial("prompts", "unknown_prompt", f"The prompt {label} is not stored. {advice}")]
    return []
