"""The Rego files of a policy version, as OPA's own parser reads them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from control_plane.adapters.opa.command import run_opa
from control_plane.domain.errors import Mistake, Unavailable
from control_plane.domain.model import Json, JsonObject
from control_plane.policy.engine import EngineDown
from control_plane.policy.files import Bundle

RULES = ("esclusa", "rules")
OUTPUTS = ("deny", "escalate", "flag", "remember")

_PARSE_ALL = '{index: rego.parse_module("", text) | some index, text in input}'


@dataclass(frozen=True)
class Module:
    file: str
    """The name that its author knows it by."""
    text: str
    shipped: bool
    staged_as: str
    """The name that OPA knows it by. A published path is never trusted with the file system."""
    tree: JsonObject
    """Empty if it has a syntax error."""

    @cached_property
    def package(self) -> tuple[str, ...]:
        return tuple(term["value"] for term in self.tree["package"]["path"][1:])

    @property
    def is_test(self) -> bool:
        return self.package[-1].endswith("_test")

    @property
    def policy(self) -> str | None:
        is_policy = len(self.package) == 4 and self.package[:2] == RULES and not self.is_test
        return ".".join(self.package[2:]) if is_policy else None

    @cached_property
    def heads(self) -> dict[str, list[JsonObject]]:
        """The heads of its rules, by name."""
        heads: dict[str, list[JsonObject]] = {}
        for rule in self.tree.get("rules", ()):
            heads.setdefault(rule["head"]["ref"][0]["value"], []).append(rule["head"])
        return heads

    @cached_property
    def _paths(self) -> set[tuple[str, ...]]:
        """What its rules and imports refer to, each as far as it is written out."""
        paths: set[tuple[str, ...]] = set()
        heads: set[int] = set()
        for term in terms([self.tree.get("rules"), self.tree.get("imports")]):
            if term["type"] == "ref" and term["value"][0]["type"] == "var":
                head, *rest = term["value"]
                heads.add(id(head))
                written = takewhile(lambda part: part["type"] == "string", rest)
                paths.add(tuple(part["value"] for part in (head, *written)))
            elif term["type"] == "var" and id(term) not in heads:
                paths.add((term["value"],))
        return paths

    def uses(self, builtin: str) -> bool:
        return tuple(builtin.split(".")) in self._paths

    @property
    def input_paths(self) -> set[tuple[str, ...]]:
        return {path[1:] for path in self._paths if path[0] == "input"}

    def reads(self, other: "Module") -> bool:
        """Whether it may, as it does by naming something above or inside the other's package."""
        package = ("data", *other.package)
        return any(_overlap(path, package) for path in (("data", *self.package), *self._paths))

    def mistake(self, message: str, at: str = "package", nth: int = 0) -> Mistake:
        """A mistake at the nth line that starts with the word `at`. The tree has no lines."""
        # Unindented lines come first: an indented one is more likely a use than a definition.
        for indent in ("", r"[ \t]*"):
            start = rf"^{indent}(default\s+)?{re.escape(at)}\b"
            if found := list(re.finditer(start, self.text, re.MULTILINE))[nth:]:
                return Mistake(self.file, self.text.count("\n", 0, found[0].start()) + 1, message)
        return Mistake(self.file, None, message)


def reached_by(policy: str, modules: Sequence[Module]) -> list[Module]:
    """The policy's own modules, and all that they read, however indirectly."""
    reached = [module for module in modules if module.policy == policy]
    others = [module for module in modules if module.policy != policy]
    for module in reached:  # it grows meanwhile
        reached += filter(module.reads, others)
        others = [other for other in others if not module.reads(other)]
    return reached


def inputs_read(modules: Sequence[Module]) -> dict[str, list[tuple[str, ...]]]:
    """By policy, every part of `input` that it can reach."""
    return {
        policy: sorted({path for each in reached_by(policy, modules) for path in each.input_paths})
        for policy in {module.policy for module in modules if module.policy}
    }


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return one[: len(other)] == other[: len(one)]


def read_modules(binary: Path, bundle: Bundle) -> list[Module]:
    files = [(f"shipped/{name}", text, True) for name, text in bundle.files.shipped.items()]
    files += [(name, text, False) for name, text in sorted(bundle.own_rego.items())]
    texts = json.dumps([text for _, text, _ in files])
    printed = run_opa(binary, "eval", "--format=json", "--stdin-input", _PARSE_ALL, stdin=texts)
    if "result" not in printed:
        raise Unavailable(f"OPA could not parse the rules: {printed}")
    trees = printed["result"][0]["expressions"][0]["value"]
    return [
        Module(*file, staged_as=f"module-{index}.rego", tree=trees.get(str(index)) or {})
        for index, file in enumerate(files)
    ]


def served_modules(binary: Path, bundle: Bundle) -> list[Module]:
    modules = read_modules(binary, bundle)
    if unread := [module.file for module in modules if not module.tree]:
        raise EngineDown(f"This OPA cannot parse {', '.join(unread)}.")
    return [module for module in modules if not module.is_test]


def terms(tree: Json) -> Iterator[JsonObject]:
    """Every term in a part of a syntax tree."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            if "type" in node and "value" in node:
                yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
