"""A switch as it is asked for, and as it is confirmed."""

from control_plane.domain.model import Written
from control_plane.domain.switches import Mode, Switch
from control_plane.domain.text import Name, Why
from control_plane.domain.times import Instant


class NewSwitch(Written):
    reason: Why
    tenant_id: Name | None = None
    """Left out: every tenant that the key can reach."""
    expires_at: Instant | None = None
    mode: Mode | None = None
    """For a policy: `block` denies everything at its boundary; `bypass` stops evaluating it."""


class SwitchInForce(Switch):
    effect: str
    """What is now blocked, in words."""
