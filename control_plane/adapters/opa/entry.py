"""The generated Rego through which every question is asked."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from control_plane.adapters.opa import arithmetic
from control_plane.adapters.opa.modules import OUTPUTS, Module
from control_plane.domain.model import JsonObject
from control_plane.policy.engine import Question

ENTRY_PACKAGE = "esclusa.entry"
ENTRY_RULE = "outputs"
VERSIONED_RULE = "answer"

_HEADER = f"""package {ENTRY_PACKAGE}

{ENTRY_RULE} := [output |
	some question in input
	names := question.policies
	output := {{name: policy(name) | some name in names}} with input as question.input
]

policy("") := {{}}
"""


def as_input(questions: Iterable[Question]) -> list[JsonObject]:
    return [{"policies": list(each.policies), "input": each.input} for each in questions]


def served_files(modules: Sequence[Module], data: JsonObject) -> dict[str, bytes]:
    texts = {module.staged_as: module.text for module in modules}
    texts |= {"entry.rego": entry_module(modules), "data.json": json.dumps(data)}
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def entry_module(modules: Sequence[Module]) -> str:
    """Names each rule, since reading a whole package would evaluate everything in it."""
    defined: dict[str, set[str]] = defaultdict(set)
    for module in modules:
        if module.policy:
            defined[module.policy] |= module.heads.keys() & OUTPUTS
    unsafe = {policy: arithmetic.unsafe_builtins(policy, modules) for policy in defined}
    cases = [_case(policy, sorted(rules), unsafe[policy]) for policy, rules in defined.items()]
    checked = sorted({builtin for builtins in unsafe.values() for builtin in builtins})
    return "".join([_HEADER, *cases, *map(arithmetic.definition, checked)])


def versioned_module(version: str) -> str:
    """It runs no rule for another version's questions, since an error would name no version."""
    return f"""package {ENTRY_PACKAGE}

default {VERSIONED_RULE} := {{"version": "{version}"}}

{VERSIONED_RULE} := {{"version": "{version}", "outputs": found}} if {{
	input.version == "{version}"
	found := {ENTRY_RULE} with input as input.questions
}}
"""


def _case(policy: str, rules: list[str], unsafe: list[str]) -> str:
    output = _output(policy, rules)
    if unsafe:
        output = f"output if output := {output}{arithmetic.replacements(unsafe)}"
    return f"\npolicy({json.dumps(policy)}) := {output}\n"


def _output(policy: str, rules: list[str]) -> str:
    package = "data.esclusa.rules" + "".join(f"[{json.dumps(part)}]" for part in policy.split("."))
    fields = ", ".join(f'"{rule}": {package}.{rule}' for rule in rules)
    if "remember" not in rules:
        return f"{{{fields}}}"
    # A set is always defined. `remember := ... if` may not be, and must not hide the flags.
    return f"{{rule: {package}[rule] | some rule in {json.dumps(rules)}}}"
