"""A gateway's settings. Each is read from the environment, as `ESCLUSA_` and its name."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, HttpUrl, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from control_plane.adapters.oidc.settings import OidcSettings
from control_plane.domain.limits import Limits
from control_plane.domain.seals import Signer
from control_plane.domain.times import Duration

_WEBHOOK_SECRET = re.compile(r"whsec_(?:[A-Za-z0-9+/]{4}){8,}(?:[A-Za-z0-9+/]{2,3}={0,2})?")


def _words(value: object) -> object:
    return value.split() if isinstance(value, str) else value


class Settings(Limits, OidcSettings, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ESCLUSA_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database: SecretStr = SecretStr("sqlite:///esclusa.db")
    policies: Path | None = None
    reload: bool = False
    admin_key: SecretStr | None = None
    opa_binary: Path | None = None
    opa_url: HttpUrl | None = None
    opa_token: SecretStr | None = None
    opa_wait_seconds: Annotated[float, Field(ge=0)] = 2.0
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    entailment_model: str | None = None
    entity_model: str | None = None
    embedding_model: str | None = None
    retention: Duration | None = None
    seal_key: SecretStr | None = None
    webhook_urls: Annotated[list[HttpUrl], NoDecode, BeforeValidator(_words)] = []
    webhook_secret: Annotated[SecretStr | None, Field(validate_default=True)] = None
    public_url: HttpUrl | None = None
    notifications: Path | None = None

    @field_validator("opa_url")
    @classmethod
    def _is_only_an_address(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.username or url.password or url.query or url.fragment):
            raise ValueError("give only the server's address; a token goes in ESCLUSA_OPA_TOKEN")
        return url

    @field_validator("seal_key")
    @classmethod
    def _can_sign(cls, key: SecretStr | None) -> SecretStr | None:
        try:
            if key:
                Signer(key.get_secret_value())
        except ValueError:
            raise ValueError(
                "it must be 32 bytes in base64; `esclusa seals keygen` makes one"
            ) from None
        return key

    @field_validator("webhook_secret")
    @classmethod
    def _can_sign_webhooks(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        text = secret.get_secret_value() if secret else ""
        if info.data.get("webhook_urls") and not _WEBHOOK_SECRET.fullmatch(text):
            raise ValueError("webhooks need one: whsec_ and at least 24 random bytes in base64")
        return secret

    @field_validator("public_url")
    @classmethod
    def _is_only_an_origin(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.username or url.password or url.path != "/" or url.query or url.fragment):
            raise ValueError(
                "give only the scheme, host and port, as in https://esclusa.example.com"
            )
        return url

    @field_validator("notifications")
    @classmethod
    def _can_link(cls, file: Path | None, info: ValidationInfo) -> Path | None:
        if file and info.data.get("public_url", "invalid, and already reported") is None:
            raise ValueError("their links need ESCLUSA_PUBLIC_URL, where people reach the gateway")
        return file

    @property
    def origin(self) -> str:
        """`public_url`, ready for a path to be added."""
        return str(self.public_url or "").rstrip("/")

    @property
    def signer(self) -> Signer | None:
        return Signer(self.seal_key.get_secret_value()) if self.seal_key else None
