"""Who a step acts for. The key's pins, and then the run's first step, have the last word."""

from dataclasses import dataclass
from typing import Any

from control_plane.domain.decisions import Reason, denial
from control_plane.domain.delegation import invalid
from control_plane.domain.errors import Invalid
from control_plane.domain.events import RunStarted
from control_plane.domain.keys import Key
from control_plane.domain.state import Run, Setting
from control_plane.domain.switches import CallRef

_UNSTATED = "(not stated)"


@dataclass(frozen=True)
class Identity:
    """What a step says of itself, beside the key that sent it."""

    caller: Key
    tenant_id: str | None
    agent: str | None
    user: str | None
    user_digest: str
    setting: dict[str, Any]
    """The parts of the setting that it sent."""
    delegated_by: CallRef | None = None

    def mismatches(self, run: Run | None) -> list[Reason]:
        pinned_tenant, pinned_agent = self.caller.tenant_id, self.caller.agent
        if pinned_tenant and self.tenant_id not in (None, pinned_tenant):
            message = f"This key acts for the tenant {pinned_tenant}, not for {self.tenant_id}."
            return [denial("tenant", "tenant_mismatch", message)]
        if pinned_agent and self.agent not in (None, pinned_agent):
            return [_changed(f"This key acts as the agent {pinned_agent}, not as {self.agent}.")]
        if run and run.disowned:
            return [run.disowned]
        if run and (pinned_agent or self.agent) not in (None, run.agent):
            return [_changed("This run was started by another agent. Start a new run.")]
        if run and self.user is not None and self.user_digest != run.user_digest:
            return [_changed("This run was started for another user. Start a new run.")]
        if run and self.delegated_by not in (None, run.delegated_by):
            return [invalid("This run was not started by that delegation. Start a new run.")]
        return []

    def start(self) -> RunStarted:
        agent = self.caller.agent or self.agent
        # An intrusion is recorded however little it says of itself.
        if not self.mismatches(None):
            if agent is None:
                raise Invalid("agent", "the first step of a run needs it, unless the key pins one")
            if self.user is None:
                raise Invalid("userOrEvent", "the first step of a run must say who it acts for")
        return self.as_stated()

    def as_stated(self) -> RunStarted:
        return RunStarted(
            agent=self.caller.agent or self.agent or _UNSTATED,
            user=self.user or _UNSTATED,
            user_digest=self.user_digest,
            setting=Setting(**self.setting),
        )


def _changed(message: str) -> Reason:
    return denial("identity", "identity_changed", message)
