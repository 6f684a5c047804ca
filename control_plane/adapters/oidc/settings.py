"""The settings of sign-in. Half a set-up is an error at the start, not at the first login."""

from datetime import timedelta
from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    SecretStr,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import NoDecode
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from control_plane.adapters.oidc.address import Address
from control_plane.adapters.oidc.claims import Rule
from control_plane.domain.times import Duration

_EXAMPLE = "[{when: {groups: finance}, role: approver, approverRoles: [finance]}]"


def _rules(value: object) -> list[Rule]:
    try:
        listed = YAML(typ="safe").load(value) if isinstance(value, str) else value
        return TypeAdapter(list[Rule]).validate_python(listed)
    except YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise ValueError(f"line {line} is not JSON or YAML. Write it like {_EXAMPLE}") from None
    except ValidationError as error:
        raise ValueError("; ".join(_mistake(e["loc"], e["msg"]) for e in error.errors())) from None


def _mistake(place: tuple[int | str, ...], message: str) -> str:
    if not place:
        return f"it must be a list of rules, like {_EXAMPLE}"
    where = ", ".join([f"rule {int(place[0]) + 1}", *map(str, place[1:])])
    return f"{where}: {message.removeprefix('Value error, ')}"


Rules = Annotated[list[Rule], NoDecode, BeforeValidator(_rules)]
_Word = Annotated[str, StringConstraints(strip_whitespace=True)]
_Checked = Field(validate_default=True)


class OidcSettings(BaseModel):
    oidc_issuer: Address | None = None
    oidc_client_id: _Word | None = None
    oidc_client_secret: Annotated[SecretStr | None, _Checked] = None
    oidc_audience: Annotated[_Word | None, _Checked] = None
    oidc_roles: Annotated[Rules, _Checked] = []
    oidc_scopes: str | None = None
    oidc_login_lifetime: Duration = timedelta(hours=1)

    @field_validator("oidc_client_id", "oidc_audience", "oidc_roles")
    @classmethod
    def _has_an_issuer(cls, value: object, info: ValidationInfo) -> object:
        if value and info.data.get("oidc_issuer", "mistaken") is None:
            raise ValueError("it needs ESCLUSA_OIDC_ISSUER")
        return value

    @field_validator("oidc_client_secret")
    @classmethod
    def _goes_with_a_client(
        cls, secret: SecretStr | None, info: ValidationInfo
    ) -> SecretStr | None:
        secret = secret and SecretStr(secret.get_secret_value().strip())
        if bool(secret) != bool(info.data.get("oidc_client_id", secret)):
            raise ValueError("set both this and ESCLUSA_OIDC_CLIENT_ID, or neither")
        return secret

    @field_validator("oidc_audience")
    @classmethod
    def _is_the_apis_own(cls, audience: str | None, info: ValidationInfo) -> str | None:
        client = info.data.get("oidc_client_id")
        if audience and audience == client:
            raise ValueError("it must differ from the client id, or ID tokens would open the API")
        if info.data.get("oidc_issuer") and not (audience or client):
            raise ValueError("an issuer needs this for the API, or a client id for the console")
        return audience

    @field_validator("oidc_roles")
    @classmethod
    def _lets_someone_in(cls, rules: list[Rule], info: ValidationInfo) -> list[Rule]:
        if info.data.get("oidc_issuer") and not rules:
            raise ValueError(f"without it nobody can sign in. Write it like {_EXAMPLE}")
        return rules

    @field_validator("oidc_login_lifetime")
    @classmethod
    def _is_bounded(cls, lifetime: timedelta) -> timedelta:
        if lifetime > timedelta(hours=12):
            raise ValueError("it may be 12h at most")
        return lifetime
