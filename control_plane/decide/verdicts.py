"""Asking Rego about one input, and reading what comes back as reasons."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, TypeAlias, TypeVar

from pydantic import BaseModel, StringConstraints, ValidationError

from control_plane.domain.decisions import Boundary, Reason, denial
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.switches import Switchboard
from control_plane.domain.text import Name, Text
from control_plane.policy.engine import Question
from control_plane.proposals.context import Policy
from control_plane.proposals.tool import SCHEMA_POLICY

T = TypeVar("T")


@dataclass(frozen=True)
class Verdict:
    outputs: dict[str, JsonObject] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    """Why each policy that failed did."""
    fault: str | None = None
    """Why no policy could be asked at all."""


Asking: TypeAlias = Generator[Question, Verdict, T]
"""Pure code that needs Rego yields its question, and whoever drives it sends in the verdict."""


class _Finding(BaseModel):
    code: Name
    message: Text
    role: Annotated[str, StringConstraints(min_length=1, max_length=200)] | None = None


class _Output(BaseModel):
    deny: list[_Finding] = []
    escalate: list[_Finding] = []
    flag: list[_Finding] = []
    remember: dict[str, Json] = {}


@dataclass
class Findings:
    reasons: list[Reason] = field(default_factory=list)
    remembered: JsonObject = field(default_factory=dict)
    remembering: list[str] = field(default_factory=list)
    """The policies that `remembered` came from."""


# The shipped order of the tool checkpoint. Users' own policies go between these and the last.
_FIRST = (SCHEMA_POLICY, "tool.permission", "tool.budget")
_LAST = "tool.approval"


def enforced(policy: Policy, boundary: Boundary, board: Switchboard) -> list[str]:
    observes = policy.manifest.observes
    return [n for n in policy.names[boundary] if not observes(n) and not board.bypassing(n)]


def ask(
    policy: Policy, names: Sequence[str], board: Switchboard, input: JsonObject
) -> Asking[Findings]:
    """A bypassed policy is left out before OPA runs, since it may be the thing that is broken."""
    asked = [name for name in names if not board.bypassing(name)]
    verdict = (yield Question(asked, input)) if asked else Verdict()
    if verdict.fault:
        return Findings([engine_fault(verdict.fault)])

    findings, is_malformed = Findings(), False
    for name in sorted(names, key=_order):
        if switch := board.bypassing(name):
            message = f"{name} is switched off, so it was not evaluated."
            bypassed = Reason(
                policy=name, code="policy_bypassed", effect="flag", message=message, switch=switch
            )
            findings.reasons.append(bypassed)
            continue
        if name in verdict.outputs and not any(verdict.outputs[name].values()):
            continue
        found = _read(name, verdict)
        if is_malformed and policy.manifest.observes(name):
            continue  # with both enforced, the schema's failure would have ended the check
        is_malformed |= name == SCHEMA_POLICY and bool(input.get("schemaErrors"))
        findings.reasons += (policy.weighed(reason, name) for reason in found.reasons)
        if found.remembered and policy.remembers(name):
            findings.remembered |= found.remembered
            findings.remembering.append(name)
    return findings


def engine_fault(cause: str) -> Reason:
    message = f"The policies could not be evaluated ({cause}), so this is denied. Try again later."
    return denial("engine", "policy_error", message)


def _order(name: str) -> tuple[int, str]:
    return (_FIRST.index(name) if name in _FIRST else len(_FIRST) + (name == _LAST), name)


def _read(name: str, verdict: Verdict) -> Findings:
    if name not in verdict.outputs:
        return _failed(name, verdict.errors.get(name, "it gave no answer"))
    try:
        output = _Output.model_validate(verdict.outputs[name])
    except ValidationError:
        return _failed(name, 'each finding must be {"code": "…", "message": "…"}')
    if not all(finding.role for finding in output.escalate):
        return _failed(name, 'each escalation needs a "role"')
    reasons = [
        Reason(policy=name, effect=effect, **dict(finding))
        for effect in ("deny", "escalate", "flag")
        for finding in getattr(output, effect)
    ]
    return Findings(reasons, output.remember)


def _failed(name: str, cause: str) -> Findings:
    message = f"The policy {name} failed ({cause}). Tell the user; an operator must mend it."
    return Findings([Reason(policy=name, code="policy_error", effect="deny", message=message)])
