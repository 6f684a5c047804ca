"""From what a provider says of someone to who they are, and what they may do. No I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.alias_generators import to_camel

from control_plane.domain.keys import Role
from control_plane.domain.model import Json, JsonObject, Written
from control_plane.domain.text import Name, storable

# Whatever an application might call its user by, in the spelling of the common providers.
_NAMING = (
    *("sub", "email", "preferred_username", "upn", "unique_name", "oid", "uid"),
    *("username", "cognito:username"),
)
_SPACE_SEPARATED = ("scope", "scp")


def _texts(value: Json) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    scalars = (each for each in listed if isinstance(each, str | int) and each != "")
    return [storable(each) if isinstance(each, str) else str(each).lower() for each in scalars]


@dataclass(frozen=True)
class Claims:
    """Those of a token that has been verified."""

    all: JsonObject

    @property
    def subject(self) -> str:
        return self.values("sub")[0]

    @property
    def name(self) -> str:
        """What to call them in a record."""
        return [*self.values("email"), *self.values("preferred_username"), self.subject][0]

    @property
    def aliases(self) -> list[str]:
        """Every name that they may go by, vouched for or not."""
        return list(dict.fromkeys(text for name in _NAMING for text in _texts(self.all.get(name))))

    def values(self, name: str) -> list[str]:
        """A claim as a list. `a.b` looks inside `a`. An address counts only if it is verified."""
        found = _texts(_at(self.all, name))
        if name == "email":
            return [text.lower() for text in found if self.values("email_verified") == ["true"]]
        return " ".join(found).split() if name in _SPACE_SEPARATED else found


def _at(value: Json, path: str) -> Json:
    """A name can itself hold dots, as `https://example.com/roles` does."""
    if not isinstance(value, dict):
        return None
    inside = (name for name in value if path.startswith(f"{name}."))
    if path not in value and (name := max(inside, key=len, default=None)):
        return _at(value[name], path[len(name) + 1 :])
    return value.get(path)


_AnyOf = Annotated[list[str], BeforeValidator(_texts), Field(min_length=1)]


class Grant(Written):
    role: Role
    tenant_id: Name | None = None
    agent: Name | None = None
    approver_roles: Annotated[list[Name], Field(max_length=100)] = []


class Rule(Grant):
    when: Annotated[dict[Name, _AnyOf], Field(min_length=1)]
    """Each of these claims must hold one of its values."""
    tenant_claim: Name | None = None
    """The claim that names the tenant. The rule fits nobody with none, or with several."""

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        for pin in ("tenant_id", "tenant_claim", "agent"):
            if pin in self.model_fields_set and getattr(self, pin) is None:  # an unset variable
                raise ValueError(f"{to_camel(pin)} is empty; leave it out to pin nothing")
        if self.tenant_id and self.tenant_claim:
            raise ValueError("give tenantId or tenantClaim, not both")
        if self.approver_roles and self.role not in ("approver", "admin"):
            raise ValueError("only the role approver or admin has approverRoles")
        return self

    def given(self, claims: Claims) -> Grant | None:
        for name, wanted in self.when.items():
            spelled = map(str.lower, wanted) if name == "email" else wanted
            if set(spelled).isdisjoint(claims.values(name)):
                return None
        if not self.tenant_claim:
            return self
        tenants = claims.values(self.tenant_claim)
        return self.model_copy(update={"tenant_id": tenants[0]}) if len(tenants) == 1 else None


def granted(rules: Sequence[Rule], claims: Claims) -> Grant | None:
    """The first rule that fits gives the role and the pins. Any other that reaches at least as far
    adds its approver roles."""
    fitting = [grant for rule in rules if (grant := rule.given(claims))]
    if not fitting:
        return None
    first = fitting[0]
    roles = (
        role
        for grant in fitting
        if grant.tenant_id in (None, first.tenant_id) and grant.agent in (None, first.agent)
        for role in grant.approver_roles
    )
    return first.model_copy(update={"approver_roles": list(dict.fromkeys(roles))})
