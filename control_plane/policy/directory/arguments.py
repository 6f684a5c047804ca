"""The names of a tool's arguments: those its schema declares, and those its settings use."""

from collections.abc import Iterator

from referencing import Registry
from referencing.exceptions import Unresolvable

from control_plane.detect.schemas.dialects import LATEST
from control_plane.domain.manifest import Manifest, Operation, Tool
from control_plane.domain.model import Json, JsonObject
from control_plane.policy.directory.yaml_file import Place


def known_arguments(manifest: Manifest) -> set[str]:
    """Every argument that a rule may name."""
    names: set[str] = set()
    for tool in manifest.tools.values():
        names |= declared_arguments(tool)
        names.update(name for _, name in used_arguments(tool))
    return names


def declared_arguments(tool: Tool) -> set[str]:
    names: set[str] = set()
    seen: set[int] = set()
    pending: list[Json] = [tool.input_schema]
    while pending:
        schema = pending.pop()
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            names.update(schema.get("properties") or ())
            pending += _applied_in_place(schema, tool.input_schema)
    return names


def used_arguments(tool: Tool) -> Iterator[tuple[Place, str]]:
    if tool.operations:
        yield ("operations", "by"), tool.operations.by
    for place, rules in rule_sets(tool):
        if rules.tenant_argument:
            yield (*place, "tenantArgument"), rules.tenant_argument
        if rules.shell_argument:
            yield (*place, "shellArgument"), rules.shell_argument
        if rules.cwd_argument:
            yield (*place, "cwdArgument"), rules.cwd_argument
        for index, name in enumerate(rules.path_arguments or ()):
            yield (*place, "pathArguments", index), name
        if rules.delegates and rules.delegates.agent_argument:
            yield (*place, "delegates", "agentArgument"), rules.delegates.agent_argument
        for index, name in enumerate(rules.trusted_arguments):
            yield (*place, "trustedArguments", index), name
        for index, name in enumerate(rules.confirm.arguments if rules.confirm else ()):
            yield (*place, "confirm", "arguments", index), name
        for index, name in enumerate(rules.ignore_arguments or ()):
            yield (*place, "ignoreArguments", index), name
        for counter, name in rules.spends.items():
            yield (*place, "spends", counter), name
        for name in rules.approval.above if rules.approval else ():
            yield (*place, "approval", "above", name), name


def rule_sets(tool: Tool) -> Iterator[tuple[Place, Tool | Operation]]:
    """The tool's own settings and each operation's, with their places within the tool."""
    yield (), tool
    if tool.operations:
        for name, operation in tool.operations.values.items():
            yield ("operations", "values", name), operation


def _applied_in_place(schema: JsonObject, root: Json) -> Iterator[Json]:
    for keyword in ("allOf", "anyOf", "oneOf"):
        yield from schema.get(keyword, ())
    yield from map(schema.get, ("if", "then", "else"))
    if isinstance(dependent := schema.get("dependentSchemas"), dict):
        yield from dependent.values()
    if "$ref" in schema:
        yield _target(schema["$ref"], root)


def _target(reference: str, root: Json) -> Json:
    resolver = Registry().resolver_with_root(LATEST.specification.create_resource(root))
    try:
        return resolver.lookup(reference).contents
    # Sound, as the schema has compiled, but found by an `$id` or anchor that only loading knows.
    except (Unresolvable, AttributeError, TypeError):
        return None
