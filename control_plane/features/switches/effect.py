"""What a switch stops, in words. In an incident, a typo must not look like success."""

from collections.abc import Iterator, Sequence

from control_plane.domain.decisions import BOUNDARIES, Boundary
from control_plane.domain.errors import NotFound
from control_plane.domain.globs import matches
from control_plane.domain.manifest import ROUTES, Manifest
from control_plane.domain.prompts import parts_of
from control_plane.domain.state import RunKey
from control_plane.domain.switches import Kind, Switch
from control_plane.domain.text import near_misses, some_of, suggest
from control_plane.domain.words import when
from control_plane.proposals.context import Policy
from trace_store import prompts, runs, switches
from trace_store.tx import Tx

REMEMBERING = ("message", "result")
"""The boundaries whose rules only remember and flag."""

_BLOCKED: dict[Boundary, str] = {
    "message": "every final answer, and all that is proposed in a step that carries a message",
    "retrieval": "every retrieval from every source",
    "tool": "every call of every tool",
    "result": "all that is proposed in a step that reports a result",
    "memory": "every memory write",
    "final_answer": "every final answer",
}
_STILL_RUNNING = "Work that was already allowed may still be running."


def declared_in(policy: Policy) -> dict[Kind, Sequence[str]]:
    """For the kinds of which the policy lists all that there are."""
    return {
        "tool": policy.manifest.tool_names,
        "agent": list(policy.manifest.agents),
        "policy": [name for names in policy.names.values() for name in names],
        "route": ROUTES,
    }


def names_covered(policy: Policy, switch: Switch) -> list[str]:
    """Refuses a name that matches nothing, where the policy lists all that there are."""
    kind, name = switch.kind, switch.name
    known = declared_in(policy).get(kind, [name])
    if covered := [each for each in known if matches(name, each)]:
        return covered
    hint = suggest(name, known) or f" There are: {some_of(known)}."
    message = f"No {kind} matches {name}, so nothing was switched off.{hint}"
    raise NotFound(message, nearMisses=near_misses(name, known))


def effect_of(tx: Tx, policy: Policy, switch: Switch, covered: Sequence[str]) -> str:
    doubt = next(_doubts(tx, policy, switch), None)
    warning = f"Check the spelling: {doubt}. " if doubt else ""
    if switch.mode != "bypass":
        return warning + _stopping(switch, covered)
    return warning + " ".join(
        [*_bypassing(policy, switch, covered), *_blocks(tx, policy, switch, covered)]
    )


def boundaries_of(policies: Sequence[str]) -> list[Boundary]:
    return [each for each in BOUNDARIES if any(name.startswith(f"{each}.") for name in policies)]


def told(switch: Switch) -> str:
    """The end of a sentence about a switch that stands in another's way."""
    return (
        f"the {switch.mode or 'switch'} on {switch.name} for {scope_of(switch.tenant_id)}, "
        f"set by {switch.set_by} at {when(switch.set_at)}: {switch.reason}"
    )


def scope_of(tenant_id: str | None) -> str:
    return f"the tenant {tenant_id}" if tenant_id else "every tenant"


def _doubts(tx: Tx, policy: Policy, switch: Switch) -> Iterator[str]:
    """These are no reason to refuse, since a switch may be set ahead of what it is to stop."""
    kind, name, manifest = switch.kind, switch.name, policy.manifest
    is_exact = "*" not in name
    tenant_id = name if kind == "tenant" and is_exact else switch.tenant_id
    if tenant_id and not runs.has_any(tx, tenant_id):
        yield f"the tenant {tenant_id} has no runs"
    if kind == "run" and is_exact and not runs.by_key(tx, [RunKey(tenant_id or "", name)]):
        yield f"there is no run {name} so far"
    stored = prompts.versions(tx, tenant_id, parts_of(name)[0]) if kind == "prompt" else []
    if stored and not any(switch.covers(version.prompt_version) for version in stored):
        newest = stored[0]
        yield f"it covers no stored version, as {newest.prompt_version} or {newest.name}@* would"
    if kind == "source" and not (
        manifest.source(name) or any(map(switch.covers, manifest.all_sources))
    ):
        yield f"the manifest declares no source like {name}"


def _stopping(switch: Switch, covered: Sequence[str]) -> str:
    names, scope = some_of(covered), scope_of(switch.tenant_id)
    if switch.mode != "block":
        what = f"New proposals that involve the {switch.kind} {names}"
        return f"{what} are denied for {scope}. {_STILL_RUNNING}"
    boundaries = boundaries_of(covered)
    denied = "; ".join(_BLOCKED[each] for each in boundaries)
    said = [f"For {scope}, this denies {denied}, whatever {names} would say."]
    said += [
        f"Each {each} is still recorded, but no {each} rule reads it or remembers anything of it."
        for each in boundaries
        if each in REMEMBERING
    ]
    return " ".join([*said, _STILL_RUNNING])


def _bypassing(policy: Policy, switch: Switch, covered: Sequence[str]) -> Iterator[str]:
    yield f"{some_of(covered)} is no longer evaluated for {scope_of(switch.tenant_id)}."
    boundaries = boundaries_of(covered)
    if any(each not in REMEMBERING for each in boundaries):
        yield (
            "What it would deny can now be allowed, "
            "and what it would hold for a person goes ahead with no approval."
        )
    if "tool.approval" in covered and (held := list(_needing_approval(policy.manifest))):
        yield f"These now run with no approval, for any amount: {some_of(held)}."
    for each in (each for each in boundaries if each in REMEMBERING):
        yield (
            f"It neither flags nor remembers a {each} that arrives meanwhile. "
            "Rules that read its facts go without them, and may deny or allow what they would not."
        )


def _needing_approval(manifest: Manifest) -> Iterator[str]:
    for name, tool in manifest.tools.items():
        if tool.approval:
            yield name
        elif tool.operations:
            yield from (
                f"{name}.{op}" for op, own in tool.operations.values.items() if own.approval
            )


def _blocks(tx: Tx, policy: Policy, bypass: Switch, covered: Sequence[str]) -> Iterator[str]:
    """A block wins over a bypass, and one on any policy stops that policy's whole boundary."""
    beside = [name for each in boundaries_of(covered) for name in policy.names[each]]
    for other in switches.in_force(tx, bypass.key.tenant_id, bypass.set_at):
        if other.mode == "block" and other.key != bypass.key and any(map(other.covers, beside)):
            yield f"But its boundary stays shut by {told(other)}"
