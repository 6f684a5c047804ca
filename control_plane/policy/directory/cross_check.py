"""Manifest entries that are well formed, but could never take effect."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from control_plane.domain.decisions import Boundary
from control_plane.domain.errors import BadPolicy
from control_plane.domain.globs import matches
from control_plane.domain.manifest import BUILT_IN_COUNTERS, Manifest
from control_plane.domain.text import some_of, suggest
from control_plane.policy.directory.arguments import declared_arguments, rule_sets, used_arguments
from control_plane.policy.directory.read import CONFIRMATION
from control_plane.policy.directory.yaml_file import Place, YamlFile
from control_plane.policy.files import MANIFEST_FILE, Bundle

Faults = Iterator[tuple[Place, str]]


def cross_check(bundle: Bundle, policies: Mapping[Boundary, Sequence[str]]) -> None:
    """Raises `BadPolicy` with all of them."""
    manifest = bundle.manifest
    faults = [
        *_patterns_for_names(manifest),
        *_grants(manifest),
        *_arguments(manifest),
        *_ignored(manifest),
        *_named_by_tools(bundle),
        *_delegations(manifest),
        *_counters(manifest),
        *_tripwires(manifest),
        *_observed(manifest, [name for names in policies.values() for name in names]),
    ]
    if faults:
        file = YamlFile(MANIFEST_FILE, bundle.files.own[MANIFEST_FILE])
        raise BadPolicy(*sorted(file.mistake(*fault) for fault in faults))


def _patterns_for_names(manifest: Manifest) -> Faults:
    message = "This is a name, not a pattern, so it cannot hold a *. Declare each one by its name."
    for name, tool in manifest.tools.items():
        if "*" in name:
            yield ("tools", name), message
        for operation in tool.operations.values if tool.operations else ():
            if "*" in operation:
                yield ("tools", name, "operations", "values", operation), message


def _grants(manifest: Manifest) -> Faults:
    tools, sources = dict.fromkeys(manifest.tool_names), manifest.all_sources
    for name, agent in manifest.agents.items():
        for index, grant in enumerate(agent.tools):
            if not _matches_any(grant, tools):
                message = f"{grant} matches no tool or operation.{_advice(grant, tools)}"
                yield ("agents", name, "tools", index), message
        for index, grant in enumerate(agent.sources):
            if grant != "*" and not any(_overlap(grant, source) for source in sources):
                message = f"{grant} matches nothing under `sources`.{_advice(grant, sources)}"
                yield ("agents", name, "sources", index), message


def _arguments(manifest: Manifest) -> Faults:
    for name, tool in manifest.tools.items():
        declared = declared_arguments(tool)
        for place, argument in used_arguments(tool):
            if declared and argument not in declared:
                advice = _advice(argument, sorted(declared))
                yield ("tools", name, *place), f"{name} has no argument {argument}.{advice}"


def _ignored(manifest: Manifest) -> Faults:
    """An approval for one amount must not serve another."""
    for name, tool in manifest.tools.items():
        used = list(used_arguments(tool))
        judged = {argument for place, argument in used if "ignoreArguments" not in place}
        for place, argument in used:
            if "ignoreArguments" in place and argument in judged:
                message = f"Another setting of {name} rests on {argument}, so it cannot be ignored."
                yield ("tools", name, *place), message


def _named_by_tools(bundle: Bundle) -> Faults:
    tools = dict.fromkeys(bundle.manifest.tool_names)
    for name, tool in bundle.manifest.tools.items():
        for place, rules in rule_sets(tool):
            for index, other in enumerate(rules.undone_by or ()):
                if other not in tools:
                    message = f"There is no tool or operation {other}.{_advice(other, tools)}"
                    yield ("tools", name, *place, "undoneBy", index), message
            if rules.confirm and CONFIRMATION not in bundle.files.shipped:
                message = "confirm needs the shipped tool.confirmation. Give yours another name."
                yield ("tools", name, *place, "confirm"), message


def _delegations(manifest: Manifest) -> Faults:
    agents, tools = manifest.agents, dict.fromkeys(manifest.tool_names)
    for name, tool in manifest.tools.items():
        for place, rules in rule_sets(tool):
            if not (to := rules.delegates):
                continue
            if to.agent and to.agent not in agents:
                message = f"There is no agent {to.agent}.{_advice(to.agent, agents)}"
                yield ("tools", name, *place, "delegates", "agent"), message
            for index, grant in enumerate(to.tools or ()):
                if not _matches_any(grant, tools):
                    message = f"{grant} matches no tool or operation.{_advice(grant, tools)}"
                    yield ("tools", name, *place, "delegates", "tools", index), message


def _counters(manifest: Manifest) -> Faults:
    counters = dict.fromkeys(BUILT_IN_COUNTERS)
    for name, tool in manifest.tools.items():
        for place, rules in rule_sets(tool):
            counters |= dict.fromkeys(rules.spends)
            for counter in rules.spends.keys() & BUILT_IN_COUNTERS:
                message = f"Esclusa counts {counter} itself. Give your counter another name."
                yield ("tools", name, *place, "spends", counter), message
    for index, budget in enumerate(manifest.budgets):
        if budget.counter not in counters:
            message = f"{budget.counter} is not built in, and no tool spends it."
            yield ("budgets", index, "counter"), message + _advice(budget.counter, counters)


def _tripwires(manifest: Manifest) -> Faults:
    for name, wire in manifest.tripwires.items():
        kind = "tool" if wire.when == "toolFails" else "agent"
        watched = manifest.tools if kind == "tool" else manifest.agents
        if not _matches_any(wire.match, watched):
            message = f"{wire.match} matches no {kind}.{_advice(wire.match, watched)}"
            yield ("tripwires", name, "match"), message


def _observed(manifest: Manifest, policies: Collection[str]) -> Faults:
    for index, name in enumerate(manifest.observe):
        if not _matches_any(name, policies):
            fault = f"{name} matches no policy." if "*" in name else f"There is no policy {name}."
            yield ("observe", index), fault + _advice(name, policies)


def _matches_any(pattern: str, names: Collection[str]) -> bool:
    return pattern == "*" or pattern in names or any(matches(pattern, name) for name in names)


def _overlap(one: str, other: str) -> bool:
    """Whether some name matches both patterns."""
    if "*" not in one or "*" not in other:
        return matches(one, other) or matches(other, one)
    # Each has a star to absorb the other's middle, so only the two ends can disagree.
    (head, *_, tail), (other_head, *_, other_tail) = one.split("*"), other.split("*")
    heads_agree = head.startswith(other_head) or other_head.startswith(head)
    return heads_agree and (tail.endswith(other_tail) or other_tail.endswith(tail))


def _advice(word: str, known: Collection[str]) -> str:
    return suggest(word, known) or f" Known: {some_of(known)}."
