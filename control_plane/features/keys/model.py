"""A key as it is asked for, and as it is handed out."""

from typing import Annotated

from pydantic import Field

from control_plane.domain.keys import Key, Role
from control_plane.domain.model import Written
from control_plane.domain.text import Name, Text


class NewKey(Written):
    name: Name
    """Who holds it. Approvals and admin acts are recorded under this name."""
    role: Role
    tenant_id: Name | None = None
    """Pins the key to one tenant."""
    agent: Name | None = None
    """Pins the key to one agent."""
    approver_roles: Annotated[list[Name], Field(max_length=100)] = []
    """The roles that it may approve for."""
    reason: Text = ""


class IssuedKey(Key):
    key: str
    """The secret. It is shown this once."""
