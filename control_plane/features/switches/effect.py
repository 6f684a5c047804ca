"""What a switch stops, in words. In an incident, a typo must not look like success."""

from collections.abc import Iterator, Sequence

from control_plane.domain.errors import NotFound
from control_plane.domain.globs import matches
from control_plane.domain.manifest import ROUTES
from control_plane.domain.prompts import parts_of
from control_plane.domain.state import RunKey
from control_plane.domain.switches import Kind, Switch
from control_plane.domain.text import near_misses, some_of, suggest
from control_plane.proposals.context import Policy
from trace_store import prompts, runs
from trace_store.tx import Tx


def names_covered(policy: Policy, switch: Switch) -> list[str]:
    """Refuses a name that matches nothing, where the policy lists all that there are."""
    kind, name = switch.kind, switch.name
    declared: dict[Kind, Sequence[str]] = {
        "tool": policy.manifest.tool_names,
        "agent": list(policy.manifest.agents),
        "policy": [name for names in policy.names.values() for name in names],
        "route": ROUTES,
    }
    known = declared.get(kind, [name])
    if covered := [each for each in known if matches(name, each)]:
        return covered
    hint = suggest(name, known) or f" There are: {some_of(known)}."
    message = f"No {kind} matches {name}, so nothing was switched off.{hint}"
    raise NotFound(message, nearMisses=near_misses(name, known))


def effect_of(tx: Tx, policy: Policy, switch: Switch, covered: Sequence[str]) -> str:
    doubt = next(_doubts(tx, policy, switch), None)
    warning = f"Check the spelling: {doubt}. " if doubt else ""
    return warning + _effect(switch, covered)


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


def _effect(switch: Switch, covered: Sequence[str]) -> str:
    names, scope = some_of(covered), scope_of(switch.tenant_id)
    if switch.mode == "bypass":
        return f"{names} is no longer evaluated for {scope}. What it would deny can now be allowed."
    if switch.mode == "block":
        boundaries = some_of(sorted({name.partition(".")[0] for name in covered}))
        what = f"Every new proposal at the {boundaries} boundary is"
    else:
        what = f"New proposals that involve the {switch.kind} {names} are"
    return f"{what} denied for {scope}. Work that was already allowed may still be running."
