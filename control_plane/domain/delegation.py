"""What a run was handed by the runs above it. It can only ever narrow on the way down."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import get_args

from control_plane.domain.decisions import Reason, denial
from control_plane.domain.globs import matches
from control_plane.domain.manifest import Authority, ToolUse
from control_plane.domain.model import Maybe, Record
from control_plane.domain.text import some_of

DEEPEST = 8
"""The most delegations between a root and a run."""
_WEAKEST_FIRST = get_args(Authority)


class Mandate(Record):
    """What a delegating call hands on, as the manifest had it when the call was allowed."""

    agent: str
    authority: Authority
    tools: Maybe[list[str]] = None


class Delegator(Record):
    run_id: str
    agent: str


def chain_in_words(delegators: Sequence[Delegator] | None) -> str:
    return " > ".join(f"{each.agent} ({each.run_id})" for each in delegators or ())


class Link(Delegator):
    """A run above, and its call that leads down to this one."""

    call_id: str
    mandate: Mandate

    def forbids(self, use: ToolUse) -> Reason | None:
        most, tools = self.mandate.authority, self.mandate.tools
        if _WEAKEST_FIRST.index(use.rules.authority) > _WEAKEST_FIRST.index(most):
            limit = f"with the authority to {most}, and this call needs {use.rules.authority}"
        elif tools is not None and not any(matches(p, name) for p in tools for name in use.names):
            limit = f"for these tools only: {some_of(tools)}"
        else:
            return None
        message = f"{self.agent} delegated this work {limit}. Report back instead of calling it."
        return denial("delegation", "not_permitted", message)


class Delegation(Record):
    chain: list[Link]
    """From the root to the parent."""
    claim: str
    """The child holds it as it would a write's, so that one call starts one run."""
    root_started_at: datetime
    root_goal: str

    @property
    def parent(self) -> Link:
        return self.chain[-1]

    @property
    def delegators(self) -> list[Delegator]:
        return [Delegator(run_id=link.run_id, agent=link.agent) for link in self.chain]


def claim_on(run_id: str, granted_in: int) -> str:
    """By the event that granted the call, since a run may use a `callId` again."""
    return hashlib.sha256(f"delegation {granted_in} {run_id}".encode()).hexdigest()


def invalid(why: str) -> Reason:
    return denial("delegation", "delegation_invalid", why)
