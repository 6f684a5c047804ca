"""API keys: what a role may do, and how far a pin lets it see."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from control_plane.domain.errors import Forbidden, NotFound
from control_plane.domain.model import Maybe, Record

Role = Literal["agent", "approver", "auditor", "admin"]


@dataclass(frozen=True)
class Reach:
    """The tenant and agent that a query is confined to. `None` is any."""

    tenant_id: str | None = None
    agent: str | None = None


class Key(Record):
    id: str
    name: str
    role: Role
    tenant_id: Maybe[str] = None
    agent: Maybe[str] = None
    approver_roles: list[str] = []
    created_at: datetime
    revoked_at: Maybe[datetime] = None

    def require(self, *roles: Role) -> None:
        """An admin may do whatever any role may."""
        if self.role != "admin" and self.role not in roles:
            needed = " or ".join(dict.fromkeys([*roles, "admin"]))
            raise Forbidden(f"This key has the role {self.role}. Use a key with the role {needed}.")

    def require_unpinned(self, act: str) -> None:
        if self.tenant_id or self.agent:
            raise Forbidden(f"A key pinned to a tenant or an agent cannot {act}.")

    def reach(self, tenant_id: str | None = None) -> Reach:
        """Narrow the pins by a tenant that the caller named. A foreign one does not exist."""
        if self.tenant_id and tenant_id not in (None, self.tenant_id):
            raise NotFound(f"There is no tenant {tenant_id} for this key.")
        return Reach(self.tenant_id or tenant_id, self.agent)
