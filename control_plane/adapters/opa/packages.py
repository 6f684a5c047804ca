"""Rego that compiles, but would never be enforced or would change a shipped rule."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from control_plane.adapters.opa.modules import OUTPUTS, RULES, Module, terms
from control_plane.domain.decisions import BOUNDARIES
from control_plane.domain.errors import Mistake
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.text import near_misses, suggest

_POLICY_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_PATTERN = "esclusa.rules.<boundary>.<name>"


def package_mistakes(modules: Sequence[Module]) -> Iterator[Mistake]:
    shipped = {module.package for module in modules if module.shipped}
    mentioned = {name for module in modules if not module.is_test for name in _mentions(module)}
    policies: dict[str, list[Module]] = defaultdict(list)
    for module in modules:
        if module.shipped:
            continue
        if problem := _misplaced(module, shipped):
            yield module.mistake(problem)
        elif module.policy:
            policies[module.policy].append(module)
        else:
            yield from _never_asked(module)
    for parts in policies.values():
        yield from _policy_mistakes(parts, mentioned)
    yield from _uses_of_tests(modules)


def _misplaced(module: Module, shipped: set[tuple[str, ...]]) -> str | None:
    """A rule's path starts with its package, so nothing outside these can write into them."""
    package, name = module.package, ".".join(module.package)
    if package in shipped:
        return f"{name} is shipped, and Rego would merge this file into it. Choose another name."
    if package[0] == "system":
        return "Packages under system belong to OPA. Choose another name."
    if package[0] != "esclusa":
        return None
    if len(package) != 4 or package[:2] != RULES:
        return f"{name} is not a policy. Name a policy {_PATTERN}, and keep helpers out of esclusa."
    if package[2] not in BOUNDARIES:
        advice = suggest(package[2], BOUNDARIES) or f" Use one of {', '.join(BOUNDARIES)}."
        return f"{package[2]} is not a boundary.{advice}"
    if not _POLICY_NAME.fullmatch(package[3]):
        return "A policy's name is made of letters, digits, _ and -."
    return None


def _never_asked(module: Module) -> Iterator[Mistake]:
    name = ".".join(module.package)
    why = "holds tests, as it ends in _test" if module.is_test else f"is not named {_PATTERN}"
    for rule in module.heads.keys() & {"deny", "escalate", "remember"}:
        yield module.mistake(f"This {rule} would never take effect: {name} {why}.", at=rule)


def _uses_of_tests(modules: Sequence[Module]) -> Iterator[Mistake]:
    tests = {("data", *module.package) for module in modules if module.is_test}
    for module in modules:
        if module.is_test:
            continue
        for path in _references(module):
            if test := next((test for test in tests if path[: len(test)] == test), None):
                name = ".".join(test[1:])
                yield module.mistake(f"This uses {name}, but a _test package is never loaded.")


def _references(module: Module) -> Iterator[tuple[Json, ...]]:
    for term in terms(module.tree):
        if term["type"] == "ref":
            yield tuple(part["value"] for part in term["value"])


def _policy_mistakes(parts: Sequence[Module], mentioned: set[str]) -> Iterator[Mistake]:
    misspelt = [mistake for module in parts for mistake in _misspelt(module, mentioned)]
    yield from misspelt
    for module in parts:
        yield from _misshapen(module)
    if not misspelt and not any(rule in module.heads for module in parts for rule in OUTPUTS):
        message = f"{parts[0].policy} defines none of {', '.join(OUTPUTS)}, so it does nothing."
        yield parts[0].mistake(message)


def _misspelt(module: Module, mentioned: set[str]) -> Iterator[Mistake]:
    """A helper may be called `denied` or `flagged`. It is a typo only if nothing uses it."""
    for rule in module.heads.keys() - mentioned - set(OUTPUTS):
        if near_misses(rule.lower(), OUTPUTS) and not rule.startswith("test_"):
            yield module.mistake(f"Nothing reads {rule}.{suggest(rule.lower(), OUTPUTS)}", at=rule)


def _misshapen(module: Module) -> Iterator[Mistake]:
    for rule in module.heads.keys() & OUTPUTS:
        for nth, head in enumerate(module.heads[rule]):
            if problem := _head_problem(rule, head, boundary=module.package[2]):
                yield module.mistake(problem, at=rule, nth=nth)


def _head_problem(rule: str, head: JsonObject, *, boundary: str) -> str | None:
    is_set = len(head["ref"]) == 1 and "key" in head and "value" not in head
    is_past = boundary in ("message", "result")
    if rule == "remember":
        if not is_past:
            return "remember works only at the result and message boundaries."
        if is_set or "args" in head:
            return "remember must be an object. Write `remember[key] := value if { ... }`."
    elif is_past and rule != "flag":
        return f"A {boundary} is too late to {rule}. Remember it, and {rule} at the tool boundary."
    elif not is_set:
        example = f'{rule} contains {{"code": ..., "message": ...}} if {{ ... }}'
        return f"{rule} must be a set. Write `{example}`."
    elif missing := _missing_fields(rule, head["key"]):
        return f"Each {rule} must be an object with {' and '.join(missing)}."
    return None


def _missing_fields(rule: str, finding: JsonObject) -> list[str]:
    """Of one that is written out. A computed one is checked when it fires."""
    needed = ["code", "message", *(["role"] if rule == "escalate" else [])]
    if finding["type"] == "string":
        return needed
    if finding["type"] == "object" and all(key["type"] == "string" for key, _ in finding["value"]):
        return [name for name in needed if all(key["value"] != name for key, _ in finding["value"])]
    return []


def _mentions(module: Module) -> Iterator[str]:
    """The names that its rules and imports use, apart from the names that they define."""
    rules = module.tree.get("rules", ())
    used = [{**rule, "head": {**rule["head"], "ref": rule["head"]["ref"][1:]}} for rule in rules]
    for term in terms([used, module.tree.get("imports")]):
        if term["type"] == "var":
            yield term["value"]
        elif term["type"] == "ref":
            yield from (part["value"] for part in term["value"] if part["type"] == "string")
