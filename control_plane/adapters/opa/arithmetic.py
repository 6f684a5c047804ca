"""Keeps a rule from acting on a number that OPA got wrong.

OPA's `sum` and `time.add_date` wrap round at 64 bits, and `+`, `-`, `%` and the `bits` functions
drop the digits that do not fit in 64. A policy that can reach one of them is evaluated with a
checked function in its place, which fails instead. The check is Rego, so it sees a number wherever
that came from, and runs on whichever OPA holds the bundle.
"""

import re
from collections.abc import Iterator, Sequence

from control_plane.adapters.opa.modules import Module, reached_by

_TOO_LARGE = "the numbers are too large for OPA to compute exactly"
_REFUSAL = re.compile(rf"[\w.]+: {_TOO_LARGE}")
_OPERATORS = {"plus": "+", "minus": "-", "rem": "%"}
_NOT_CODE = re.compile(r'"(?:\\.|[^"\\])*"|#.*')


def _fit(*names: str) -> str:
    return "; ".join(f"abs({name}) < {2**64}" for name in names)


# For each built-in, its parameters and the conditions, any of which makes its `result` right.
_EXACT_IF = {
    # The half keeps this sum from being one of integers, which is the kind that wraps round.
    "sum": ("a", [f"sum(array.concat([abs(n) | some n in a], [0.5])) < {2**63}"]),
    "plus": ("a, b", [_fit("a", "b", "result"), "result - a == b; result - b == a"]),
    "minus": (
        "a, b",
        ["is_set(result)", _fit("a", "b", "result"), "result + b == a; a - result == b"],
    ),
    "rem": ("a, b", [_fit("a", "b")]),
    "bits.and": ("a, b", [_fit("a", "b")]),
    "bits.or": ("a, b", [_fit("a", "b")]),
    "bits.xor": ("a, b", [_fit("a", "b")]),
    "bits.lsh": ("a, b", [_fit("a", "b")]),
    "bits.rsh": ("a, b", [_fit("a", "b")]),
    "bits.negate": ("a", [_fit("a")]),
    "time.add_date": ("a, b, c, d", [f"max([abs(b), abs(c), abs(d)]) < {2**31}"]),
}


def unsafe_builtins(policy: str, modules: Sequence[Module]) -> list[str]:
    """Those that the policy calls, itself or through any package that it reads."""
    reached = reached_by(policy, modules)
    return [name for name in _EXACT_IF if any(module.uses(name) for module in reached)]


def replacements(builtins: Sequence[str]) -> str:
    """What follows an expression to have it evaluated with the checked functions."""
    return "".join(f" with {name} as {_checked(name)}" for name in builtins)


def definition(builtin: str) -> str:
    """Rego cannot raise an error, so the last branch has `to_number` fail on the message."""
    parameters, conditions = _EXACT_IF[builtin]
    call = f"result := {builtin}({parameters})"
    branches = " else".join(f" := result if {{ {call}; {each} }}" for each in conditions)
    refusal = f'to_number("{builtin}: {_TOO_LARGE}")'
    return f"\n{_checked(builtin)}({parameters}){branches} else := {refusal}\n"


def explain(message: str, modules: Sequence[Module]) -> str:
    """OPA places an error inside the checked function, so name the lines that may have called."""
    if refusal := _REFUSAL.search(message):
        message = refusal[0]
    builtin = message.partition(":")[0]
    places = list(_places(builtin, modules)) if builtin in _EXACT_IF else []
    return f"{' or '.join(places[:5])}: {message}" if places else message


def _places(builtin: str, modules: Sequence[Module]) -> Iterator[str]:
    spellings = (f"{builtin}(", _OPERATORS.get(builtin, f"{builtin}("))
    for module in modules:
        if module.tree and module.uses(builtin):
            for row, line in enumerate(module.text.split("\n"), 1):
                if any(spelling in _NOT_CODE.sub("", line) for spelling in spellings):
                    yield f"{module.file}:{row}"


def _checked(builtin: str) -> str:
    return f"checked_{builtin.replace('.', '_')}"
