"""A switch as it is asked for, and as it is confirmed."""

from typing import Annotated

from pydantic import StringConstraints

from control_plane.domain.model import Maybe, Written
from control_plane.domain.switches import Mode, Switch
from control_plane.domain.text import Name, Text, Why
from control_plane.domain.times import Instant

Origin = Annotated[Text, StringConstraints(pattern="^(operator|tripwire:.+)$")]


class NewSwitch(Written):
    reason: Why
    tenant_id: Name | None = None
    """Left out: every tenant that the key can reach."""
    expires_at: Instant | None = None
    mode: Mode | None = None
    """For a policy: `block` denies everything at its boundary; `bypass` stops evaluating it."""
    replace: bool = True
    """If false, an operator's switch of this name that is in force stays, and this is a 409."""


class SwitchInForce(Switch):
    effect: str
    """What is now blocked, in words."""
    replaced: Maybe[Switch] = None
