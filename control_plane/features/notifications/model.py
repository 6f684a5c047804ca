"""The file of channels: where each one leads, and what it is told."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from control_plane.domain.globs import Globs
from control_plane.domain.model import Written
from control_plane.domain.text import Name, trimmed

Patterns = Annotated[list[Annotated[Name, AfterValidator(trimmed)]], Field(min_length=1)]
Topic = Literal["approvals", "switches"]


class Route(Written):
    url: Annotated[str, Field(repr=False)]
    tenants: Patterns = ["*"]
    roles: Patterns | None = None
    about: Annotated[list[Topic], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _roles_have_a_use(self) -> Self:
        if self.roles and "approvals" not in self.topics:
            raise ValueError("`roles` chooses among approvals, which `about` leaves out")
        return self

    @property
    def topics(self) -> list[Topic]:
        """A switch has no role, so a channel of certain roles hears of none unless it asks."""
        return self.about or (["approvals"] if self.roles else ["approvals", "switches"])

    def takes(self, tenant_id: str, role: str | None = None) -> bool:
        is_for_role = role is None or role in Globs(self.roles or ["*"])
        return is_for_role and tenant_id in Globs(self.tenants)


class Routes(Written):
    channels: dict[Name, Route]
