"""Who is calling, a key or a person: what a role may do, and how far a pin lets it see."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from control_plane.domain.errors import Forbidden, NotFound
from control_plane.domain.model import Maybe, Record
from control_plane.domain.text import trimmed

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
            raise Forbidden(self._lacks(" or ".join(dict.fromkeys([*roles, "admin"]))))

    def _lacks(self, role: str) -> str:
        return f"This key has the role {self.role}. Use a key with the role {role}."

    def require_other_than(self, user: str) -> None:
        """Nobody approves what is done for them."""
        if _folded(self.name) == _folded(user):
            raise Forbidden(f"The run acts for {self.name}, so someone else must decide this.")

    def require_unpinned(self, act: str) -> None:
        if self.tenant_id or self.agent:
            raise Forbidden(f"A key pinned to a tenant or an agent cannot {act}.")

    def reach(self, tenant_id: str | None = None) -> Reach:
        """Narrow the pins by a tenant that the caller named. A foreign one does not exist."""
        if self.tenant_id and tenant_id not in (None, self.tenant_id):
            raise NotFound(f"There is no tenant {tenant_id} for this key.")
        return Reach(self.tenant_id or tenant_id, self.agent)


class Person(Key):
    """Someone whom the company's provider vouches for. They act as a key does, but are not stored,
    and so expire instead of being revoked."""

    aliases: list[str]
    """Whatever a runtime may have sent as a run's user, if it meant them."""
    expires_at: datetime

    def _lacks(self, role: str) -> str:
        return f"{self.name} has the role {self.role}. This needs the role {role}."

    def require_other_than(self, user: str) -> None:
        spellings = {_folded(user), _folded(user.partition(":")[2])}  # as in user:42
        if not spellings.isdisjoint(map(_folded, self.aliases)):
            raise Forbidden(f"The run acts for {self.name}, so someone else must decide this.")
        if "@" in user and not any("@" in alias for alias in self.aliases):
            raise Forbidden(
                f"The run acts for {user}, and the provider gave no address for {self.name}, so "
                "the two may be one person. Have the provider add the claim email to its tokens."
            )


def _folded(name: str) -> str:
    return trimmed(unicodedata.normalize("NFKC", name).strip()).casefold()
